"""The user's table and the labelled ones."""

from functools import cached_property
from typing import Any

import polars as pl
from kedro_datasets._typing import TablePreview

from lotus_od.corpus.demo import demo_corpus
from lotus_od.corpus.folder import load_corpus
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.datasets.base import ReadOnly, table_preview
from lotus_od.errors import LotusError
from lotus_od.planting.records import Records, load_records
from lotus_od.tables import ReadOptions, TableSource, open_table


class TableDataset(ReadOnly[TableSource | None]):
    """A table of any format, loaded lazily. An `optional` one without a path loads as None."""

    def __init__(
        self,
        filepath: str | None,
        optional: bool = False,
        metadata: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self._path, self._optional, self._options = filepath, optional, options
        self.metadata = metadata

    @cached_property
    def _source(self) -> TableSource:
        """Shared by the nodes of a run, so that the file is parsed once."""
        if not self._path:
            raise LotusError("Name a table: kedro run --params input=FILE")
        return open_table(str(self._path), ReadOptions(**self._options))

    def load(self) -> TableSource | None:
        return None if self._optional and not self._path else self._source

    def preview(self) -> TablePreview:
        return table_preview(next(self._source.chunks()))

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._path}


class CorpusDataset(ReadOnly[list[LabelledTable]]):
    """A folder of labelled tables."""

    def __init__(
        self, path: str, label: str | None = None, metadata: dict[str, Any] | None = None
    ) -> None:
        self._path, self._label, self.metadata = path, label, metadata

    @cached_property
    def _tables(self) -> list[LabelledTable]:
        return load_corpus(self._path, self._label)

    def load(self) -> list[LabelledTable]:
        return self._tables

    def preview(self) -> TablePreview:
        rows = [(t.name, t.source_group, *t.X.shape, int(t.y.sum())) for t in self._tables]
        header = ["table", "source_group", "rows", "columns", "outliers"]
        return table_preview(pl.DataFrame(rows, header, orient="row"))

    def _describe(self) -> dict[str, Any]:
        return {"path": self._path}


class DemoCorpusDataset(CorpusDataset):
    """Small labelled tables made from scikit-learn's bundled tables and generators."""

    def __init__(self, metadata: dict[str, Any] | None = None) -> None:
        super().__init__("scikit-learn", metadata=metadata)

    @cached_property
    def _tables(self) -> list[LabelledTable]:
        return demo_corpus()


class RecordsDataset(ReadOnly[Records]):
    """A folder of real tables without labels, to plant errors in. Without a path it is empty."""

    def __init__(self, path: str | None, metadata: dict[str, Any] | None = None) -> None:
        self._path, self.metadata = path, metadata

    def load(self) -> Records:
        return load_records(self._path)

    def preview(self) -> TablePreview:
        rows = [(name, *frame.shape) for name, frame in self.load().items()]
        return table_preview(pl.DataFrame(rows, ["table", "rows", "columns"], orient="row"))

    def _describe(self) -> dict[str, Any]:
        return {"path": self._path}
