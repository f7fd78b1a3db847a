"""Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any

import polars as pl

from lotus_od.errors import LotusError, require_known
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.layout import HEAD_ROWS, find_layout
from lotus_od.tables.reading.origin import Origin
from lotus_od.tables.reading.reader import Reader

_EXACT_INTEGERS = 2**53


class SheetReader(Reader):
    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with origin.seekable() as file:
                book = CalamineWorkbook.from_filelike(file)
                sheet = _choose_sheet(book, options.sheet)
        except CalamineError as error:
            raise LotusError(
                f"Cannot read {origin.name} as a workbook ({error}). If it is text, call it .csv."
            ) from None
        top = sheet.start[0] if sheet.start else 0
        rows = [[]] * top + sheet.to_python()
        head = rows[: HEAD_ROWS + (options.header_row or 0)]
        self.layout = find_layout(
            f"Sheet {sheet.name!r} of {origin.name}",
            [[_as_text(cell) or "" for cell in row] for row in head],
            options.header_row,
        )
        self.notes = self.layout.notes
        if len(book.sheet_names) > 1 and options.sheet is None:
            self.notes += (f"Read sheet {sheet.name!r}; the sheet option picks another.",)
        names, body = self.layout.columns, rows[self.layout.first_row :]
        columns = zip(*body, strict=True) if body else [()] * len(names)
        self.hold(pl.DataFrame(dict(zip(names, map(_as_column, columns), strict=True))))


def _choose_sheet(book: Any, wanted: str | int | None) -> Any:
    from python_calamine import SheetVisibleEnum

    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        shown = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
        sheets = (load(each.name) for each in shown)
        return next((sheet for sheet in sheets if sheet.height > 2), None) or load(names[0])
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    name = str(wanted) if str(wanted) in names else numbered.get(str(wanted), str(wanted))
    require_known("sheet", name, names)
    return load(name)


def _as_column(cells: Sequence[Any]) -> pl.Series:
    """Cells of one type keep it. Mixed ones go the way of a CSV file: as text."""
    cells = [None if cell == "" else cell for cell in cells]  # Empty, or an error such as #NAME?.
    types = set(map(type, cells)) - {type(None)}
    if types == {date, datetime}:  # A moment at midnight comes as a day.
        return pl.Series([datetime.combine(c, time()) if type(c) is date else c for c in cells])
    if types and types <= {int, float}:
        numbers = pl.Series(cells, dtype=pl.Float64)
        whole = (numbers == numbers.round()) & (numbers.abs() < _EXACT_INTEGERS)
        return numbers.cast(pl.Int64) if whole.all() else numbers
    if len(types) == 1:
        return pl.Series(cells)
    return pl.Series(list(map(_as_text, cells)), dtype=pl.String)


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_INTEGERS:
        cell = int(cell)
    if isinstance(cell, timedelta) and not cell.days:
        return f"0 days {cell}"  # Or else it would read as a time of day.
    return None if cell is None else str(cell)
