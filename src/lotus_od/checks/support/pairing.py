"""Finding the columns that settle another, or rule out some of its values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lotus_od.checks.support.groups import MAX_KEYS, SEARCH_ROWS, fellows, key_columns
from lotus_od.tables.columns.hashing import GAP, number_keys
from lotus_od.tables.columns.typed import Column, Levels, Measured, TypedTable

_FEW_LEVELS, _BINS, _BIN_ROWS = 40, 24, 25
_SETTLING_KEYS, _EXCLUDING_KEYS = 3, 2


@dataclass(frozen=True, eq=False)
class Key:
    """A column's levels or, given `edges`, the bands that its values fall in."""

    column: str
    edges: np.ndarray

    def levels(self, table: TypedTable) -> Levels:
        if not len(self.edges):
            return table.columns[self.column].levels
        values = table.measured[self.column].values
        bands = np.searchsorted(self.edges, values, "right")
        bands[np.isnan(values)] = len(self.edges) + 1
        keys = np.append(number_keys(np.arange(len(self.edges) + 1.0)), GAP)
        return Levels(bands, keys, np.empty(0, int))


def settling_keys(table: TypedTable) -> Iterator[tuple[Column, Key]]:
    """Columns whose values repeat, each with the few keys that say most about it."""
    discrete = key_columns(table)
    if not discrete:
        return
    keys = [Key(column.name, np.empty(0)) for column in discrete]
    names = {column.name for column in discrete if len(column.levels.keys) <= _FEW_LEVELS}
    keys += [key for c in table.quantities.values() if c.name not in names for key in _banded(c)][
        :MAX_KEYS
    ]
    levels = [key.levels(table) for key in keys]
    codes = np.array(
        [
            np.where(c.levels.keys == GAP, -1, np.arange(len(c.levels.keys)))[c.levels.codes]
            for c in discrete
        ],
        np.int32,
    )
    agreement = np.array([_agreement(codes, *fellows(each)) for each in levels])
    for column, agree in zip(discrete, agreement.T, strict=True):
        counts = column.levels.counts
        by_chance = counts @ (counts - 1) / max(counts.sum() * (counts.sum() - 1), 1)
        # Cohen's kappa: how much more often than by chance the rows of a group agree.
        kappa = (agree - by_chance) / max(1 - by_chance, 1e-9)
        kappa[[key.column == column.name for key in keys]] = 0
        is_amount = isinstance(column, Measured) and len(counts) > _FEW_LEVELS
        settling = [
            at
            for at in np.argsort(-kappa, kind="stable")[:_SETTLING_KEYS]
            if kappa[at] > (0.7 if is_amount else 0.25)
            and (agree[at] > 0.6 or not len(keys[at].edges))
        ]
        missing = np.array(
            [
                0
                if at in settling or key.column == column.name
                else _most_missing(levels[at], column.levels)
                for at, key in enumerate(keys[: len(discrete)])
            ]
        )
        excluding = [
            at for at in np.argsort(-missing, kind="stable")[:_EXCLUDING_KEYS] if missing[at]
        ]
        for at in settling + excluding:
            yield column, keys[at]


def _banded(column: Measured) -> Iterator[Key]:
    known = np.sort(column.values[:SEARCH_ROWS])
    known = known[~np.isnan(known)]
    if (count := min(_BINS, len(known) // _BIN_ROWS)) > 1:
        yield Key(column.name, np.unique(known[np.arange(1, count) * len(known) // count]))


def _agreement(codes: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each column, the share of these pairs of rows that have one value, less for few pairs."""
    a, b = codes.take(first, axis=1), codes.take(second, axis=1)
    known = (a >= 0) & (b >= 0)
    pairs = np.count_nonzero(known, axis=1)
    return np.count_nonzero(known & (a == b), axis=1) / (pairs + 2)


def _most_missing(by: Levels, levels: Levels) -> float:
    """The most rows by which a pair that hardly occurs falls short of chance; 0 if they are few."""
    height, width = len(by.keys), len(levels.keys)
    if max(height, width) > _FEW_LEVELS:
        return 0.0
    pairs = by.codes[: 2 * SEARCH_ROWS] * width + levels.codes[: 2 * SEARCH_ROWS]
    seen = np.bincount(pairs, minlength=height * width).reshape(height, width)
    seen *= np.outer(by.keys != GAP, levels.keys != GAP)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
    return float(np.max(expected / (seen + 1), where=expected >= 8 * (seen + 1), initial=0))
