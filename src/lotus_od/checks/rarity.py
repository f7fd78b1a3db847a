"""A value that hardly occurs, in a column whose values repeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Check, Evidence, Features, Wording, strength_of
from lotus_od.checks.support.groups import SEARCH_ROWS
from lotus_od.tables.columns.hashing import GAP, places
from lotus_od.tables.columns.typed import Measured, TypedTable

_MAX_STATES = 200
_NEVER_SEEN = 0.1


@dataclass(frozen=True, eq=False)
class Rarity(Check):
    """The levels that were seen more than once, by their keys; `singles` were seen once.

    `n_rows` counts the rows with a value, since every value of a mostly empty column is rare.
    """

    column: str
    keys: np.ndarray
    counts: np.ndarray
    singles: int
    n_rows: int
    usual: tuple[str, ...]

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for column in table.columns.values():
            if (
                isinstance(column, Measured)
                and len(np.unique(column.values[:SEARCH_ROWS])) > _MAX_STATES
            ):
                continue
            levels = column.levels
            if levels.repeated_share < 0.7 and levels.counts.any():
                continue
            kept = np.flatnonzero(levels.counts > 1)
            kept = kept[np.argsort(levels.keys[kept])]
            common = kept[np.argsort(-levels.counts[kept], kind="stable")[:3]]
            named = not column.is_private and levels.counts[common].sum() > levels.counts.sum() / 2
            usual = tuple(column.shown(levels.first[common])) if named else ()
            singles = np.count_nonzero(levels.counts == 1)
            yield cls(
                column.name,
                levels.keys[kept],
                levels.counts[kept],
                int(singles),
                int(levels.counts.sum()) or table.n_rows,
                usual,
            )

    @cached_property
    def _by_level(self) -> dict[str, np.ndarray]:
        """Features of each level, and last of one that is new or was seen once."""
        counts = np.append(self.counts, 1 if self.singles else _NEVER_SEEN)
        ordered = np.sort(counts)
        # Good and Turing: the rows in levels no commoner than this one give the chance of its like.
        as_rare = np.cumsum(ordered)[np.searchsorted(ordered, counts, "right") - 1]
        as_rare += max(self.singles - 1, 0)
        above = np.append(ordered, self.n_rows)[np.searchsorted(ordered, 2 * counts + 1)]
        return {
            "strength": strength_of(as_rare / self.n_rows),
            "count": counts,
            "share": counts / self.n_rows,
            "next_level": above / counts,
        }

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        if self.column not in table.columns:
            return
        column, by_level = table.columns[self.column], self._by_level
        levels = column.levels
        known = places(self.keys, levels.keys)
        # A word is suspect even where a fifth of the words are as rare.
        least = SUSPECT if isinstance(column, Measured) else strength_of(0.2)
        rare = (by_level["strength"] > least) & (
            (by_level["share"] < 0.01) | (by_level["count"] < 3)
        )
        suspects = np.flatnonzero((rare[known] & (levels.keys != GAP))[levels.codes])

        def measure(rows: np.ndarray) -> Features:
            codes = levels.codes[rows]
            features = {name: values[known[codes]] for name, values in by_level.items()}
            return features | {
                "strength": np.where(levels.keys[codes] == GAP, np.nan, features["strength"]),
                "levels": len(self.keys),
                "singles": max(self.singles, 1),
            }

        def describe(rows: np.ndarray) -> Wording:
            usual, quote = ", ".join(self.usual), '"' * (not isinstance(column, Measured))
            counts = by_level["count"][known[levels.codes[rows]]]
            seen = [f"is in {n:,.0f} of" if n > 1 else "is in no other of" for n in counts.tolist()]
            reasons = [
                f"{column.label} {quote}{cell}{quote} {often} {self.n_rows:,} rows"
                + f" (typical {usual})" * (bool(usual) and cell not in self.usual)
                for cell, often in zip(column.shown(rows), seen, strict=True)
            ]
            return Wording(usual, reasons, f"{column.label} has a rare value")

        yield Evidence("rare", self.column, suspects, measure, describe)
