"""The rows to fit on: the same for a file and for the same table in memory."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lotus_od.tables.columns.cells import as_text, level_keys
from lotus_od.tables.frames import Table, get_column
from lotus_od.tables.limits import chunk_rows
from lotus_od.tables.reading.source import TableSource


def fit_sample(
    table: Table | TableSource, max_rows: int, seed: int | None
) -> tuple[Table, np.ndarray]:
    """The rows to fit on, and their positions in the table."""
    positions = fit_positions(table, max_rows, seed)
    return take_rows(table, positions), positions


def fit_positions(table: Table | TableSource, max_rows: int, seed: int | None) -> np.ndarray:
    """The sorted positions of a uniform sample of `max_rows` rows.

    Where a column has one value throughout the sample, the first row with another value and the
    first without any are added, so that three non-zeros in a million rows are still scored.
    """
    rows = count_rows(table)
    if rows <= max_rows:
        return np.arange(rows)
    positions = np.sort(np.random.default_rng(seed).choice(rows, max_rows, replace=False))
    sample = take_rows(table, positions)
    watched = {
        index: keys
        for index in range(sample.shape[1])
        if (keys := _only_keys(get_column(sample, index))) is not None
    }
    start, added = 0, []
    for chunk in chunks_of(table) if watched else ():
        for index, keys in list(watched.items()):
            for row, key in _changes(get_column(chunk, index), keys):
                added.append(start + row)
                keys.add(key)
                if len(keys - {""}) > 1:
                    del watched[index]
                    break
        start += len(chunk)
        if not watched:
            break
    return np.union1d(positions, np.array(added, int))


def chunks_of(table: Table | TableSource) -> Iterator[Table]:
    if isinstance(table, TableSource):
        return table.chunks()
    size = chunk_rows(table.shape[1])
    return (table[start : start + size] for start in range(0, len(table), size))


def count_rows(table: Table | TableSource) -> int:
    return table.n_rows if isinstance(table, TableSource) else len(table)


def take_rows(table: Table | TableSource, positions: np.ndarray) -> Table:
    return table.take(positions) if isinstance(table, TableSource) else table[positions]


def _only_keys(cells: pl.Series) -> set[str] | None:
    """The levels of a column that has at most one value besides gaps; None for any other."""
    if cells.dtype.is_nested() or cells.dtype == pl.Object or cells.head(50).n_unique() > 10:
        return None
    keys = set(level_keys(cells.unique()))
    return keys if len(keys - {""}) <= 1 else None


def _changes(cells: pl.Series, keys: set[str]) -> list[tuple[int, str]]:
    """The first few rows that each bring a level not among `keys`."""
    rows = cells.ne_missing(cells.head(1)).scatter(0, True).arg_true()
    rows = rows.gather(cells.gather(rows).arg_unique())
    firsts = pl.DataFrame({"row": rows, "key": level_keys(as_text(cells.gather(rows)))})
    new = firsts.filter(~pl.col("key").is_in(list(keys)), pl.col("key").is_first_distinct())
    return new.head(3).rows()
