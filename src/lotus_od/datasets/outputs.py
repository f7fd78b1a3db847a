"""Scores, figures and pages."""

from base64 import b64encode
from typing import TYPE_CHECKING

import polars as pl
from kedro_datasets._typing import ImagePreview, TablePreview

from lotus_od.datasets.base import LocalFile, table_preview
from lotus_od.results import Results
from lotus_od.storage.atomic import atomic_path, write_text
from lotus_od.tables import TableSource, open_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ScoresDataset(LocalFile[Results, TableSource]):
    """The user's rows with their results, written and read a chunk at a time."""

    def load(self) -> TableSource:
        return open_table(self.load_path)

    def save(self, data: Results) -> None:
        data.write_scores(self.save_path)

    def preview(self) -> TablePreview:
        """The oddest rows of the first chunk, which is the whole of a small table."""
        first = next(self.load().chunks())
        return table_preview(first.sort(pl.col("outlier_rank").cast(pl.Int64)))


class FindingsDataset(LocalFile[Results, pl.DataFrame]):
    """A line for each finding. It loads as text, since a value may be of any kind."""

    def load(self) -> pl.DataFrame:
        with self.load_path.open(encoding="utf-8-sig") as file:
            separator = file.read(len("row,"))[-1]
        return pl.read_csv(self.load_path, separator=separator, infer_schema=False)

    def save(self, data: Results) -> None:
        data.write_findings(self.save_path)

    def preview(self) -> TablePreview:
        return table_preview(self.load())


class FigureDataset(LocalFile["Figure", bytes]):
    """Saves a figure as PNG, and loads its bytes so that a page can embed them."""

    def load(self) -> bytes:
        return self.load_path.read_bytes()

    def save(self, data: "Figure") -> None:
        with atomic_path(self.save_path) as scratch:
            data.savefig(scratch, format="png")

    def preview(self) -> ImagePreview:
        return ImagePreview(b64encode(self.load()).decode())


class PageDataset(LocalFile[str, str]):
    """An HTML page. Unlike Kedro's text dataset, it never leaves half a file."""

    def load(self) -> str:
        return self.load_path.read_text(encoding="utf-8")

    def save(self, data: str) -> None:
        write_text(self.save_path, data)
