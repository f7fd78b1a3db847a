"""Finding the table among the titles, empty rows and totals of a text file or a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import MISSING, as_text
from lotus_od.tables.columns.numbers import parse_numbers
from lotus_od.tables.limits import check_size
from lotus_od.tables.names import unique_names

HEAD_ROWS = 100
_VALUE = re.compile(r"[-+($€£]*[.,]?\d[\d\s.,:/'TZeE+-]*[%)]?")
_TOTAL = r"(?i)^\s*(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal)\b"

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]
    """As written; made up if the file has none."""
    first_row: int
    """How many rows come before the data."""
    notes: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return unique_names(self.header)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))


def _is_word(cell: str) -> bool:
    return cell.strip().lower() not in MISSING and not _is_value(cell)


def find_layout(name: str, rows: Sequence[Row], header_row: int | None) -> Layout:
    """Find the header among the first `rows` of the file called `name`."""
    if not any(map(_filled, rows)):
        raise LotusError(f"{name} is empty.")
    check_size(0, max(map(len, rows)))
    if header_row and (header_row > len(rows) or not _filled(rows[header_row - 1])):
        raise LotusError(f"Row {header_row} of {name} is empty, so it cannot be the header row.")
    at = header_row - 1 if header_row else _first_table_row(rows)
    below = [row for row in rows[at + 1 :] if _filled(row)]
    notes = [f"Skipped the text above row {at + 1}."] if any(map(_filled, rows[:at])) else []
    if header_row == 0 or (header_row is None and _is_data(rows[at], below)):
        width = max(map(len, rows[at:]))
        notes.append("Found no header, so the columns are numbered.")
        return Layout(tuple(f"column {n + 1}" for n in range(width)), at, tuple(notes))
    if len(below) > 3 and below[0] is rows[at + 1] and _holds_units(below[0], below[1:]):
        notes.append(f"Skipped row {at + 2}, which holds units or a second header.")
        return Layout(tuple(rows[at]), at + 2, tuple(notes))
    return Layout(tuple(rows[at]), at + 1, tuple(notes))


def _first_table_row(rows: Sequence[Row]) -> int:
    # A blank corner cell, as above a frame's index, counts as filled.
    sizes = [_filled(row) + (_filled(row) > 0 and not row[0].strip()) for row in rows]
    filled = sorted(size for size in sizes if size)
    wide = filled[len(filled) * 3 // 4]
    first = next(at for at, size in enumerate(sizes) if size > 0.6 * wide)
    # "Exported by, Ann" is as wide as a narrow table, but a blank row and a header follow it.
    for at in range(first + 1, min(len(rows) - 1, 15)):
        if sizes[at - 1] > 2:
            break
        row = rows[at]
        starts_afresh = not sizes[at - 1] or sizes[at] > max(sizes[:at])
        names = sizes[at] >= max(wide, 2) and _filled(row) == sum(map(_is_word, row))
        if starts_afresh and names and row != rows[first] and any(map(_is_value, rows[at + 1])):
            return at
    return first


def _value_columns(rows: Sequence[Row], width: int) -> list[int]:
    """The columns in which `rows` hold numbers or dates, and hardly a word."""
    columns = ([row[at] for row in rows[:20] if at < len(row)] for at in range(width))
    return [
        at
        for at, cells in enumerate(columns)
        if sum(map(_is_value, cells)) > 4 * sum(map(_is_word, cells))
    ]


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` has values wherever the rows below do, and these do not read as labels."""
    cells = [row[at].strip() for at in _value_columns(below, len(row))]
    values = [cell for cell in cells if _is_value(cell)]
    if not values or any(map(_is_word, cells)):
        return False
    if values == [str(n) for n in range(len(values))] and _filled(row) == len(values):
        return False  # What pandas calls the columns of an array.
    years_or_dates = all(re.search(r"\b(19|20)\d\d\b", cell) for cell in values)
    if years_or_dates and len(values) > 1 and not set(values) & set(below[0]):
        return False
    numbers = pl.Series(values).cast(pl.Float64, strict=False)
    rising = not numbers.null_count() and all(a < b for a, b in pairwise(numbers))
    return not (rising and len(values) >= 8)  # Wavelengths, ages or hours.


def _holds_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` has no value, and words only above the columns of values."""
    measured = _value_columns(below, len(row))
    words = {at for at, cell in enumerate(row) if _is_word(cell)}
    enough = len(words) >= (1 if len(measured) > 2 else 2)
    return enough and words <= set(measured) and not any(map(_is_value, row))


def drop_filler(chunk: pl.DataFrame, header: Row) -> pl.DataFrame:
    """Drop empty rows, a closing code fence, and the headers that joined files repeat."""
    first = pl.first().cast(pl.String).fill_null("").str.strip_chars(" \t\xa0\ufeff`")
    suspects = chunk.select(first.is_in(["", header[0].strip()]).arg_true()).to_series()
    if suspects.is_empty():
        return chunk
    cells = [
        pl.nth(at).cast(pl.String).fill_null("").str.strip_chars() for at in range(chunk.width)
    ]
    filler = pl.all_horizontal(cell.is_in(["", "```"]) for cell in cells)
    if len(header) > 1 and any(map(_is_word, header[1:])):
        pairs = list(zip(cells, header, strict=True))[1:]
        filler |= pl.all_horizontal(cell == name.strip() for cell, name in pairs)
    dropped = suspects.filter(chunk[suspects].select(filler).to_series())
    return chunk.filter(pl.repeat(True, len(chunk), eager=True).scatter(dropped, False))


def ends_in_totals(table: pl.DataFrame) -> bool:
    """Whether the last row both says "total" and holds the sum of a column."""
    last = pl.Series([str(cell) for cell in table.row(-1)])
    if len(table) < 4 or not last.str.contains(_TOTAL).any():
        return False
    for cells in table:
        for decimal in ".,":
            values = parse_numbers(as_text(cells.alias("")), decimal).fill_nan(None)
            if values[-1] and abs(values.head(-1).sum() / values[-1] - 1) < 1e-4:
                return True
    return False
