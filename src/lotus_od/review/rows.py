"""What tells one row from another, wherever it stands in its file."""

from collections.abc import Sequence
from hashlib import blake2b

import polars as pl

from lotus_od.tables.columns.cells import as_text
from lotus_od.tables.names import earlier_results, loose, verdict_column

KEY_COLUMN = "outlier_row_key"
"""In the report's download, it stands for the cells of a row that the page could not hold."""


def own_columns(columns: Sequence[str]) -> list[str]:
    """The columns that are not the results or verdicts of a run."""
    added = earlier_results(columns)
    verdict = verdict_column(columns)
    if added and verdict and columns.index(verdict) > columns.index(added[-1]):
        added.append(verdict)
    return [name for name in columns if name not in added and loose(name) != KEY_COLUMN]


def text_cells(table: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """These columns as text, named by their places: polars takes some names for patterns."""
    cells = (table.get_column(name).alias(str(at)) for at, name in enumerate(columns))
    return pl.DataFrame([as_text(each) for each in cells])


def unguarded(text: pl.Expr) -> pl.Expr:
    """Text without the ' that keeps a spreadsheet from running it. It may be many cells joined."""
    return text.str.replace_all(r"(^|\x1f)'+([\t\r]|\s*[-+=@])", "${1}${2}")


def joined(cells: pl.DataFrame) -> pl.Series:
    """Each row of `text_cells` as one string."""
    row = pl.concat_str(pl.all().fill_null(""), separator="\x1f")
    return cells.select(unguarded(row)).to_series()


def digest(text: str) -> str:
    # The letter keeps a spreadsheet from taking it for a number.
    return "k" + blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def row_keys(table: pl.DataFrame) -> pl.Series:
    """For each row a short key, which depends on its cells alone."""
    rows = joined(text_cells(table, sorted(own_columns(table.columns))))
    return pl.Series([digest(row) for row in rows], dtype=pl.String)
