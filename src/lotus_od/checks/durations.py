"""The time between two dates of a row, against that in the other rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Check, Evidence, Features, Wording
from lotus_od.checks.support.deviations import Tails, spread_of
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.scale import Scale
from lotus_od.tables.columns.typed import Measured, TypedTable

_MAX_DATES = 12


@dataclass(frozen=True, eq=False)
class Duration(Check):
    start: str
    stop: str
    scale: Scale
    tails: Tails

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        dates = [each for each in table.quantities.values() if each.kind == "date"]
        for start, stop in combinations(dates[:_MAX_DATES], 2):
            lengths = stop.values - start.values
            if np.count_nonzero(~np.isnan(lengths)) < 10:
                continue
            if np.count_nonzero(lengths < 0) > np.count_nonzero(lengths > 0):
                start, stop, lengths = stop, start, -lengths
            # Dates that have nothing to do with each other differ by more than either varies.
            if spread_of(lengths - np.nanmedian(lengths)) < max(
                start.scale.spread, stop.scale.spread
            ):
                scale = Scale.fit(lengths)
                yield cls(start.name, stop.name, scale, Tails.fit(_deviations(scale, lengths)))

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        start, stop = table.measured[self.start], table.measured[self.stop]
        lengths = stop.unshifted - start.unshifted
        deviations = _deviations(self.scale, lengths)
        outside = (lengths < self.scale.low) | (lengths > self.scale.high)
        # Where nearly all durations are equal, any other is suspect.
        far = (np.abs(deviations) > SUSPECT) | (self.scale.low == self.scale.high)
        suspects = np.flatnonzero(outside & far & (lengths != self.scale.pile))
        usual = wording.span(wording.duration(self.scale.low), wording.duration(self.scale.high))

        def describe(rows: np.ndarray) -> Wording:
            reasons = [
                f"{stop.label} is {wording.duration(abs(length))} "
                f"{'after' if length >= 0 else 'before'} {start.label} (typical {usual} after)"
                for length in lengths[rows].tolist()
            ]
            cause = f"the time from {start.label} to {stop.label} is unusual"
            return Wording(f"{usual} apart", reasons, cause)

        def evidence(column: Measured, other: Measured) -> Evidence:
            def measure(rows: np.ndarray) -> Features:
                return self.tails.features(deviations[rows]) | {
                    "is_stop": column is stop,
                    "is_fixed": self.scale.low == self.scale.high,
                    "odder_than_other": np.abs(column.scaled[rows]) - np.abs(other.scaled[rows]),
                    "in_spreads": np.abs(lengths[rows] - self.scale.high) / column.scale.spread,
                }

            return Evidence("duration", column.name, suspects, measure, describe, (other.name,))

        yield evidence(stop, start)
        yield evidence(start, stop)


def _deviations(scale: Scale, lengths: np.ndarray) -> np.ndarray:
    return np.where(lengths == scale.pile, 0, scale.apply(lengths))
