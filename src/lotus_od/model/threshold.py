"""Which scores count as outliers.

Rows are flagged when they score above the threshold, so rows with equal scores are always
treated alike: a tie that straddles the cut stays unflagged.
"""

import numpy as np

DEFAULT_THRESHOLD = 10.0
"""The automatic threshold."""


def threshold_for_share(scores: np.ndarray, share: float) -> float:
    """The cut that flags the top `share` of the rows, or fewer where it falls within a tie."""
    count = round(share * len(scores))
    if count >= len(scores):
        return float(np.nextafter(scores.min(), -np.inf))
    return float(np.partition(scores, -count - 1)[-count - 1])


def median_and_spread(scores: np.ndarray) -> tuple[float, float]:
    """What turns scores into robust standard deviations above the median."""
    low, median, high = np.quantile(scores, [0.25, 0.5, 0.75])
    # The bound is for tables in which most rows are alike, so that the quartiles coincide.
    return float(median), max(float(high - low) / 1.349, 0.4)
