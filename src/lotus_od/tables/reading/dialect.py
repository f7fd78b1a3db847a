"""How the lines of a text file are cut into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import count_matches, tidy
from lotus_od.tables.columns.dates import parse_dates
from lotus_od.tables.columns.units import find_units
from lotus_od.tables.reading.layout import is_word, value_columns

_SEPARATORS = "\t;|,"  # Of two that fit equally, the first wins: commas also occur in numbers.
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Dialect:
    """`spaced` says that spaces after a separator are part of it, so that a quote may follow."""

    separator: str
    spaced: bool = True

    @classmethod
    def of(cls, lines: Sequence[str], separator: str | None) -> Self:
        csv.field_size_limit(_LONGEST_CELL)
        separator = separator or _separator([line for line in lines if line.strip()])
        later_cells = (cell for row in cls(separator, False).rows(lines) for cell in row[1:])
        spaced = any(separator + " " in line for line in lines) and all(
            cell.startswith(" ") or not cell for cell in later_cells
        )
        return cls(separator, spaced or separator == " ")

    def rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        if self.separator != " ":
            return csv.reader(
                lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=strict
            )
        lines = (line.replace("\t", " ") for line in lines)
        rows = csv.reader(lines, delimiter=" ", skipinitialspace=True, strict=strict)
        return (row if row and row[-1] else row[:-1] for row in rows)  # Spaces may end a line.

    def has_swallowed_rows(self, cells: pl.Series, width: int) -> bool:
        """Whether a cell holds just the separators of whole rows, as between two stray quotes."""
        if width < (5 if self.separator in ", " else 3):  # An address may have as many commas.
            return False
        breaks, marks = (cells.str.count_matches(c, literal=True) for c in ("\n", self.separator))
        return ((breaks > 0) & (marks == breaks * (width - 1))).any()

    def is_regular(self, block: str) -> bool:
        """Whether quotes and line ends are all as RFC 4180 has them, which polars relies on."""
        if self.spaced:
            return False
        if '"' not in block:
            return "\r" not in block or block.count("\r") == block.count("\r\n")
        mark = rf"\x{ord(self.separator):02x}"
        cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n]*)'
        return pl.Series([block]).str.contains(rf"\A(?:{cell}(?:[{mark}\n]|\r\n))*{cell}\z")[0]

    def with_loose_quotes(self, line: str, width: int) -> list[str] | None:
        """The `width` cells of a line whose inner quotes are not doubled; None if in doubt."""
        line, mark = line.rstrip("\r\n"), re.escape(self.separator)
        start = rf"(?:^|{mark}){' *' * self.spaced}"
        regular, bare = r'"(?:[^"]|"")*"', rf'(?:[^"{mark}][^{mark}]*)?'
        # A quoted word may open a cell, or quotes may stand within a quoted cell, paired or not.
        for loose in (rf'"[^"{mark}]*"[^{mark}]*', '"(?:[^"]|"[^"]*")*?"', '".*?"'):
            pattern = re.compile(rf"{start}({regular}|{loose}|{bare})(?={mark}|$)")
            cells, end = list[str](), 0
            while (end < len(line) or not cells) and (cell := pattern.match(line, end)):
                cells.append(cell[1])
                end = cell.end()
            if end == len(line) and len(cells) == width:
                return [_unquoted(cell) for cell in cells]
        return None


def _unquoted(cell: str) -> str:
    opens_with_a_quoted_word = re.match(r'"[^"]*[^"\s\\]" ', cell) and cell.count('"') % 2 == 0
    if len(cell) < 2 or not cell[0] == cell[-1] == '"' or opens_with_a_quoted_word:
        return cell
    return re.sub(r'["\\]"', '"', cell[1:-1])


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""

    def agreement(separator: str) -> int:
        widths = Counter(map(len, Dialect(separator).rows(lines)))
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
    aligned = all(re.match(r"\s*\S+( +[-\d.?]+){3,}\s*\t", line) for line in lines[1:])
    rival = 0 if best == "\t" and aligned else agreement(best)
    if agreement(" ") > max(rival, 0.8 * (len(lines) - 1)) and _holds_columns(lines):
        return " "
    return best if agreement(best) else ","


def _holds_columns(lines: list[str]) -> bool:
    """Whether spaces part columns, and not the words of a name, `12 kg` or `1 024`."""
    header, *rows = Dialect(" ").rows(lines)
    body = tidy(pl.Series(lines[1:], dtype=pl.String))
    if len(header) < 2 or not value_columns(rows, max(map(len, rows), default=0)):
        return False
    grouped = count_matches(body, r"^-?\d{1,3}( \d{3})+([.,]\d+)?$") == len(body)
    if grouped and count_matches(body, r" 0\d"):
        return False
    if grouped and all(map(is_word, header)):
        raise LotusError(
            f"The line {lines[1].strip()[:40]!r} may be one number or several. Set the separator "
            "option: to space if they are several, or else to ';'."
        )
    has_unit = len(rows[-1]) <= 3 and find_units(body)
    return not has_unit and parse_dates(body, "dmy").count() < len(body) / 2
