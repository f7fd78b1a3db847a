"""A column that is never above another: a start and a stop, a low and a high."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks.evidence import Check, Evidence, Features, Wording, strength_of
from lotus_od.checks.support.groups import SEARCH_ROWS
from lotus_od.checks.support.least_squares import blocks_of
from lotus_od.tables.columns.identifiers import name_words
from lotus_od.tables.columns.typed import Measured, TypedTable

_MOST_BROKEN = 0.15
_PER_COLUMN = 2
_OPPOSITES = [
    ("min", "max"),
    ("low", "high"),
    ("start", "stop"),
    ("start", "end"),
    ("begin", "end"),
]
_OPPOSITES += [("from", "to"), ("first", "last"), ("net", "gross"), ("least", "most")]


@dataclass(frozen=True, eq=False)
class Order(Check):
    """`by_chance` is how often values from different rows would break it."""

    first: str
    second: str
    broken_share: float
    by_chance: float
    tied_share: float
    gaps: np.ndarray
    """Percentiles of the second less the first, halved, where that is above zero."""

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for kind in ("date", "number"):
            for block in blocks_of(
                [each for each in table.quantities.values() if each.kind == kind]
            ):
                for low, high, by_chance in _ordered_pairs(block):
                    gaps = high.values / 2 - low.values / 2
                    gaps = gaps[~np.isnan(gaps)]
                    broken = max(int(np.count_nonzero(gaps < 0)), 1) / len(gaps)
                    usual = np.sort(gaps[gaps > 0])
                    usual = usual[np.arange(100) * len(usual) // 100]
                    yield cls(
                        low.name, high.name, broken, by_chance, float(np.mean(gaps == 0)), usual
                    )

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        first, second = table.measured[self.first], table.measured[self.second]
        suspects = np.flatnonzero(second.unshifted < first.unshifted)
        for column, other in ((second, first), (first, second)) if len(suspects) else ():
            yield self._evidence(column, other, suspects)

    def _evidence(self, column: Measured, other: Measured, suspects: np.ndarray) -> Evidence:
        is_second = column.name == self.second
        first, second = (other, column) if is_second else (column, other)

        def measure(rows: np.ndarray) -> Features:
            shortfall = first.unshifted[rows] / 2 - second.unshifted[rows] / 2
            return {
                "strength": np.where(shortfall > 0, strength_of(self.broken_share), np.nan),
                "by_chance": self.by_chance,
                "rarer_than_chance": self.by_chance / self.broken_share,
                "tied_share": self.tied_share,
                "shortfall": shortfall / self.gaps[50],
                # An order that only tends to hold is broken about as often as it narrowly holds.
                "mirrored": np.searchsorted(self.gaps, shortfall) / 100 / self.broken_share,
                "named_so": _named_as_a_pair(self.first, self.second),
                "is_second": is_second,
            }

        def describe(rows: np.ndarray) -> Wording:
            words = ("before", "after") if column.kind == "date" else ("below", "above")
            rule = f"{second.label} is {words[0]} {first.label}"
            pairs = zip(second.shown(rows), first.shown(rows), strict=True)
            expected = [f"not {words[not is_second]} {cell}" for cell in other.shown(rows)]
            return Wording(expected, [f"{rule} ({b} against {a})" for b, a in pairs], rule)

        variant = "dates" if column.kind == "date" else ""
        return Evidence("order", column.name, suspects, measure, describe, (other.name,), variant)


def _named_as_a_pair(first: str, second: str) -> bool:
    words = set(name_words(first)), set(name_words(second))
    return any(low in first.lower() and high in second.lower() for low, high in _OPPOSITES) or bool(
        words[0] & words[1]
    )


def _ordered_pairs(block: list[Measured]) -> Iterator[tuple[Measured, Measured, float]]:
    values = np.array([column.values[: SEARCH_ROWS // 2] for column in block])
    shifted = np.roll(values, values.shape[1] // 2, axis=1)
    for low, line in zip(block, values, strict=True):
        broken, kept = (line > values).sum(axis=1), (line < values).sum(axis=1)
        by_chance = (line > shifted).sum(axis=1)
        holds = (broken <= _MOST_BROKEN * kept) & (by_chance >= 10) & (by_chance > 2.5 * broken)
        surprise = np.where(holds & (kept >= 10), by_chance / (broken + 1), 0)
        for at in np.argsort(-surprise, kind="stable")[:_PER_COLUMN]:
            if surprise[at]:
                yield low, block[at], float(by_chance[at] / values.shape[1])
