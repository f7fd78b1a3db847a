"""Writing rows to an Excel sheet so that each cell shows what the input had."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from functools import cache
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import as_text

MAX_SHEET_ROWS = 1_048_575
_MAX_CELL_CHARACTERS = 32_767
# Excel shows longer integers as 1.2E+11, and keeps no digit past the fifteenth.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,10})(?:\.([0-9]+))?")
_DATE_FORMATS: dict[type, str] = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
}
_DATE_FORMATS[timedelta] = "[h]:mm:ss"


def check_rows(rows: int) -> None:
    if rows > MAX_SHEET_ROWS:
        raise LotusError(
            f"An Excel sheet holds {MAX_SHEET_ROWS:,} rows, and the table has more. "
            "Write CSV or Parquet."
        )


def write_workbook(path: Path, header: Sequence[str], chunks: Iterable[pl.DataFrame]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(dir=path.parent) as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet("scores")
        style = cache(lambda layout: book.add_format({"num_format": layout}))
        try:
            for column, name in enumerate(header):
                _write_text(sheet, 0, column, name)
            row = 0
            for chunk in chunks:
                check_rows(row + len(chunk))
                for cells in zip(*map(_as_cells, chunk), strict=True):
                    row += 1
                    for column, cell in enumerate(cells):
                        if cell is not None:
                            _write_cell(sheet, row, column, cell, style)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, row, len(header) - 1)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that the other formats raise.
        finally:
            sheet.row_data_fh.close()


def _as_cells(cells: pl.Series) -> list[Any]:
    zoned = getattr(cells.dtype, "time_zone", None)
    native = (cells.dtype in (pl.Float64, pl.Boolean) or cells.dtype.is_temporal()) and not zoned
    return (cells if native else as_text(cells)).to_list()


def _write_cell(sheet: Any, row: int, column: int, cell: Any, style: Any) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, float) and isfinite(cell):
        sheet.write_number(row, column, cell)
    elif type(cell) in _DATE_FORMATS and _excel_can_show(cell):
        sheet.write_datetime(row, column, cell, style(_DATE_FORMATS[type(cell)]))
    elif number := _PLAIN_NUMBER.fullmatch(text := str(cell)):
        padded = number[1] and text.endswith("0")
        layout = style("0." + "0" * len(number[1])) if padded else None
        if len(text) > 16 and repr(float(text)) != text:  # More digits than a float holds.
            _write_text(sheet, row, column, text)
        else:
            sheet.write_number(row, column, float(text), layout)
    else:
        _write_text(sheet, row, column, text)


def _excel_can_show(cell: date | time | timedelta) -> bool:
    return (
        cell >= timedelta(0) if isinstance(cell, timedelta) else getattr(cell, "year", 1901) > 1900
    )


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _MAX_CELL_CHARACTERS:
        raise LotusError(
            f"Row {row:,} has a cell longer than Excel's limit of {_MAX_CELL_CHARACTERS:,} "
            "characters. Write CSV or Parquet."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # xlsxwriter would copy this into the sheet as markup. In pieces it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
