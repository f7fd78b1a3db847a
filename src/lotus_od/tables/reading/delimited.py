"""CSV and its relatives, read in blocks of text cells."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.limits import CHUNK_CELLS
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.dialect import Dialect
from lotus_od.tables.reading.layout import HEAD_ROWS, Layout, find_layout
from lotus_od.tables.reading.origin import Origin
from lotus_od.tables.reading.reader import Reader

_BLOCK_CHARACTERS = 8 * CHUNK_CELLS


def read_block(file: IO[str]) -> str:
    """The next whole lines."""
    return file.read(_BLOCK_CHARACTERS) + file.readline()


class DelimitedReader(Reader):
    layout: Layout

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self._origin, self._encoding = origin, options.encoding
        with origin.open_text(options.encoding) as file:
            lines = list(islice(file, HEAD_ROWS + (options.header_row or 0)))
        declared = re.fullmatch(r'"?sep=(.)"?[\r\n]*', lines[0]) if lines else None
        if declared:
            lines[0] = "\n"
        self._dialect = Dialect.of(lines, options.separator or (declared and declared[1]))
        rows = list(self._dialect.rows(lines))
        if self._dialect.separator in " \t" and len(rows) > 2:
            rows[0] = _over_its_columns(rows[0], list(filter(None, rows[1:])))
        self.layout = find_layout(origin.name, rows, options.header_row)
        self.columns, self.notes = self.layout.columns, self.layout.notes
        if self._dialect.separator == " " and not options.separator:
            self.notes += ("Took spaces for the separator; the separator option sets another.",)

    def chunks(self) -> Iterator[pl.DataFrame]:
        with self._origin.open_text(self._encoding) as file:
            done = len(list(islice(self._dialect.rows(file), self.layout.first_row)))
            while block := read_block(file):
                chunk = self._parse_regular(block)
                if chunk is None:
                    chunk = self._parse_irregular(block, file, done)
                done += len(chunk)
                yield chunk

    def _parse_regular(self, block: str) -> pl.DataFrame | None:
        """Parse at polars' speed; None for a block that it would refuse or misread."""
        if self._dialect.is_regular(block):
            with suppress(pl.exceptions.PolarsError):
                # Below a full first line, polars pads short rows and refuses long ones.
                names = [str(at) for at in range(len(self.columns))]
                chunk = pl.read_csv(
                    f"{self._dialect.separator.join(names)}\n{block}".encode(),
                    separator=self._dialect.separator,
                    schema=dict.fromkeys(names, pl.String),
                )
                has_tall_cells = '"' in block and len(chunk) < block.count("\n")
                if has_tall_cells and any(
                    self._dialect.has_swallowed_rows(c, chunk.width) for c in chunk
                ):
                    return None
                chunk.columns = self.columns
                return chunk
        return None

    def _parse_irregular(self, block: str, file: IO[str], done: int) -> pl.DataFrame:
        """Parse as a spreadsheet does, reading on in `file` to the end of the last record."""
        waiting, record, width = deque(io.StringIO(block, newline="")), [], len(self.columns)

        def lines() -> Iterator[str]:
            while line := waiting.popleft() if waiting else file.readline():
                record.append(line)
                yield line

        rows: list[list[str]] = []
        reader = self._dialect.rows(lines(), strict=True)
        while waiting:
            record.clear()
            try:
                row = next(reader)
                if record[1:] and self._dialect.has_swallowed_rows(pl.Series(row), width):
                    raise csv.Error
            except csv.Error:
                row = self._with_loose_quotes(record[0], done + len(rows) + 1)
                waiting.extendleft(reversed(record[1:]))
                reader = self._dialect.rows(lines(), strict=True)
            if self._dialect.separator == " " and 0 < len(row) < width:
                raise LotusError(
                    f"Row {done + len(rows) + 1:,} of {self._origin.name} has {len(row)} of its "
                    f"{width} cells, and spaces do not show which are missing. Write NA for them."
                )
            if any(cell.strip() for cell in row[width:]):
                raise LotusError(
                    f"Row {done + len(rows) + 1:,} of {self._origin.name} has {len(row)} cells, "
                    f"but the header has {width}. Put quotes around cells that hold "
                    f"{self._dialect.separator!r}, or set the separator or header row option."
                )
            rows.append(row[:width] + [""] * (width - len(row)))
        columns = zip(self.columns, zip(*rows, strict=True), strict=True)
        return pl.DataFrame(
            [pl.Series(name, cells, pl.String).replace("", None) for name, cells in columns]
        )

    def _with_loose_quotes(self, line: str, number: int) -> list[str]:
        if (row := self._dialect.with_loose_quotes(line, len(self.columns))) is None:
            raise LotusError(
                f"Row {number:,} of {self._origin.name} has a quote that does not close at the "
                'end of its cell. Close it, or double it ("").'
            )
        return row


def _over_its_columns(header: list[str], rows: list[list[str]]) -> list[str]:
    """NumPy starts a header with #, and R leaves the column of row names without a name."""
    widths = {len(row) for row in rows}
    if header[:1] == ["#"] and widths == {len(header) - 1}:
        return header[1:]
    has_row_names = len({row[0] for row in rows}) == len(rows) and all(row[-1] for row in rows)
    return ["", *header] if widths == {len(header) + 1} and has_row_names else header
