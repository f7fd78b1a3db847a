"""Which scores count as outliers. Rows are flagged when they score above the threshold, so
rows with equal scores are always treated alike: a tie that straddles the cut stays unflagged."""

import numpy as np

# Above any automatic threshold: the score of a row that is an outlier beyond doubt.
CERTAIN = 10.0

# On Gaussian noise, the share of rows above a score z is at most about
# _NOISE_TAIL * exp(-(z - _LOWEST) / _DECAY). Narrow tables have the longest tail.
_LOWEST = 1.5
_NOISE_TAIL = 0.09
_DECAY = 0.6
_FALSE_DISCOVERIES = 0.5


def automatic_threshold(scores: np.ndarray) -> float:
    """The lowest cut at which noise would explain at most half of the rows above it.

    This is the rule of Benjamini and Hochberg (1995), so on noise it flags next to nothing.
    """
    top = np.sort(scores[scores > _LOWEST])[::-1]
    allowed = _FALSE_DISCOVERIES * np.arange(1, len(top) + 2) / len(scores)
    cuts = np.clip(_LOWEST + _DECAY * np.log(_NOISE_TAIL / allowed), _LOWEST, 0.99 * CERTAIN)
    passing = np.flatnonzero(top > cuts[:-1])
    return float(cuts[passing[-1] if len(passing) else 0])


def threshold_for_share(scores: np.ndarray, share: float) -> float:
    """The cut that flags the top `share` of the rows, or fewer where it falls within a tie."""
    count = round(share * len(scores))
    if count >= len(scores):
        return float(np.nextafter(scores.min(), -np.inf))
    return float(np.partition(scores, -count - 1)[-count - 1])


def median_and_spread(scores: np.ndarray) -> tuple[float, float]:
    """What puts scores on the scale that the automatic threshold expects."""
    low, median, high = np.quantile(scores, [0.25, 0.5, 0.75])
    # The bound is for tables in which most rows are alike, so that the quartiles coincide.
    return float(median), max(float(high - low) / 1.349, 0.4)
