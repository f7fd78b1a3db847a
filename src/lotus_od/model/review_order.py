"""The order in which to review rows."""

import numpy as np

from lotus_od.model.correction import Posterior, prior
from lotus_od.model.judgement import Judgement
from lotus_od.model.scorers import DefaultScorer

# Uncertainty is worked out only for this many of the likeliest rows.
_CANDIDATES = 1000


def review_order(
    scorer: DefaultScorer,
    judged: Judgement,
    among: np.ndarray,
    count: int,
    change: np.ndarray | None = None,
) -> np.ndarray:
    """Up to `count` of the positions `among`, the best to review first.

    Before any verdict that is the order of the scores. After one, a row counts for its estimated
    verdict plus one standard deviation, so that new kinds of row get their turn. `change` is
    `scorer.change(judged)`, if that is at hand.
    """
    scores = scorer.uncorrected(judged)[among]
    if scorer.correction is None or scorer.reviewed is None:
        return among[highest(scores, count)]
    estimates = prior(scores) + (scorer.change(judged) if change is None else change)[among]
    likeliest = highest(estimates, max(count, _CANDIDATES))
    first, rest = np.split(likeliest, [_CANDIDATES])
    if len(first):
        space = scorer.correction.space
        unsure = Posterior(space, scorer.reviewed).deviation(space.place(judged[among[first]]))
        first = first[np.argsort(-(estimates[first] + unsure), kind="stable")]
    return among[np.concatenate([first, rest])[:count]]


def highest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` highest values, in order; of equal ones, the first."""
    least = np.partition(values, -count)[-count] if 0 < count < len(values) else -np.inf
    high = np.flatnonzero(values >= least)
    return high[np.argsort(-values[high], kind="stable")[:count]]
