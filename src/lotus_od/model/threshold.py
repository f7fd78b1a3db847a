"""Which scores count as outliers.

Rows are flagged when they score above the threshold, so rows with equal scores are always
treated alike: a tie that straddles the cut stays unflagged.
"""

import numpy as np

from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.members import Reference
from lotus_od.detectors.members.families import fit_knn, score_knn
from lotus_od.detectors.members.scaling import apply_scaling, is_two_valued

# Above any automatic threshold: the score of a row that is an outlier beyond doubt.
CERTAIN = 10.0
HIGHEST_CUT = 9.9

_FALSE_DISCOVERIES = 0.15
_MOST_FLAGGED = 0.15
_NEIGHBOURHOOD = 0.1
_POINTS = 512
_NOISE_ROWS = 2000
# Keeps a few wild cells from shrinking their column to nothing.
_SCALING_TRIM = 0.05
# However light a table's tail, a row must score this much to be flagged on its own account.
_LEAST_LONE_SCORE = 4.0


def odd_share(reference: Reference) -> float:
    """The share of the rows that lie farther from the rest than Gaussian noise would put them.

    The noise has the table's covariance. The count is that of Benjamini and Hochberg (1995):
    the largest of which noise would explain at most 15%, so on noise it is nearly always
    zero. Being in a minority is not enough: no row is trimmed, categories are left out,
    and other yes/no columns count half.
    """
    rows = apply_scaling(reference.scaling("standard", _SCALING_TRIM), reference.rows)
    if reference.nominal.all():
        return 0.0
    rows = np.ascontiguousarray(rows[:, ~reference.nominal])
    rows[:, is_two_valued(rows)] /= 2
    rng, known = np.random.default_rng(reference.seed), min(len(rows), _POINTS)
    centred = rows[:known] - rows[:known].mean(axis=0)
    root = np.linalg.qr(centred, mode="r")
    root *= np.copysign(1, np.diag(root))[:, None]
    noise = rng.standard_normal((_NOISE_ROWS, len(root)), np.float32) @ root
    observed, expected = (_remoteness(cloud, known, rng) for cloud in (rows, noise))
    allowed = _FALSE_DISCOVERIES * np.arange(1, len(rows) + 1) / len(rows)
    passing = np.flatnonzero(np.sort(observed)[::-1] > _tail_level(expected, allowed))
    return min(int(passing[-1] + 1) / len(rows), _MOST_FLAGGED) if len(passing) else 0.0


def _remoteness(rows: np.ndarray, known: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's distance from its neighbours, as a multiple of the median row's."""
    state = fit_knn(rows[:known], rng, _NEIGHBOURHOOD)
    distances = by_blocks(lambda block: score_knn(state, block), rows)
    return distances / (np.median(distances) + 1e-9)


def _tail_level(values: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """The level that `share` of such values would pass if their tail fell off exponentially."""
    tenth, hundredth = np.quantile(values, [0.9, 0.99])
    return tenth + (hundredth - tenth) * np.log10(0.1 / np.minimum(share, 0.1))


def automatic_threshold(scores: np.ndarray, share: float, n_rows: int) -> float:
    """From a sample's `scores`: flag the top `share`, and any of `n_rows` far past their tail."""
    in_doubt = scores[scores < CERTAIN] if scores.min() < CERTAIN else scores
    past_the_tail = max(float(_tail_level(in_doubt, 0.1 / n_rows)), _LEAST_LONE_SCORE)
    by_share = max(threshold_for_share(scores, share), 0.0) if share else np.inf
    return min(by_share, past_the_tail, HIGHEST_CUT)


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
