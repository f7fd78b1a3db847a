"""The rows below a header that are not rows of the table."""

import numpy as np
import polars as pl

from lotus_od.tables.columns.cells import as_text
from lotus_od.tables.columns.numbers import parse_numbers
from lotus_od.tables.reading.layout import Layout, is_word

_TOTAL = r"(?i)^\s*(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal)\b"


def filler_rows(chunk: pl.DataFrame, layout: Layout) -> np.ndarray:
    """The positions of empty rows, a closing code fence, and headers that joined files repeat."""
    has_names = any(is_word(name) for row in layout.header_rows for name in row[1:])
    headers = layout.header_rows if has_names else ()
    first = _text(chunk, 0).str.strip_chars(" \t\xa0\ufeff`")
    suspects = first.is_in(["", *(row[0].strip() for row in headers)]).arg_true()
    if suspects.is_empty():
        return np.empty(0, int)
    rows = chunk[suspects]
    cells = pl.DataFrame([_text(rows, at).str.strip_chars() for at in range(chunk.width)])
    filler = pl.all_horizontal(pl.all().is_in(["", "```"]))
    for header in headers:
        names = list(enumerate(header))[1:]  # A byte-order mark may stand before the first.
        filler |= pl.all_horizontal(pl.nth(at) == name.strip() for at, name in names)
    return suspects.filter(cells.select(filler).to_series()).to_numpy().astype(int)


def _text(chunk: pl.DataFrame, at: int) -> pl.Series:
    return as_text(chunk.to_series(at).alias(str(at))).fill_null("")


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
