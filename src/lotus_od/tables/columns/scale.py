"""A measured column on the scale that makes its values most nearly normal."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

_LEVELS = np.linspace(0.1, 0.9, 17)
_NORMAL = np.array([NormalDist().inv_cdf(level) for level in _LEVELS])
# Far beyond any real spread, and small enough that sums of squares stay finite.
_FARTHEST = 1e9
# The finest difference that counts, in spreads, where values are not rounded.
_FINEST = 0.005
# Where most values are equal, most residuals are zero and say nothing of the others.
_FINEST_IF_PILED = 0.3
_PILE_SHARE = 0.25
_MIN_BULK = 10


@dataclass(frozen=True)
class Scale:
    """Linear up to about `knee` and logarithmic beyond it, or linear throughout if that is 0.

    It is fitted on the bulk of the values: all but a `pile` of equal ones, such as many zeros.
    Where there is none, it is NaN.
    `step` is the rounding of the values, and `low` to `high` the middle 80% of the bulk.
    """

    knee: float
    centre: float
    spread: float
    step: float
    low: float
    high: float
    pile: float
    is_positive: bool
    is_mostly_pile: bool = False

    @classmethod
    def fit(cls, values: np.ndarray, may_bend: bool = True) -> Self:
        ordered = np.sort(values[~np.isnan(values)])
        if not len(ordered):
            return cls(0.0, 0.0, 1.0, 1.0, 0.0, 0.0, np.nan, False)
        starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
        counts, distinct = np.diff(starts, append=len(ordered)), ordered[starts]
        gaps = np.diff(distinct / 2)
        half_step = np.partition(gaps, len(gaps) // 10)[len(gaps) // 10] if len(gaps) else 0.0
        step = float(min(half_step, 1e307) * 2 or abs(ordered[0]) or 1)
        is_positive = bool(ordered[len(ordered) // 50] >= 0)
        commonest, pile = counts.argmax(), np.nan
        piled = counts[commonest] >= _PILE_SHARE * len(ordered)
        is_mostly_pile = bool(counts[commonest] > len(ordered) / 2 and len(distinct) > _MIN_BULK)
        if piled and len(ordered) - counts[commonest] >= _MIN_BULK:
            pile = float(distinct[commonest])
            ordered = ordered[ordered != pile]
        quantiles = ordered[(_LEVELS * (len(ordered) - 1)).round().astype(int)]
        knees = [0.0]
        if may_bend and len(sizes := np.sort(np.abs(quantiles[quantiles != 0]))):
            knees += [sizes[len(sizes) // 2], sizes[0], max(step, sizes[0] / 1000)]
        knee = float(max(knees, key=lambda knee: _normality(quantiles, knee)))
        bent = _bend(quantiles, knee) / 2
        spread = (bent[-2] - bent[1]) / _NORMAL[-2]
        centre = 2 * bent[len(bent) // 2]
        least = step / np.hypot(knee, quantiles[len(bent) // 2]) if knee else step
        bounds = float(quantiles[0]), float(quantiles[-1])
        return cls(
            knee,
            float(centre),
            float(max(spread, least / 2)),
            step,
            *bounds,
            pile,
            is_positive,
            is_mostly_pile,
        )

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Values as spreads from the centre."""
        with np.errstate(over="ignore"):
            scaled = _bend(values, self.knee) - self.centre
            scaled /= self.spread
        return np.clip(scaled, -_FARTHEST, _FARTHEST, out=scaled)

    def invert(self, scaled: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            bent = scaled * self.spread + self.centre
            return np.nan_to_num(np.sinh(bent) * self.knee if self.knee else bent, nan=np.nan)

    def resolution(self, scaled: np.ndarray) -> np.ndarray:
        """The least deviation that rounding cannot explain, at these places of the scale."""
        stretch = np.hypot(self.knee, self.invert(scaled)) if self.knee else np.ones(len(scaled))
        return np.fmax(
            self.step / 2 / stretch / self.spread,
            _FINEST_IF_PILED if self.is_mostly_pile else _FINEST,
        )


def _bend(values: np.ndarray, knee: float) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.arcsinh(values / knee) if knee else values


def _normality(quantiles: np.ndarray, knee: float) -> float:
    """The correlation with a normal column's quantiles. A straight scale wins a near tie."""
    bent = _bend(quantiles / 2, knee / 2)
    if not 0 < (width := bent[-1] - bent[0]) < np.inf:
        return -1.0
    bent = (bent - bent[len(bent) // 2]) / width
    bent -= bent.mean()
    return float(bent @ _NORMAL / np.sqrt((bent @ bent) * (_NORMAL @ _NORMAL))) + 0.003 * (not knee)
