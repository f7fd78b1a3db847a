"""The marked rows of a verdicts file."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lotus_od.errors import LotusError
from lotus_od.review.rows import KEY_COLUMN, own_columns, text_cells, unguarded
from lotus_od.tables import VERDICT_COLUMN, ReadOptions, TableSource
from lotus_od.tables.columns.cells import TRUTH, as_text, level_keys
from lotus_od.tables.columns.wording import short
from lotus_od.tables.names import earlier_results, last_named, match_columns, verdict_column

_MEANINGS = TRUTH | {"outlier": 1, "1": 1, "normal": 0, "0": 0}
_CONTEXT_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Marked:
    """Rows with a verdict, in the order of their file."""

    numbers: np.ndarray
    """Their row numbers, from 1."""
    is_outlier: np.ndarray
    keys: pl.Series
    """Null unless the report gave a key in place of the row's cells."""
    columns: list[str]
    """The table's columns that the verdicts file has too."""
    cells: pl.DataFrame
    """Those columns, as `text_cells`."""
    context: pl.DataFrame
    """The same for the file's first rows, marked or not, which show how it spells values."""


def read_marked(verdicts: TableSource, table: TableSource) -> Marked:
    if not verdict_column(verdicts.columns):
        # A header such as `0,1,2,verdict` passes for a row of data.
        verdicts = verdicts.reopened(ReadOptions(header_row=1))
    name, verdict = verdicts.path.name, verdict_column(verdicts.columns)
    if not verdict:
        raise LotusError(
            f"{name} has no column called {VERDICT_COLUMN!r}. Add one that says outlier or "
            "normal, or download the verdicts from the report."
        )
    if _is_the_tables_own(verdicts, table, verdict):
        raise LotusError(
            f"The {verdict!r} column of {name} is that of {table.path.name}. "
            "Add a second column of that name, and write your verdicts there."
        )
    key, shared = last_named(verdicts.columns, KEY_COLUMN), _shared_columns(verdicts, table)
    if not (shared or key):
        raise LotusError(f"{name} has none of the columns of {table.path.name}.")

    numbers, meanings, parts, start = [], [], [], 1
    for chunk in verdicts.chunks():
        if start == 1:
            context = text_cells(chunk.head(_CONTEXT_ROWS), list(shared.values()))
        words = level_keys(chunk.get_column(verdict))
        rows = np.flatnonzero(words != "")
        meaning = words.gather(rows).replace_strict(_MEANINGS, default=-1).to_numpy()
        if len(unknown := rows[meaning < 0]):
            word = short(as_text(chunk.get_column(verdict))[int(unknown[0])])
            raise LotusError(
                f"Row {start + unknown[0]:,} of {name} has the verdict {word!r}. "
                "Write outlier or normal, or leave the cell empty."
            )
        numbers.append(start + rows)
        meanings.append(meaning == 1)
        parts.append(chunk[rows])
        start += len(chunk)
    marked = pl.concat(parts)
    no_keys = pl.repeat(None, len(marked), dtype=pl.String, eager=True)
    return Marked(
        numbers=np.concatenate(numbers),
        is_outlier=np.concatenate(meanings),
        keys=level_keys(marked.get_column(key)).replace("", None) if key else no_keys,
        columns=list(shared),
        cells=text_cells(marked, list(shared.values())),
        context=context,
    )


def _is_the_tables_own(verdicts: TableSource, table: TableSource, name: str) -> bool:
    if name not in table.columns or earlier_results(table.columns) or verdicts.is_at(table.path):
        return False
    theirs, ours = (
        level_keys(pl.concat([chunk.get_column(name) for chunk in file.chunks()]))
        for file in (verdicts, table)
    )
    return theirs.equals(ours) and not set(ours.unique()) & {"", "outlier", "normal"}


def _shared_columns(verdicts: TableSource, table: TableSource) -> dict[str, str]:
    """For each column of the table that the verdicts file has, its name there."""

    def by_plain_name(file: TableSource, verdict: str | None = None) -> dict[str, str]:
        names = [name for name in own_columns(file.columns) if name != verdict]
        plain = pl.select(unguarded(pl.lit(pl.Series(names, dtype=pl.String)))).to_series()
        return dict(zip(plain, names, strict=True))

    ours, theirs = by_plain_name(table), by_plain_name(verdicts, verdict_column(verdicts.columns))
    matches = match_columns(list(ours), list(theirs))
    return {name: theirs[matches[plain]] for plain, name in ours.items() if plain in matches}
