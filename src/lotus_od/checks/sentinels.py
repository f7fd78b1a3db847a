"""A stand-in for "no value", such as 9999, -999, 0 or 1900-01-01, however common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks.evidence import Check, Evidence, Wording, only_at
from lotus_od.tables.columns.scale import Scale
from lotus_od.tables.columns.typed import Measured, TypedTable

_NINES = [10.0**digits - less for digits in range(1, 11) for less in (1, 2)]
_NINES += [
    99.9,
    99.99,
    999.9,
    999.99,
    9999.9,
    9999.99,
    99999.9,
    888,
    8888,
    777,
    7777,
    32767,
    65535,
    2**31 - 1,
]
_DAYS = ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01"]
_DAYS += ["1970-01-01", "2099-12-31", "2999-12-31", "9999-01-01", "9999-09-09", "9999-12-31"]
_CODES = {
    "number": np.unique([0, -1, -32768, *_NINES, *np.negative(_NINES)]),
    "date": np.array(_DAYS, "datetime64[s]").astype(float),
}
# A code that stands this many spreads from all other values is hidden from the other checks.
_HIDDEN_FROM = 4.0
_SPREADS_PER_SHARE = 70


@dataclass(frozen=True)
class Sentinel(Check):
    """`gap` is the distance to the nearest real values, and `distance` to their centre, both in
    spreads of the real values."""

    column: str
    value: float
    count: int
    share: float
    gap: float
    distance: float
    states: int
    low: float
    high: float

    @property
    def hides(self) -> bool:
        return self.gap > _HIDDEN_FROM and self.count > 1 and self.states > 2

    @property
    def _is_ordinary(self) -> bool:
        """Zero is a real value in many columns, and the commoner it is, the likelier that is."""
        is_next_state = self.gap < (2 if self.states < 3 else 0.5)
        return is_next_state or (
            abs(self.value) <= 1 and self.distance < _SPREADS_PER_SHARE * self.share
        )

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for column in table.quantities.values():
            yield from (each for each in cls._fit(column) if not each._is_ordinary)

    @classmethod
    def _fit(cls, column: Measured) -> Iterator[Self]:
        ordered, codes = np.sort(column.read[np.isfinite(column.read)]), _CODES[column.kind]
        starts, stops = (np.searchsorted(ordered, codes, side) for side in ("left", "right"))
        is_code = np.zeros(len(ordered), bool)
        for start, stop in zip(starts, stops, strict=True):
            is_code[start:stop] = True
        real = ordered[~is_code]
        if len(real) < 10 or not is_code.any():
            return
        # Other errors may lie beyond a sentinel, so the very ends do not count.
        start, end = real[[len(real) // 100, -1 - len(real) // 100]]
        outside = (codes < start) | (codes > end)
        inside = ordered[(ordered >= start) & (ordered <= end)]
        scale, states = Scale.fit(inside, may_bend=False), np.count_nonzero(np.diff(inside)) + 1
        for value, count in zip(codes[outside], (stops - starts)[outside], strict=True):
            if count:
                with np.errstate(over="ignore"):
                    gap = max(start - value, value - end) / max(
                        scale.spread, scale.step, (end - start) / 8
                    )
                distance = abs(scale.apply(np.array([value]))[0])
                figures = float(gap), float(distance), int(states), scale.low, scale.high
                yield cls(
                    column.name, float(value), int(count), float(count / len(ordered)), *figures
                )

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        column = table.measured[self.column]
        suspects = np.flatnonzero(column.read == self.value)
        if not len(suspects):
            return
        features = {
            "strength": self.distance,
            "gap": self.gap,
            "count": self.count,
            "share": self.share,
            "states": self.states,
            "size": abs(self.value),
            "is_negative": self.value < 0,
        }

        def describe(rows: np.ndarray) -> Wording:
            [cell], usual = column.shown(rows[:1]), column.span(self.low, self.high)
            reason = f"{column.label} {cell} looks like a code for no value (typical {usual})"
            return Wording(usual, reason, f"{column.label} is {cell.replace(',', '')}")

        yield Evidence("sentinel", self.column, suspects, only_at(suspects, features), describe)
