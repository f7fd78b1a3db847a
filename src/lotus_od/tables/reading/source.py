"""A table on disk, read in chunks."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lotus_od.compute.forks import claim_threads
from lotus_od.errors import LotusError, NoRowsError
from lotus_od.tables.frames import as_table
from lotus_od.tables.limits import check_size
from lotus_od.tables.names import array_names
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading import statistical
from lotus_od.tables.reading.columnar import FeatherReader, ParquetReader
from lotus_od.tables.reading.delimited import DelimitedReader
from lotus_od.tables.reading.filler import ends_in_totals, filler_rows
from lotus_od.tables.reading.json_records import JsonLinesReader, read_json
from lotus_od.tables.reading.layout import Layout
from lotus_od.tables.reading.npz import NpzReader
from lotus_od.tables.reading.origin import Origin
from lotus_od.tables.reading.reader import Reader
from lotus_od.tables.reading.sheets import SheetReader

_KEPT_BYTES = 750_000_000
_BYTES_PER_CELL = 16  # What a string costs beyond the characters that polars counts.

_READERS: dict[str, Callable[[Origin, ReadOptions], Reader]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".data"], DelimitedReader),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], SheetReader),
    **dict.fromkeys([".parquet", ".pq"], ParquetReader),
    **dict.fromkeys([".feather", ".arrow", ".ipc"], FeatherReader),
    **dict.fromkeys([".jsonl", ".ndjson"], JsonLinesReader),
    **dict.fromkeys(statistical.FUNCTIONS, statistical.StatisticalReader),
    ".json": read_json,
    ".npz": NpzReader,
}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Each library has errors of its own for a damaged file, and those in Rust may panic."""
    try:
        yield
    except (LotusError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
        raise
    except BaseException as error:
        cause = getattr(error, "strerror", None) or str(error).strip() or "it is damaged"
        raise LotusError(f"Cannot read {path}: {cause.splitlines()[0][:300]}") from error


class TableSource:
    """The rows of a file. They are parsed once and kept if they are few enough, else streamed."""

    def __init__(self, origin: Origin, reader: Reader) -> None:
        self.path, self.columns, self.index = origin.path, reader.columns, reader.index
        self.notes = reader.notes
        """What was skipped or assumed, for the user to see. Complete once the rows are read."""
        self._origin, self._reader, self._n_rows = origin, reader, reader.n_rows
        self._kept: list[pl.DataFrame] | None = None
        self._may_fit = origin.status.st_size < _KEPT_BYTES * 0.6
        self._rows_above_filler = np.empty(0, int)

    def is_at(self, path: Path) -> bool:
        """Whether `path` is this very file, under any name."""
        return path.exists() and os.path.samestat(path.stat(), self._origin.status)

    def reopened(self, options: ReadOptions) -> "TableSource":
        with _reading(self.path):
            return TableSource(self._origin, _READERS[self._origin.suffix](self._origin, options))

    def lines(self, positions: np.ndarray) -> np.ndarray | None:
        """The number that a spreadsheet shows for each of these rows, which have been read.

        None unless titles or empty rows make that more than a count of the rows below the header.
        """
        layout, filler = self._reader.layout, self._rows_above_filler
        if layout is None or (layout.first_row <= 1 and not (filler < self.n_rows).any()):
            return None
        return positions + np.searchsorted(filler, positions, "right") + layout.first_row + 1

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
            raise NoRowsError(f"{self.path.name} has a header but no rows.")
        self._n_rows, self._kept = rows, kept or None

    def _read(self) -> Iterator[pl.DataFrame]:
        with _reading(self.path):
            layout = self._reader.layout
            chunks = filter(len, self._without_filler(layout) if layout else self._reader.chunks())
            first = list(islice(chunks, 2))
            if layout and len(first) == 1 and ends_in_totals(first[0]):
                first = [first[0].head(-1)]
                self.notes = (*self._reader.notes, "Skipped the last row, which holds totals.")
            yield from first
            yield from chunks

    def _without_filler(self, layout: Layout) -> Iterator[pl.DataFrame]:
        rows, above = 0, [np.empty(0, int)]
        for chunk in self._reader.chunks():
            if len(filler := filler_rows(chunk, layout)):
                above.append(rows + filler - np.arange(len(filler)))
                chunk = chunk[np.delete(np.arange(len(chunk)), filler)]
            rows += len(chunk)
            yield chunk
        self._rows_above_filler = np.concatenate(above)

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


def source_of(table: Any, name: str = "the table") -> TableSource:
    """A frame or an array in memory, as if it had been read from a file called `name`."""
    if isinstance(table, TableSource):
        return table
    rows, reader = as_table(table), Reader()
    if isinstance(rows, np.ndarray):
        rows = pl.DataFrame(rows, array_names(rows.shape[1]), orient="row")
    reader.hold(rows)
    return TableSource(Origin(Path(name), os.stat_result([0] * 10), "", BytesIO), reader)


def open_table(path: str | PathLike[str], options: ReadOptions | None = None) -> TableSource:
    """Open a table of any format in docs/input.md. The path "-" is standard input."""
    claim_threads()
    path = Path(path).expanduser()
    with _reading(path):
        origin = Origin.at(path).unpacked(_READERS)
        if origin.suffix not in _READERS:
            raise LotusError(
                f"Cannot read {origin.suffix} files. Give a .csv, .tsv, .xlsx, .parquet, .json, "
                ".jsonl, .feather, .dta, .sas7bdat or .npz file, or a folder of Parquet parts."
            )
        return TableSource(origin, _READERS[origin.suffix](origin, options or ReadOptions()))
