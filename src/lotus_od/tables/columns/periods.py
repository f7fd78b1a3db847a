"""Columns that move on with time: dates, parts of the calendar and running numbers.

A value of a later period lies outside the fitted range, and is not odd for that.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.identifiers import name_words
from lotus_od.tables.columns.kinds import Coder
from lotus_od.tables.columns.measures import Number
from lotus_od.tables.columns.timeline import Date

_CYCLES = {"quarter": 4, "month": 12, "week": 53, "day": 31}
_YEARS = ("year", "yr")
_CALENDAR = {*_CYCLES, *_YEARS, "season", "weekday", "period"}
_YEARS_AHEAD, _SPANS_AHEAD = 5, 12
_MIN_VALUES, _PROBED_ROWS = 10, 500
_MARGIN, _GAP = 0.1, 0.25  # As shares of the usual range.
_IN_STEP = 0.98  # The rank correlation of a running number with time.
Range = tuple[float, ...]


@dataclass(frozen=True)
class Period:
    """Values outside the `known` range but inside the `window` are of another period. The detectors
    see them at the nearer end of the `usual` range."""

    usual: Range
    known: Range
    window: Range = (0.0, 0.0)
    cycle: int = 0
    """For a month or the like, its highest value."""
    is_year: bool = False

    @classmethod
    def of(cls, values: np.ndarray, cycle: int = 0, is_year: bool = False) -> Self:
        """The known range goes on from the usual one up to the first wide gap."""
        ordered = np.sort(values[np.isfinite(values)])
        first, last = len(ordered) // 50, len(ordered) - 1 - len(ordered) // 50
        usual = float(ordered[first]), float(ordered[last])
        span = usual[1] - usual[0]
        gaps = np.flatnonzero(np.diff(ordered) > _GAP * span)
        low = ordered[gaps[gaps < first].max(initial=-1) + 1]
        high = ordered[gaps[gaps >= last].min(initial=len(ordered) - 1)]
        return cls(usual, (float(low), float(high)), cycle=cycle, is_year=is_year)

    @property
    def span(self) -> float:
        return self.usual[1] - self.usual[0]

    def reach(self, is_date: bool) -> float:
        """The highest value that a later period can be expected to have."""
        if self.cycle:
            return self.cycle
        if self.is_year or is_date:
            return self.known[1] + max(_YEARS_AHEAD * (366 * DAY if is_date else 1), self.span / 2)
        return self.known[1] + _SPANS_AHEAD * self.span

    def opened(self, is_date: bool) -> Self:
        """For rows that are judged on their own."""
        return replace(self, window=(1 if self.cycle else self.known[1], self.reach(is_date)))

    def fitted_to(self, values: np.ndarray) -> Self:
        """For a table with these values, which show what its own period is."""
        if self.cycle or np.isfinite(values).sum() < _MIN_VALUES:
            return self
        own = self.of(values)  # They may be a sample, so there is a margin.
        margin = _MARGIN * own.span
        return replace(self, window=(own.known[0] - margin, own.known[1] + margin))

    def is_possible(self, values: np.ndarray) -> np.ndarray:
        return (values >= 1) & (values <= self.cycle) | (not self.cycle)

    def is_beyond(self, values: np.ndarray) -> np.ndarray:
        return (values < self.known[0]) | (values > self.known[1])

    def is_other(self, values: np.ndarray) -> np.ndarray:
        return self.is_beyond(values) & (values >= self.window[0]) & (values <= self.window[1])


def is_named_for_calendar(name: str) -> bool:
    words = name_words(name)
    return any(word in _CALENDAR for word in words[:1] + words[-1:])


def find_periods(
    coders: Mapping[str, Coder], values: Mapping[str, np.ndarray]
) -> dict[str, Period]:
    """`values` are the measured columns, in the order of their rows."""
    dates = [name for name, c in coders.items() if isinstance(c, Date) and not c.times_only]
    periods = {name: Period.of(values[name]) for name in dates}
    numbers = [name for name, coder in coders.items() if isinstance(coder, Number)]
    for name in numbers:
        coder, word = coders[name], " ".join(name_words(name)[-1:])
        assert isinstance(coder, Number)
        if word in (*_YEARS, "date") and 1800 <= coder.median <= 2100:
            periods[name] = Period.of(values[name], is_year=True)
        elif name.lower() in _CYCLES and 1 <= coder.low <= coder.high <= _CYCLES[name.lower()]:
            periods[name] = Period.of(values[name], _CYCLES[name.lower()])
    clocks = [name for name, period in periods.items() if not period.cycle]
    others = [name for name in numbers if name not in periods]
    if others and len(values[others[0]]) >= 2 * _MIN_VALUES:
        running = _are_running([values[name] for name in others], [values[name] for name in clocks])
        periods |= {name: Period.of(values[name]) for name in np.array(others, object)[running]}
    return periods


def _are_running(numbers: list[np.ndarray], clocks: list[np.ndarray]) -> np.ndarray:
    """Whether each rises with a date or a year, or evenly down the rows, unlike a sorted amount."""
    step = len(numbers[0]) // _PROBED_ROWS + 1
    lines = np.array([each[::step] for each in (*numbers, *clocks)])
    with np.errstate(all="ignore"):
        in_rows = _unit(lines[: len(numbers)]) @ _unit(np.arange(lines.shape[1])[None])[0]
        # Gaps sort last, and ties by chance, so neither makes a column seem to run.
        shuffled = lines[:, np.random.default_rng(0).permutation(lines.shape[1])]
        ranks = _unit(shuffled.argsort(axis=1).argsort(axis=1))
    in_time = (ranks[: len(numbers)] @ ranks[len(numbers) :].T).max(axis=1, initial=0)
    return (in_time > _IN_STEP) | (in_rows > 0.995)


def _unit(lines: np.ndarray) -> np.ndarray:
    centred = lines - lines.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)
