"""The files of Stata, SAS and SPSS."""

from typing import Any

import polars as pl

from lotus_od.tables.columns.cells import as_text
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.origin import Origin
from lotus_od.tables.reading.reader import Reader

FUNCTIONS = {
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
}
_PERIODS = {"%tw": (52, 1, "w"), "%tm": (12, 1, "mo"), "%tq": (4, 3, "mo"), "%th": (2, 6, "mo")}


class StatisticalReader(Reader):
    """pandas reads these too, but takes the dates of .xpt for numbers, and its 0 for 5e-79."""

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        import pyreadstat

        read = getattr(pyreadstat, FUNCTIONS[origin.suffix])
        with origin.seekable() as file:
            table, about = read(file, encoding=options.encoding, output_format="polars")
        labels, formats = about.variable_value_labels, about.original_variable_types
        columns = (_as_dates(cells, formats.get(cells.name) or "") for cells in table)
        self.hold(pl.DataFrame([_as_shown(cells, labels.get(cells.name)) for cells in columns]))


def _as_dates(cells: pl.Series, layout: str) -> pl.Series:
    """Stata counts weeks, months, quarters and half years from 1960. Each becomes its first day."""
    if layout[:3] not in _PERIODS or not cells.dtype.is_numeric():
        return cells
    per_year, length, unit = _PERIODS[layout[:3]]
    count = pl.first().cast(pl.Int64, strict=False)
    within = pl.format("{}" + unit, count % per_year * length)
    day = pl.date(1960 + count // per_year, 1, 1).dt.offset_by(within)
    return cells.to_frame().select(day.alias(cells.name)).to_series()


def _as_shown(cells: pl.Series, labels: dict[Any, str] | None) -> pl.Series:
    """These programs store 7 as 7.0, and a category as a number with a label."""
    if cells.dtype.is_float() and ((cells == cells.round()) & (cells.abs() < 2**53)).all():
        cells = cells.cast(pl.Int64)
    values = cells.drop_nulls().unique() if labels else cells.clear()
    # A few labels among many numbers, such as "89 or older", leave the column a number.
    if not labels or 2 * sum(value in labels for value in values) < len(values):
        return cells
    shown = [labels.get(value, text) for value, text in zip(values, as_text(values), strict=True)]
    return cells.replace_strict(values, shown, default=None, return_dtype=pl.String)
