"""Two values of a row that stand in each other's columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Check, Evidence, Wording, only_at
from lotus_od.checks.support.least_squares import blocks_of
from lotus_od.tables.columns.typed import Measured, TypedTable

# Both values must be out of place, and both fit once they are exchanged.
_OUT_OF_PLACE, _FITS = 2.0, 2.5


@dataclass(frozen=True)
class Swap(Check):
    columns: tuple[str, ...]

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for block in blocks_of(
            [each for each in table.quantities.values() if each.kind == "number"]
        ):
            if len(block) > 1:
                yield cls(tuple(column.name for column in block))

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        columns = [table.measured[name] for name in self.columns]
        odd = np.array(
            [(np.abs(c.scaled) > _OUT_OF_PLACE) & (c.values != c.scale.pile) for c in columns]
        )
        rows = np.flatnonzero(odd.sum(axis=0, dtype=np.int16) > 1)
        sizes = np.where(odd[:, rows], np.abs([column.scaled[rows] for column in columns]), 0)
        rows, sizes = rows[far := sizes.max(axis=0, initial=0) > SUSPECT], sizes[:, far]
        pairs = np.sort(np.argsort(-sizes, axis=0, kind="stable")[:2], axis=0)
        values = np.take_along_axis(np.array([c.values[rows] for c in columns]), pairs, axis=0)
        after = np.zeros(pairs.shape)
        for at in np.unique(pairs):
            column, here = columns[at], pairs == at
            moved = values[::-1][here]
            after[here] = np.where(moved == column.scale.pile, 0, np.abs(column.scale.apply(moved)))
        before = np.take_along_axis(sizes, pairs, axis=0)
        fits = after.max(axis=0) < np.minimum(_FITS + before.min(axis=0) / 10, before.min(axis=0))
        for first, second in np.unique(pairs[:, fits], axis=1).T:
            here = fits & (pairs[0] == first) & (pairs[1] == second)
            features = {
                "strength": before[:, here].min(axis=0),
                "larger": before[:, here].max(axis=0),
                "after": after[:, here].max(axis=0),
            }
            yield from _evidence(columns[first], columns[second], rows[here], features)


def _evidence(
    first: Measured, second: Measured, suspects: np.ndarray, features: dict[str, np.ndarray]
) -> Iterator[Evidence]:
    def of(column: Measured, other: Measured) -> Evidence:
        def describe(rows: np.ndarray) -> Wording:
            pairs = zip(first.shown(rows), second.shown(rows), strict=True)
            reasons = [f"{first.label} {a} and {second.label} {b} look swapped" for a, b in pairs]
            return Wording(
                other.shown(rows), reasons, f"{first.label} and {second.label} look swapped"
            )

        return Evidence("swap", column.name, suspects, only_at(suspects, features), describe)

    yield of(first, second)
    yield of(second, first)
