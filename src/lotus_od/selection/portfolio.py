"""A few pipelines that do well together and are quick to run."""

import numpy as np

_STEPS = 6
_MAX_MEMBERS = 4
# In neighbour searches: what scoring may cost and still take half the time of an isolation forest.
_BUDGET = 2.4
# A neighbour search must be worth this much gain over a free member.
_PRICE = 0.001
# About three standard errors of a mean over a hundred source groups.
CAUTION = 0.3
# An even mix of two members beats their mean ROC AUC by this share of the standard deviation of
# their difference. Measured on pairs of members, on tables outside ADBench.
_DIVERSITY = 0.09


def choose_portfolio(
    expected: np.ndarray, covariance: np.ndarray, costs: np.ndarray
) -> dict[int, float]:
    """Weights for the mix whose expected gain, less a part of its standard deviation, is highest.

    The pipeline with the best mean usually owes it to a few lucky tables. Counting the spread
    from table to table against it favours members that fail in different places.
    """
    variances = np.diag(covariance)
    apart = np.sqrt((variances[:, None] + variances - 2 * covariance).clip(0))
    counts = np.zeros(len(expected))
    for step in range(1, _STEPS + 1):
        mean = (counts @ expected + expected) / step
        variance = counts @ covariance @ counts + 2 * counts @ covariance + variances
        mean += 2 * _DIVERSITY * (counts @ apart @ counts + 2 * counts @ apart) / step**2
        extra = np.where(counts > 0, 0, costs)
        worth = mean - CAUTION * np.sqrt(variance.clip(0)) / step - _PRICE * extra / step
        has_room = np.count_nonzero(counts) < _MAX_MEMBERS
        affordable = costs[counts > 0].sum() + extra <= max(_BUDGET, costs.min())
        counts[np.argmax(np.where((counts > 0) | (has_room & affordable), worth, -np.inf))] += 1
    heaviest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return {int(at): float(counts[at] / _STEPS) for at in heaviest_first}
