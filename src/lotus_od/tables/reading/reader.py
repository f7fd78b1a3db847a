"""What the reader of any format provides."""

from collections.abc import Iterator

import polars as pl

from lotus_od.tables.limits import chunk_rows
from lotus_od.tables.reading.layout import Layout


class Reader:
    """A format that is held whole needs only to call `hold`."""

    columns: list[str]
    notes: tuple[str, ...] = ()
    n_rows: int | None = None
    """Where the file states it."""
    layout: Layout | None = None
    """Set for text files and sheets, whose chunks may hold empty rows and totals."""
    index: tuple[str, ...] = ()
    """The columns that pandas saved from a frame's index."""

    def hold(self, table: pl.DataFrame) -> None:
        self._table, self.columns = table, table.columns

    def chunks(self) -> Iterator[pl.DataFrame]:
        return self._table.iter_slices(chunk_rows(len(self.columns)))
