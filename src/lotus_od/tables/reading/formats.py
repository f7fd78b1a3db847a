"""The files that are not delimited text: Excel, Parquet, JSON Lines and npz."""

import io
import json
import logging
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl

from lotus_od.errors import LotusError, require_known
from lotus_od.tables.frames import get_column
from lotus_od.tables.limits import check_size, chunk_rows
from lotus_od.tables.names import array_names
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.delimited import open_text, read_block
from lotus_od.tables.reading.layout import HEAD_ROWS, drop_filler, find_layout


class ExcelReader:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        import fastexcel

        logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)  # Of each empty column.

        try:
            book = fastexcel.read_excel(path)
            sheet = _choose_sheet(book, options.sheet)

            def load(**how: Any) -> pl.DataFrame:
                return book.load_sheet(sheet, header_row=None, **how).to_polars()

            text = load(skip_rows=0, dtypes="string")
            head = text.head(HEAD_ROWS + (options.header_row or 0)).fill_null("").rows()
            layout = find_layout(f"Sheet {sheet!r} of {path.name}", head, options.header_row)
            table = text.clear()
            if layout.first_row < len(text):
                table = load(skip_rows=layout.first_row, schema_sample_rows=None)
                if any(map(_has_rounded_numbers, table)):
                    exact = load(skip_rows=layout.first_row, dtypes="float")
                    table = pl.DataFrame(list(map(_restore_digits, table, exact)))
        except fastexcel.FastExcelError as error:
            cause = str(error).splitlines()[0]
            raise LotusError(
                f"Cannot read {path.name} as a workbook ({cause}). If it is text, call it .csv."
            ) from None
        self.columns, self.notes = layout.columns, layout.notes
        if len(book.sheet_names) > 1 and options.sheet is None:
            self.notes += (f"Read sheet {sheet!r}; the sheet option picks another.",)
        table = pl.DataFrame(dict(zip(self.columns, map(_as_shown, table), strict=True)))
        self._table = drop_filler(table, layout.header)

    def chunks(self) -> Iterator[pl.DataFrame]:
        return self._table.iter_slices(chunk_rows(len(self.columns)))


def _choose_sheet(book: Any, wanted: str | int | None) -> str:
    names = book.sheet_names
    if wanted is None:
        if len(names) == 1:
            return names[0]
        sheets = (book.load_sheet(name, header_row=None, n_rows=1) for name in names)
        tables = (s.name for s in sheets if s.visible == "visible" and s.total_height > 2)
        return next(tables, names[0])
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    name = str(wanted) if str(wanted) in names else numbered.get(str(wanted), str(wanted))
    require_known("sheet", name, names)
    return name


