"""Which columns sort rows into groups, and what each group's values are like."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from lotus_od.checks.support.deviations import BULK, BULK_DEVIATIONS, spread_of
from lotus_od.tables.columns.hashing import GAP, places
from lotus_od.tables.columns.typed import Column, Levels, Measured, TypedTable

SEARCH_ROWS = 4000
"""Rules are looked for in this many rows, or pairs of rows."""
MAX_KEYS = 64
MIN_GROUP = 3
# A group's own spread counts as much as that of all groups once it has this many rows.
_PRIOR_ROWS = 8
_MIN_GAIN, _MIN_GAIN_FOR_DATES = 0.15, 1.0
_LIMIT = 500.0


def key_columns(table: TypedTable) -> list[Column]:
    """The columns whose values repeat, words first."""
    found: list[Column] = []
    for column in (*table.words.values(), *table.measured.values()):
        # Many rows cannot repeat so little at the start, which saves counting them all.
        if isinstance(column, Measured) and table.n_rows > 2 * SEARCH_ROWS:
            start = column.values[: 2 * SEARCH_ROWS]
            if (start != np.round(start)).any() and len(np.unique(start)) > SEARCH_ROWS:
                continue
        counts = column.levels.counts
        if np.count_nonzero(counts) > 1 and counts[counts >= MIN_GROUP].sum() > counts.sum() / 2:
            found.append(column)
        if len(found) == MAX_KEYS:
            break
    return found


def fellows(levels: Levels) -> tuple[np.ndarray, np.ndarray]:
    """Some pairs of rows that share a level, each row as likely as any other."""
    rows = np.flatnonzero((levels.keys != GAP)[levels.codes[: 8 * len(levels.keys) + SEARCH_ROWS]])
    rows = rows[np.argsort(levels.codes[rows], kind="stable")]
    pairs = np.flatnonzero(levels.codes[rows[1:]] == levels.codes[rows[:-1]])
    pairs = pairs[:: len(pairs) // SEARCH_ROWS + 1]
    return rows[pairs], rows[pairs + 1]


def remoteness(columns: Sequence[Measured], first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each column, the mean logarithm of the difference within these pairs of rows."""
    if not len(columns):
        return np.empty(0)
    differences = np.array([each.scaled[first] - each.scaled[second] for each in columns], "f4")
    logs = np.log(np.abs(differences).clip(max=3) + np.float32(0.05))
    known = ~np.isnan(logs)
    pairs = known.sum(axis=1)
    return np.where(pairs >= 10, np.where(known, logs, 0).sum(axis=1) / pairs.clip(1), np.nan)


_best_keys: WeakKeyDictionary[TypedTable, dict[str, list[str]]] = WeakKeyDictionary()


def best_keys(table: TypedTable) -> dict[str, list[str]]:
    """For each quantity, the columns within whose groups it varies least, best first."""
    if table not in _best_keys:
        columns, keys = list(table.quantities.values()), key_columns(table)
        rows = np.arange(min(table.n_rows, SEARCH_ROWS))
        by_chance = remoteness(columns, rows, np.roll(rows, len(rows) // 2))
        gains = np.zeros((len(keys), len(columns)))
        for key, gain in zip(keys, gains, strict=True):
            gain[:] = np.nan_to_num(by_chance - remoteness(columns, *fellows(key.levels)))
            # Equal amounts are often a coincidence, and the relations cover trends.
            gain -= 0 if not isinstance(key, Measured) else 0.15 if key.scale.step >= 1 else 1.0
            gain *= key.levels.counts[key.levels.counts >= MIN_GROUP].sum() / table.n_rows
        _best_keys[table] = {
            column.name: [
                keys[at].name
                for at in np.argsort(-gain, kind="stable")
                if gain[at] > (_MIN_GAIN_FOR_DATES if column.kind == "date" else _MIN_GAIN)
                and keys[at] is not column
            ]
            for column, gain in zip(columns, gains.T, strict=True)
        }
    return _best_keys[table]


@dataclass(frozen=True, eq=False)
class Groups:
    """The values of each group of at least three rows. Groups are known by a hash of their key.

    Each array ends in a NaN, which stands for any other group.
    """

    keys: np.ndarray
    sizes: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    ends: np.ndarray
    """Each group's low and high end, without its most extreme values."""

    @classmethod
    def fit(cls, levels: Levels, values: np.ndarray) -> Self:
        rows = np.flatnonzero(~np.isnan(values) & (levels.keys != GAP)[levels.codes])
        sizes = np.bincount(levels.codes[rows], minlength=len(levels.keys))
        kept = np.flatnonzero(sizes >= MIN_GROUP)
        kept = kept[np.argsort(levels.keys[kept])]
        group_of = np.full(len(sizes), -1)
        group_of[kept] = np.arange(len(kept))
        groups = group_of[levels.codes[rows]]
        values, groups, sizes = values[rows[groups >= 0]], groups[groups >= 0], sizes[kept]
        starts = np.cumsum(sizes) - sizes
        ordered = sorted_within(groups, values, sizes)
        centres = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
        deviations = sorted_within(groups, np.abs(values - centres[groups]), sizes)
        own = deviations[starts + (BULK * (sizes - 1)).astype(int)] / BULK_DEVIATIONS
        # A group's middle row is its centre, and says nothing of the spread.
        pooled = spread_of(np.delete(deviations, starts))
        spreads = (sizes * own + _PRIOR_ROWS * pooled) / (sizes + _PRIOR_ROWS)
        inset = np.maximum(sizes // 10, 1)
        ends = np.array([ordered[starts + inset], ordered[starts + sizes - 1 - inset]]).T
        padded = (np.append(each, np.nan) for each in (sizes, centres, spreads))
        return cls(levels.keys[kept], *padded, np.vstack([ends, [np.nan, np.nan]]))  # type: ignore[call-arg]

    def of_rows(self, levels: Levels, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each row's group."""
        return places(self.keys, levels.keys)[levels.codes[rows]]


def sorted_within(groups: np.ndarray, values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The values by group, and by size within it. One plain sort is far quicker than two keys."""
    offsets = np.repeat(np.arange(len(sizes)) * 4 * _LIMIT, sizes)
    return np.sort(groups * 4 * _LIMIT + values.clip(-_LIMIT, _LIMIT)) - offsets
