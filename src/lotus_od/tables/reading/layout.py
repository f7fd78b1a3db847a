"""Finding the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import MISSING
from lotus_od.tables.limits import check_size
from lotus_od.tables.names import LEVELS, unique_names

HEAD_ROWS = 100
_VALUE = re.compile(r"[-+($€£]*[.,]?\d[\d\s.,:/'TZeE+-]*[%)]?")
_YEAR = re.compile(r"\b(19|20)\d\d\b")
_HEADING = re.compile(
    r"(?i)[(\[°%]|^(min|max|mean|avg|average|median|sum|total|count|[a-z]{1,2}\d?)$"
)
_MOST_HEADER_ROWS = 3

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    header_rows: tuple[Row, ...]
    """As written; made up if the file has none."""
    first_row: int
    """How many rows come before the data."""
    notes: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return unique_names(_joined(self.header_rows))


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))


def is_word(cell: str) -> bool:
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
    if header_row == 0 or (
        header_row is None and _is_data(rows[at], below) and not _spans(rows, at)
    ):
        names = [f"column {n + 1}" for n in range(max(map(len, rows[at:])))]
        note = "Found no header, so the columns are numbered."
        return Layout((names,), at, (*_title_note(rows, at), note))
    first, end = (at, at + 1) if header_row else _header_span(rows, at)
    width = max(map(len, rows[first:end]))
    header_rows = tuple([*row, *[""] * (width - len(row))] for row in rows[first:end])
    notes = _title_note(rows, first)
    if end - first > 1:
        notes += (f"Joined the column names from rows {first + 1} to {end}.",)
    if end < len(rows) and _holds_units(rows[end], [r for r in rows[end + 1 :] if _filled(r)]):
        notes += (f"Skipped row {end + 1}, which holds units.",)
        end += 1
    if end - first > 1 and _names_the_index(
        header_rows, filled := [r for r in rows[end:] if _filled(r)]
    ):
        count, end = _filled(filled[0]), rows.index(filled[0], end) + 1
        blanked = ([""] * count + list(row[count:]) for row in header_rows)
        header_rows = (*blanked, list(filled[0]))
    return Layout(header_rows, end, notes)


def _title_note(rows: Sequence[Row], at: int) -> tuple[str, ...]:
    return (f"Skipped the text above row {at + 1}.",) if any(map(_filled, rows[:at])) else ()


def _header_span(rows: Sequence[Row], at: int) -> tuple[int, int]:
    """The first row of the header around the row `at`, and the row after its last."""
    first, end = at, at + 1
    while end - first < _MOST_HEADER_ROWS and _spans(rows, first, end):
        first -= 1
    while end - first < _MOST_HEADER_ROWS and _continues(rows[first:end], rows[end:]):
        end += 1
    return first, end


def _names_the_index(header: Sequence[Row], rows: Sequence[Row]) -> bool:
    """Whether the first of `rows` is the one below a tall header where pandas names the index."""
    if len(rows) < 4 or not 0 < (count := _filled(rows[0])) < len(rows[0]):
        return False
    below = [row for row in rows if row != rows[0]]
    names, measured = _joined(header), value_columns(below, len(rows[0]))
    return all(
        _is_label(rows[0][at], below, at) and (not names[at].strip() or at in measured)
        for at in range(min(count, len(names)))
    )


def _spans(rows: Sequence[Row], first: int, end: int | None = None) -> bool:
    """Whether the row above `first` names groups of columns that the header cannot tell apart."""
    above, names = rows[first - 1] if first else (), _joined(rows[first : end or first + 1])
    if not _filled(above[1:]) or len(above) != len(names) or ":" in above[0]:
        return False
    if end is None and not all(_YEAR.search(name) for name in names if _is_value(name)):
        return False
    unnamed = any(a.strip() and not name.strip() for a, name in zip(above, names, strict=False))
    # The details of an export stand side by side, from the left.
    is_spaced_out = not all(map(str.strip, above[: _filled(above)])) and end is not None
    many_repeat = 3 * len(set(names)) <= 2 * len(names) + 1
    return unnamed or is_spaced_out or many_repeat


def _continues(header: Sequence[Row], rows: Sequence[Row]) -> bool:
    """Whether the first of `rows` is one more row of the `header`."""
    below = [row for row in rows[1:] if _filled(row) and row != rows[0] and row not in header]
    if len(below) < 3 or not _filled(row := rows[0]):
        return False
    names = _joined(header)
    measured = [at for at in value_columns(below, len(row)) if at < len(names)]
    labels = {at for at in range(len(row)) if _is_label(row[at], below, at)}
    if len(labels) < _filled(row) or not labels.intersection(measured):
        return False
    if _has_repeats(names) or any(not names[at].strip() for at in labels.intersection(measured)):
        return len(set(_joined([*header, row]))) > len(set(names))
    all_named = _filled(row) == len(set(row)) == len(names) and all(map(is_word, row))
    # `Bob, unknown, refused` is a row of data.
    telling = len(measured) > 3 or sum(bool(_HEADING.search(row[at])) for at in measured) > 1
    return all_named and telling and len(measured) < len(names)


def _is_label(cell: str, below: Sequence[Row], at: int) -> bool:
    """Whether `cell` is a word or a year, unlike the cells of its column."""
    column = [row[at] for row in below if at < len(row)]
    if is_word(cell):
        return cell not in column
    return bool(_YEAR.search(cell)) and 2 * sum(bool(_YEAR.search(c)) for c in column) < len(column)


def _has_repeats(names: Row) -> bool:
    return len({name for name in names if name.strip()}) < _filled(names)


def _joined(header: Sequence[Row]) -> list[str]:
    """One name for each column. A merged cell is stored in the first of the columns it spans."""
    if len(header) == 1:
        return list(header[0])
    names: list[str] = []
    spanning = [""] * len(header)
    for cells in zip_longest(*header, fillvalue=""):
        parts = [cell.strip() for cell in cells]
        highest = next((level for level, part in enumerate(parts) if part), 0)
        spanning = spanning[:highest] + parts[highest:]
        names.append(LEVELS.join(dict.fromkeys(filter(None, spanning))))
    return names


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
        names = sizes[at] >= max(wide, 2) and _filled(row) == sum(map(is_word, row))
        if starts_afresh and names and row != rows[first] and any(map(_is_value, rows[at + 1])):
            return at
    return first


def value_columns(rows: Sequence[Row], width: int) -> list[int]:
    """The columns in which `rows` hold numbers or dates, and hardly a word."""
    columns = ([row[at] for row in rows[:20] if at < len(row)] for at in range(width))
    return [
        at
        for at, cells in enumerate(columns)
        if sum(map(_is_value, cells)) > 4 * sum(map(is_word, cells))
    ]


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` has values wherever the rows below do, and these do not read as labels."""
    cells = [row[at].strip() for at in value_columns(below, len(row))]
    values = [cell for cell in cells if _is_value(cell)]
    if not values or any(map(is_word, cells)):
        return False
    if values == [str(n) for n in range(len(values))] and _filled(row) == len(values):
        return False  # What pandas calls the columns of an array.
    years_or_dates = all(_YEAR.search(cell) for cell in values)
    if years_or_dates and len(values) > 1 and not set(values) & set(below[0]):
        return False
    numbers = pl.Series(values).cast(pl.Float64, strict=False)
    rising = not numbers.null_count() and all(a < b for a, b in pairwise(numbers))
    return not (rising and len(values) >= 8)  # Wavelengths, ages or hours.


def _holds_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` has no value, and words only above the columns of values."""
    measured = value_columns(below, len(row))
    words = {at for at, cell in enumerate(row) if is_word(cell)}
    enough = len(below) > 2 and len(words) >= (1 if len(measured) > 2 else 2)
    return enough and words <= set(measured) and not any(map(_is_value, row))
