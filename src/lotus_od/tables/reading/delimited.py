"""CSV and its relatives, read in blocks of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.limits import CHUNK_CELLS
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.layout import HEAD_ROWS, drop_filler, find_layout

_BLOCK_CHARACTERS = 8 * CHUNK_CELLS
_SEPARATORS = "\t;|,"  # Of two that fit equally, the first wins: commas also occur in numbers.


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding or "utf-8-sig", newline="") as file:
            yield file
    except UnicodeError:
        raise LotusError(
            f"{path.name} is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or set the "
            "encoding option: cp1252 for Excel's plain CSV, utf-16 for its Unicode text."
        ) from None


def read_block(file: TextIO) -> str:
    """The next whole lines."""
    return file.read(_BLOCK_CHARACTERS) + file.readline()


class DelimitedReader:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self._encoding = path, options.encoding
        csv.field_size_limit(max(csv.field_size_limit(), _BLOCK_CHARACTERS))
        with open_text(path, options.encoding) as file:
            lines = list(islice(file, HEAD_ROWS + (options.header_row or 0)))
        declared = re.fullmatch(r'"?sep=(.)"?[\r\n]*', lines[0]) if lines else None
        if declared:
            lines[0] = "\n"
        self._separator = options.separator or (declared[1] if declared else _separator(lines))
        # A space after every separator is part of it, and a quoted cell may follow.
        spaced = sum(line.count(self._separator + " ") for line in lines)
        self._spaced = spaced > 0 and all(
            cell.startswith(" ") or not cell
            for row in csv.reader(lines, delimiter=self._separator)
            for cell in row[1:]
        )
        self._layout = find_layout(path.name, list(self._rows(lines)), options.header_row)
        self.columns, self.notes = self._layout.columns, self._layout.notes

    def _rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines, delimiter=self._separator, skipinitialspace=self._spaced, strict=strict
        )

    def chunks(self) -> Iterator[pl.DataFrame]:
        with open_text(self._path, self._encoding) as file:
            done = len(list(islice(self._rows(file), self._layout.first_row)))
            while block := read_block(file):
                chunk = self._parse_regular(block)
                if chunk is None:
                    chunk = self._parse_irregular(block, file, done)
                done += len(chunk)
                yield drop_filler(chunk, self._layout.header)

    def _parse_regular(self, block: str) -> pl.DataFrame | None:
        """Parse at polars' speed; None for a block that it would refuse or misread."""
        open_quote = '"' in block and block.count('"') % 2
        bare_returns = "\r" in block and block.count("\r") != block.count("\r\n")
        if not (self._spaced or open_quote or bare_returns):
            with suppress(pl.exceptions.PolarsError):
                # Below a full first line, polars pads short rows and refuses long ones.
                names = [str(at) for at in range(len(self.columns))]
                chunk = pl.read_csv(
                    f"{self._separator.join(names)}\n{block}".encode(),
                    separator=self._separator,
                    schema=dict.fromkeys(names, pl.String),
                )
                chunk.columns = self.columns
                return chunk
        return None

    def _parse_irregular(self, block: str, file: TextIO, done: int) -> pl.DataFrame:
        """Parse as a spreadsheet does, reading on in `file` to the end of the last record."""
        lines, width = io.StringIO(block, newline=""), len(self.columns)
        rows: list[list[str]] = []
        try:
            for row in self._rows(chain(lines, file), strict=True):
                if any(cell.strip() for cell in row[width:]):
                    raise LotusError(
                        f"Row {done + len(rows) + 1:,} of {self._path.name} has {len(row)} cells, "
                        f"but the header has {width}. Put quotes around cells that hold "
                        f"{self._separator!r}, or set the separator or header row option."
                    )
                rows.append(row[:width] + [""] * (width - len(row)))
                if lines.tell() == len(block):
                    break
        except csv.Error as error:
            raise LotusError(
                f"Row {done + len(rows) + 1:,} of {self._path.name} has a quote that does not "
                f'close at the end of its cell ({error}). Close it, or double it ("").'
            ) from None
        columns = zip(self.columns, zip(*rows, strict=True), strict=True)
        return pl.DataFrame(
            [pl.Series(name, cells, pl.String).replace("", None) for name, cells in columns]
        )


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = [line for line in lines if line.strip()]

    def agreement(separator: str) -> int:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(map(len, rows))
        single = widths.pop(1, 0)
        return max(widths.values()) if widths and widths.total() >= single / 4 else 0

    best = max(_SEPARATORS, key=agreement)
    one_column_of_decimal_commas = (
        len(lines) > 1
        and "," not in lines[0]
        and all(re.fullmatch(r"\s*-?[\d.]+(,\d+)?\s*", line) for line in lines[1:])
    )
    if one_column_of_decimal_commas:
        return ";"
    return best if agreement(best) else ","
