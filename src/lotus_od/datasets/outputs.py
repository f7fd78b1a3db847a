"""Scores and pages."""

import polars as pl
from kedro_datasets._typing import TablePreview

from lotus_od.datasets.base import LocalFile, table_preview
from lotus_od.findings import Findings
from lotus_od.storage.atomic import write_text
from lotus_od.tables import TableSource, open_table


class ScoresDataset(LocalFile[Findings, TableSource]):
    """The user's rows with their results, written and read a chunk at a time."""

    def load(self) -> TableSource:
        return open_table(self.load_path)

    def save(self, data: Findings) -> None:
        data.write_scores(self.save_path)

    def preview(self) -> TablePreview:
        first = next(self.load().chunks())
        return table_preview(first.sort(pl.col("outlier_rank").cast(pl.Int64)))


class PageDataset(LocalFile[str, str]):
    """An HTML page. Unlike Kedro's text dataset, it never leaves half a file."""

    def load(self) -> str:
        return self.load_path.read_text(encoding="utf-8")

    def save(self, data: str) -> None:
        write_text(self.save_path, data)