def _has_rounded_numbers(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.cast(pl.Float64, strict=False).count() > 0


def _restore_digits(cells: pl.Series, exact: pl.Series) -> pl.Series:
    """fastexcel rounds the numbers of a column that also holds words to nine decimals."""
    if cells.dtype != pl.String:
        return cells
    rounded = (cells.cast(pl.Float64, strict=False) != exact).fill_null(False)
    return exact.cast(pl.String).zip_with(rounded, cells)


def _as_shown(cells: pl.Series) -> pl.Series:
    """A sheet stores 7 as 7.0, a day as its midnight, and a time as one on a day in 1899."""
    if cells.dtype == pl.Float64 and ((cells == cells.round()) & (cells.abs() < 2**53)).all():
        return cells.cast(pl.Int64)
    if cells.dtype == pl.Datetime and (cells.dt.year() < 1900).all():
        return cells.dt.time()
    if cells.dtype == pl.Datetime and (cells == cells.dt.truncate("1d")).all():
        return cells.dt.date()
    return cells


class ParquetReader:
    notes: tuple[str, ...] = ()

    def __init__(self, path: Path, options: ReadOptions) -> None:
        parts = [path]
        if path.is_dir():
            parts = sorted(
                filter(lambda part: _is_part(part, path), path.rglob("*")), key=_in_order
            )
        if not parts:
            raise LotusError(f"{path} is a folder without Parquet files. Name a file in it.")
        self._scan = pl.scan_parquet(parts, glob=False, hive_partitioning=path.is_dir())
        self.columns = self._scan.collect_schema().names()
        self.n_rows = self._scan.select(pl.len()).collect().item()
        check_size(self.n_rows, len(self.columns))

    def chunks(self) -> Iterator[pl.DataFrame]:
        # In slices, because polars' own batches read far ahead of a slow consumer.
        step = chunk_rows(len(self.columns))
        for start in range(0, self.n_rows, 5 * step):
            yield from self._scan.slice(start, 5 * step).collect().iter_slices(step)


def _is_part(part: Path, folder: Path) -> bool:
    hidden = any(name.startswith((".", "_")) for name in part.relative_to(folder).parts)
    return part.suffix.lower() in (".parquet", ".pq") and part.is_file() and not hidden


def _in_order(part: Path) -> str:
    """part.2 comes before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(part))


class JsonLinesReader:
    notes: tuple[str, ...] = ()

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self._encoding = path, options.encoding
        names: dict[str, None] = {}
        for keys in self._parsed(_keys):  # A key may first appear on the last line.
            names |= dict.fromkeys(keys)
            check_size(0, len(names))
        if not names:
            raise LotusError(f"{path.name} is empty.")
        self.columns = list(names)

    def chunks(self) -> Iterator[pl.DataFrame]:
        schema = dict.fromkeys(self.columns, pl.String)
        return self._parsed(lambda block: pl.read_ndjson(block, schema=schema))

    def _parsed(self, parse: Callable[[bytes], Any]) -> Iterator[Any]:
        with open_text(self._path, self._encoding) as file:
            done = 0
            while block := read_block(file):
                try:
                    if not block.isspace():
                        yield parse(block.encode())
                except (pl.exceptions.PolarsError, json.JSONDecodeError):
                    yield parse("\n".join(self._strict_lines(block, done)).encode())
                done += block.count("\n")

    def _strict_lines(self, block: str, done: int) -> Iterator[str]:
        """Quote the NaN and Infinity that Python writes, or name the line that is at fault."""
        for number, line in enumerate(io.StringIO(block, newline=""), done + 1):
            if line.isspace():
                continue
            record = None
            with suppress(json.JSONDecodeError):
                record = json.loads(line, parse_constant=str)
            if not isinstance(record, dict):
                raise LotusError(
                    f"Line {number:,} of {self._path.name} is not a JSON object. "
                    "JSON Lines has one whole {...} on each line, and nothing else."
                )
            yield json.dumps(record)


def _keys(block: bytes) -> list[str]:
    """polars lists keys in any order, so the first line decides and the others are sorted."""
    keys = pl.scan_ndjson(block, infer_schema_length=None).collect_schema()
    return [*json.loads(block.lstrip().partition(b"\n")[0]), *sorted(keys)]


class NpzReader:
    notes: tuple[str, ...] = ()

    def __init__(self, path: Path, options: ReadOptions) -> None:
        try:
            with np.load(path, allow_pickle=False) as arrays:
                self._X, self._y = arrays.get("X"), arrays.get("y")
        except (BadZipFile, EOFError, TypeError, ValueError, zlib.error):
            raise LotusError(f"{path.name} is not an npz file of plain arrays.") from None
        if self._X is None or self._X.ndim != 2 or self._X.dtype.kind not in "biuf":
            raise LotusError(f"{path.name} needs an array X of numbers, rows by columns.")
        self.n_rows, width = self._X.shape
        if self._y is not None and self._y.size != self.n_rows:
            raise LotusError(f"In {path.name}, y does not have one value for each row of X.")
        check_size(self.n_rows, width)
        self.columns = array_names(width) + ["y"] * (self._y is not None)

    def chunks(self) -> Iterator[pl.DataFrame]:
        step = chunk_rows(len(self.columns))
        for start in range(0, self.n_rows, step):
            rows = self._X[start : start + step]
            columns = [get_column(rows, at) for at in range(rows.shape[1])]
            if self._y is not None:
                columns.append(pl.Series("y", self._y.ravel()[start : start + step]))
            yield pl.DataFrame(columns)
