"""A table on disk, read in chunks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.limits import check_size
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.delimited import DelimitedReader
from lotus_od.tables.reading.formats import ExcelReader, JsonLinesReader, NpzReader, ParquetReader
from lotus_od.tables.reading.layout import ends_in_totals

_KEPT_BYTES = 750_000_000
_BYTES_PER_CELL = 16  # What a string costs beyond the characters that polars counts.


class Reader(Protocol):
    columns: list[str]
    notes: tuple[str, ...]

    def chunks(self) -> Iterator[pl.DataFrame]: ...


_READERS: dict[str, Callable[[Path, ReadOptions], Reader]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ""], DelimitedReader),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], ExcelReader),
    **dict.fromkeys([".parquet", ".pq"], ParquetReader),
    **dict.fromkeys([".jsonl", ".ndjson"], JsonLinesReader),
    ".npz": NpzReader,
}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        raise LotusError(f"Cannot read {path}: {str(error).splitlines()[0]}") from error


class TableSource:
    """The rows of a file. They are parsed once and kept if they are few enough, else streamed."""

    def __init__(self, path: Path, reader: Reader) -> None:
        self.path = path
        self.columns = reader.columns
        self.notes = reader.notes
        """What was skipped or assumed, for the user to see. Complete once the rows are read."""
        self._reader = reader
        self._n_rows: int | None = getattr(reader, "n_rows", None)
        self._kept: list[pl.DataFrame] | None = None
        self._may_fit = not path.is_file() or path.stat().st_size < _KEPT_BYTES * 0.6

    @property
    def n_rows(self) -> int:
        if not self._n_rows:
            self._n_rows = sum(map(len, self.chunks()))
        return self._n_rows

    def chunks(self) -> Iterator[pl.DataFrame]:
        """All rows in order. No chunk is empty, and the cells of text files are strings."""
        if self._kept is not None:
            yield from self._kept
            return
        kept: list[pl.DataFrame] = []
        rows, size = 0, 0.0
        for chunk in self._read():
            rows += len(chunk)
            check_size(rows, chunk.width)
            size += chunk.estimated_size() + _BYTES_PER_CELL * len(chunk) * chunk.width
            self._may_fit &= size * max(1, (self._n_rows or 0) / rows) <= _KEPT_BYTES
            kept = [*kept, chunk] if self._may_fit else []
            yield chunk
        if not rows:
            raise LotusError(f"{self.path.name} has a header but no rows.")
        self._n_rows, self._kept = rows, kept or None

    def _read(self) -> Iterator[pl.DataFrame]:
        with _reading(self.path):
            chunks = filter(len, self._reader.chunks())
            first = list(islice(chunks, 2))
            typed_by_hand = isinstance(self._reader, DelimitedReader | ExcelReader)
            if typed_by_hand and len(first) == 1 and ends_in_totals(first[0]):
                first = [first[0].head(-1)]
                self.notes = (*self._reader.notes, "Skipped the last row, which holds totals.")
            yield from first
            yield from chunks

    def take(self, rows: np.ndarray) -> pl.DataFrame:
        """The rows at these sorted positions."""
        parts, start = [], 0
        for chunk in self.chunks():
            first, end = np.searchsorted(rows, [start, start + len(chunk)])
            part = chunk[rows[first:end] - start]
            parts.append(part if self._may_fit else _detached(part))
            start += len(chunk)
        if len(rows) and rows[-1] >= start:
            raise IndexError(f"{self.path.name} has no row at position {rows[-1]}.")
        return pl.concat(parts, rechunk=True)


def _detached(part: pl.DataFrame) -> pl.DataFrame:
    """A copy whose strings no longer point into, and so keep alive, the chunk they came from."""
    return pl.read_ipc(part.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()).cast(
        part.schema
    )


def open_table(path: str | PathLike[str], options: ReadOptions | None = None) -> TableSource:
    """Open CSV, TSV, Excel, Parquet, a folder of Parquet parts, JSON Lines or npz."""
    path = Path(path).expanduser()
    if not path.exists():
        raise LotusError(f"There is no file at {path}.")
    if not (path.is_file() or path.is_dir()):
        raise LotusError(f"{path} is a pipe or a device. Save the table as a file first.")
    reader = ParquetReader if path.is_dir() else _READERS.get(path.suffix.lower())
    if reader is None:
        raise LotusError(
            f"Cannot read {path.suffix} files. Give a .csv, .tsv, .xlsx, .parquet, .jsonl or "
            ".npz file, or a folder of Parquet parts."
        )
    with _reading(path):
        return TableSource(path, reader(path, options or ReadOptions()))
