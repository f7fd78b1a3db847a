"""Features of a column of dates."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from lotus_od.tables.columns import wording
from lotus_od.tables.columns.dates import DAY, parse_dates
from lotus_od.tables.columns.measures import Measure

_MIN_DATES_TO_MOVE = 10


@dataclass(frozen=True)
class Date(Measure):
    """Days since 1970; then the hour and the weekend, where few rows fall in some of them."""

    order: str | None = None
    day_starts: int | None = None
    """The quietest hour. Counting from it keeps a night shift in one piece."""
    weekends: bool = False
    usual: tuple[float, ...] = (0.0, 0.0)
    """The range of all but the 2% of dates at either end."""
    shift: float = 0.0
    """Seconds taken off the time line, for a table of another period than the fitted one."""

    stray = "not a real date"

    def read(self, cells: pl.Series) -> np.ndarray:
        return parse_dates(cells, self.order).to_numpy()

    @property
    def times_only(self) -> bool:
        return self.low >= 0 and self.high < DAY

    def fit(self, cells: pl.Series, values: np.ndarray) -> Self:
        fitted = super().fit(cells, values)
        seconds = values[np.isfinite(values)]
        fitted = replace(fitted, usual=tuple(np.quantile(seconds, [0.02, 0.98]).tolist()))
        if len(seconds) < 50 or fitted.high - fitted.low < 7 * DAY:
            return fitted
        by_hour = np.bincount((seconds // 3600 % 24).astype(int), minlength=24) / len(seconds)
        around = sum(np.roll(by_hour, shift) for shift in range(-2, 3))
        quiet = np.flatnonzero(around == np.min(around))
        has_quiet_hours = np.min(around) < 5 / 24 / 4 and by_hour.max() < 0.9
        return replace(
            fitted,
            day_starts=int(quiet[len(quiet) // 2]) if has_quiet_hours else None,
            weekends=bool(0 < _is_weekend(seconds).mean() < 0.05),
        )

    def gap_to(self, cells: pl.Series) -> float:
        """How far these dates have moved as a whole: 0 unless most are outside the usual range."""
        seconds = self.read(cells)
        seconds = seconds[np.isfinite(seconds)]
        if len(seconds) < _MIN_DATES_TO_MOVE or self.times_only:
            return 0.0
        beyond = np.mean((seconds < self.usual[0]) | (seconds > self.usual[1])) > 0.5
        return float(np.median(seconds) - self.median) if beyond else 0.0

    def moved(self, seconds: float) -> Self:
        fields = {
            name: getattr(self, name) + seconds for name in ("median", "low", "high", "shift")
        }
        return replace(self, **fields, usual=tuple(end + seconds for end in self.usual))

    def _expand(self, values: np.ndarray) -> list[np.ndarray]:
        features = [(values - self.shift) / DAY]
        if self.day_starts is not None:
            features.append((values / 3600 - self.day_starts) % 24)
        return features + ([_is_weekend(values)] if self.weekends else [])

    def show(self, value: float, detail: float = 0.0) -> str:
        if self.times_only:
            return wording.clock(value)
        return wording.moment(value, any(each % DAY for each in (self.low, self.median, self.high)))

    def _phrase(self, value: float, low: list[float], high: list[float]) -> tuple[str, str]:
        ends = low[0] * DAY + self.shift, high[0] * DAY + self.shift
        if self.times_only:
            return wording.clock(value), wording.span(*map(wording.clock, ends))
        hourly = self.high - self.low < 7 * DAY and (self.low % DAY > 0 or self.high % DAY > 0)
        typical = wording.span(*(wording.moment(end, hourly) for end in ends))
        if self.day_starts is not None:
            times = (wording.clock((end[1] + self.day_starts) * 3600) for end in (low, high))
            typical += f", {wording.span(*times)}"
        odd_day = self.weekends and bool(_is_weekend(value))
        with_time = hourly or self.day_starts is not None
        return wording.moment(value, with_time, odd_day), typical + ", Mon-Fri" * odd_day


def _is_weekend(seconds: np.ndarray | float) -> np.ndarray:
    return np.asarray((seconds // DAY + 3) % 7 >= 5)  # Day 0 was a Thursday.
