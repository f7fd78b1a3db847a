"""NumPy's archives, with the arrays `X` and, optionally, `y`."""

import zlib
from collections.abc import Iterator
from zipfile import BadZipFile

import numpy as np
import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.frames import get_column
from lotus_od.tables.limits import check_size, chunk_rows
from lotus_od.tables.names import array_names
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.origin import Origin
from lotus_od.tables.reading.reader import Reader


class NpzReader(Reader):
    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        try:
            with origin.seekable() as file, np.load(file, allow_pickle=False) as arrays:
                self._X, self._y = arrays.get("X"), arrays.get("y")
        except (BadZipFile, EOFError, TypeError, ValueError, zlib.error):
            raise LotusError(f"{origin.name} is not an npz file of plain arrays.") from None
        if self._X is None or self._X.ndim != 2 or self._X.dtype.kind not in "biuf":
            raise LotusError(f"{origin.name} needs an array X of numbers, rows by columns.")
        self.n_rows, width = self._X.shape
        if self._y is not None and self._y.size != self.n_rows:
            raise LotusError(f"In {origin.name}, y does not have one value for each row of X.")
        check_size(*self._X.shape)
        self.columns = array_names(width) + ["y"] * (self._y is not None)

    def chunks(self) -> Iterator[pl.DataFrame]:
        step = chunk_rows(len(self.columns))
        for start in range(0, len(self._X), step):
            rows = self._X[start : start + step]
            columns = [get_column(rows, at) for at in range(rows.shape[1])]
            if self._y is not None:
                columns.append(pl.Series("y", self._y.ravel()[start : start + step]))
            yield pl.DataFrame(columns)
