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


class StatisticalReader(Reader):
    """pandas reads these too, but takes the dates of .xpt for numbers, and its 0 for 5e-79."""

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        import pyreadstat

        read = getattr(pyreadstat, FUNCTIONS[origin.suffix])
        with origin.seekable() as file:
            table, about = read(file, encoding=options.encoding, output_format="polars")
        labels = about.variable_value_labels
        self.hold(pl.DataFrame([_as_shown(cells, labels.get(cells.name)) for cells in table]))


def _as_shown(cells: pl.Series, labels: dict[Any, str] | None) -> pl.Series:
    """These programs store 7 as 7.0, and a category as a number with a label."""
    if cells.dtype.is_float() and ((cells == cells.round()) & (cells.abs() < 2**53)).all():
        cells = cells.cast(pl.Int64)
    if not labels:
        return cells
    values = cells.drop_nulls().unique()
    shown = [labels.get(value, text) for value, text in zip(values, as_text(values), strict=True)]
    return cells.replace_strict(values, shown, default=None, return_dtype=pl.String)
