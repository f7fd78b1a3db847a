"""A value against the rest of its column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Check, Evidence, Features, Wording
from lotus_od.checks.support.deviations import BULK_DEVIATIONS, Tails, deviation_features
from lotus_od.tables.columns.typed import Measured, TypedTable

GROSS_WIDTHS = 10
"""A value this many times the typical range above it is always suspect."""
_RARE_SIGN = 0.1


@dataclass(frozen=True, eq=False)
class Range(Check):
    """Each side of the centre has a spread of its own. A pile of equal values is left out."""

    column: str
    below: float
    above: float
    tails: Tails
    pile_share: float
    negative_share: float
    whole_share: float

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for column in table.quantities.values():
            scale, known = column.scale, column.values[~np.isnan(column.values)]
            if not len(known):
                continue
            ends = scale.apply(np.array([scale.low, scale.high]))
            # Errors in a tenth of the cells may hold one end, so it cannot stray far.
            below, above = np.clip(np.abs(ends) / BULK_DEVIATIONS, 0.5, 1.5).tolist()
            shares = (known == scale.pile, known < 0, known == np.round(known))
            tails = Tails.fit(_deviations(column, below, above))
            yield cls(column.name, below, above, tails, *(float(each.mean()) for each in shares))

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        column = table.measured[self.column]
        scale, scaled = column.scale, column.scaled
        low = -SUSPECT * self.below
        if self.negative_share < _RARE_SIGN and scale.low >= 0:
            low = max(low, scale.apply(np.zeros(1))[0])
        # On a logarithmic scale even a gross value may look near.
        with np.errstate(over="ignore"):
            gross = np.array([scale.high]) + GROSS_WIDTHS * (scale.high - scale.low + scale.step)
        high = min(SUSPECT * self.above, scale.apply(gross)[0])
        suspects = np.flatnonzero((scaled > high) | (scaled < low))
        values = column.values[suspects]
        suspects = suspects[(values != scale.pile) & ((values < scale.low) | (values > scale.high))]

        def measure(rows: np.ndarray) -> Features:
            values = column.values[rows]
            spread = np.where(scaled[rows] > 0, self.above, self.below)
            centre = np.where(values == scale.pile, scaled[rows], 0)
            with np.errstate(over="ignore"):
                outside = np.maximum(values - scale.high, scale.low - values)
                widths = outside / (scale.high - scale.low + scale.step)
            return deviation_features(column, rows, centre, spread, self.tails) | {
                "widths_outside": widths,
                "same_sign": np.where(values < 0, self.negative_share, 1 - self.negative_share),
                "as_whole": np.where(
                    values == np.round(values), self.whole_share, 1 - self.whole_share
                ),
                "is_zero": values == 0,
                "pile_share": self.pile_share,
                "bent": bool(scale.knee),
                "coarseness": scale.resolution(np.zeros(1))[0],
            }

        def describe(rows: np.ndarray) -> Wording:
            cells, ranges = column.against(rows, np.array(scale.low), np.array(scale.high))
            if scale.pile < scale.low or scale.pile > scale.high:
                ranges = [f"{column.show(scale.pile)}, or {each}" for each in ranges]
            reasons = [
                f"{column.label} {cell} (typical {usual})"
                for cell, usual in zip(cells, ranges, strict=True)
            ]
            sides = np.where(
                scaled[rows] > 0,
                *(("after", "before") if column.kind == "date" else ("above", "below")),
            )
            return Wording(
                ranges, reasons, [f"{column.label} is far {side} its usual range" for side in sides]
            )

        yield Evidence("range", self.column, suspects, measure, describe)


def _deviations(column: Measured, below: float, above: float) -> np.ndarray:
    scaled = column.scaled[column.values != column.scale.pile]
    return scaled / np.where(scaled > 0, above, below)
