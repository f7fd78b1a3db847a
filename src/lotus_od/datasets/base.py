"""What the dataset types share."""

from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import polars as pl
from kedro.io import AbstractDataset, AbstractVersionedDataset, DatasetError, Version
from kedro_datasets._typing import TablePreview

from lotus_od.storage.atomic import sweep

Saved = TypeVar("Saved")
Loaded = TypeVar("Loaded")
PREVIEW_ROWS = 50


class LocalFile(AbstractVersionedDataset[Saved, Loaded]):
    """One file on the local disk for each version."""

    def __init__(
        self, filepath: str, version: Version | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(PurePosixPath(Path(filepath).as_posix()), version)
        self.metadata = metadata

    @property
    def load_path(self) -> Path:
        return Path(self._get_load_path())

    @property
    def save_path(self) -> Path:
        """A run that was killed has left its partial file in the folder of its own version."""
        for version in {partial.parent for partial in Path(self._filepath).glob("*/.partial-*")}:
            sweep(version)
        return Path(self._get_save_path())

    def _exists(self) -> bool:
        return self.load_path.is_file()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": str(self._filepath), "version": self._version}


class ReadOnly(AbstractDataset[None, Loaded]):
    def save(self, data: None) -> None:
        raise DatasetError(f"{self} is an input, which is never written.")


def table_preview(frame: pl.DataFrame) -> TablePreview:
    """The first rows, in the form that kedro-viz shows."""
    from lotus_od.tables.columns.cells import as_text

    rows = pl.DataFrame([as_text(cells).fill_null("") for cells in frame.head(PREVIEW_ROWS)]).rows()
    return TablePreview({"index": list(range(len(rows))), "columns": frame.columns, "data": rows})
