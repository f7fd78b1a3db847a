"""The geometry of the report's histogram of scores, in fractions of its width and height."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

_BINS = 48
_TICKS = 6
_SCALE_ROWS = 20_000
_HUGE = np.finfo(float).max


@dataclass(frozen=True)
class Bar:
    left: float
    height: float
    count: int
    flagged: bool


@dataclass(frozen=True)
class Histogram:
    bars: list[Bar]
    bar_width: float
    threshold: float
    ticks: list[tuple[float, str]]
    levels: list[tuple[float, int]]
    """Heights at which a bar holds 1, 10, 100, ... rows."""


@dataclass(frozen=True)
class Axis:
    """Linear around the median and logarithmic far from it, so that no value dwarfs the rest.

    It works on halves, whose differences cannot overflow.
    """

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> "Axis":
        ordered = np.sort(values, axis=0) / 2
        last = len(ordered) - 1
        spread = ordered[last - last // 10] - ordered[last // 10]
        # Where nearly all values are equal, the few others set the scale.
        spread = np.where(spread > 0, spread, (ordered[-1] - ordered[0]) / 4)
        return cls(ordered[last // 2], np.where(spread > 0, spread, 1))

    def place(self, values: np.ndarray | float) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.arcsinh(((values / 2 - self.centre) / self.spread).clip(-_HUGE, _HUGE))

    def value(self, places: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return (2 * (np.sinh(places) * self.spread + self.centre)).clip(-_HUGE, _HUGE)


def histogram(scores: np.ndarray, threshold: float) -> Histogram:
    """Bars of logarithmic height, one of whose edges is the threshold."""
    axis = Axis.fit(scores[:: len(scores) // _SCALE_ROWS + 1])
    places, cut = axis.place(scores), float(axis.place(threshold))
    step = (max(places.max(), cut) - min(places.min(), cut)) / _BINS or 1.0
    bins = np.ceil((places - cut) / step).astype(np.int32)
    bins = np.where(scores > threshold, bins.clip(min=1), bins.clip(max=0))
    first, last = min(int(bins.min()), 0) - 1, max(int(bins.max()), 0) + 1
    counts = np.bincount(bins - first)
    span, top = last - first + 1, np.log(2 * counts.max())
    bars = [
        Bar(at / span, np.log(2 * counts[at]) / top, int(counts[at]), bool(at + first > 0))
        for at in np.flatnonzero(counts)
    ]
    start = cut + (first - 1) * step
    marks = _round_values(axis.value(start + np.linspace(0.04, 0.96, _TICKS) * span * step))
    ticks = [(float(axis.place(mark) - start) / (span * step), f"{mark:.6g}") for mark in marks]
    powers = [10**power for power in range(len(str(counts.max())))]
    levels = [(np.log(2 * power) / top, power) for power in powers[:: 1 + len(powers) // 6]]
    return Histogram(bars, 1 / span, (1 - first) / span, _apart(ticks), levels)


def _round_values(values: np.ndarray) -> list[float]:
    """Each value, to the first digit in which it differs from its neighbours."""
    gaps = np.diff(values / 2)
    gaps = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    kept = (gaps > 0) & (np.abs(values) < _HUGE / 2)
    digits = -np.floor(np.log10(gaps[kept]) + np.log10(2))
    return [round(float(v), int(d)) + 0.0 for v, d in zip(values[kept], digits, strict=True)]


def _apart(ticks: list[tuple[float, str]]) -> list[tuple[float, str]]:
    inside = [tick for tick in ticks if 0 <= tick[0] <= 1]
    return inside[:1] + [b for a, b in pairwise(inside) if b[0] - a[0] > 0.1 and a[1] != b[1]]
