"""What an analyst's verdicts add to the scores.

A Gaussian process estimates each row's verdict, with 1 for an outlier. Its prior mean comes from
the row's score, and its covariance from `RowSpace`.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.model.judgement import Judgement, row_scores
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.row_space import NEAR, Placed, RowSpace, compressed

_OUTLIER, _NORMAL = 1.0, -0.175  # What the two verdicts count as.
_NOISE = 0.075  # The variance of a verdict, which allows for wrong ones.
_PRIOR_SLOPE = 0.035
# These bound the time that a verdict takes. Nearness costs most, so fewer verdicts have it.
_MAX_VERDICTS, _MAX_LANDMARKS = 500, 100
_CENTRE_ROWS = 1000


def prior(scores: np.ndarray) -> np.ndarray:
    return _PRIOR_SLOPE * compressed(scores)


@dataclass(frozen=True, eq=False)
class Correction:
    """The process's posterior mean, less its prior and less what all rows gain alike."""

    space: RowSpace
    landmarks: np.ndarray
    landmark_weights: np.ndarray
    weights: np.ndarray
    centre: float = 0.0

    @classmethod
    def fit(cls, space: RowSpace, reviewed: Reviewed, sample: Judgement) -> Self:
        posterior = Posterior(space, reviewed)
        weights, landmarks = posterior.weights, posterior.landmarks
        draft = cls(
            space,
            posterior.placed.points[landmarks],
            NEAR * weights[landmarks],
            posterior.placed.features.T @ weights,
        )
        usual = draft.change(space.place(sample[:: len(sample) // _CENTRE_ROWS + 1]))
        # Not below 0, or dismissing some rows would raise others over the threshold.
        return replace(draft, centre=max(float(np.median(usual)), 0.0))

    def change(self, placed: Placed) -> np.ndarray:
        nearness = self.space.nearness(placed, self.landmarks)
        near = np.einsum("ij,j->i", nearness, self.landmark_weights)
        return (placed.features @ self.weights + near).astype(float) - self.centre


class Posterior:
    """The process, given the verdicts."""

    def __init__(self, space: RowSpace, reviewed: Reviewed) -> None:
        from scipy.linalg import cho_solve, cholesky

        reviewed = reviewed[_most_varied_first(reviewed)[:_MAX_VERDICTS]]
        judged = reviewed.judged
        self.space, self.placed = space, space.place(judged)
        self.landmarks = np.flatnonzero(self.placed.in_view)[:_MAX_LANDMARKS]
        self._features = self.placed.features.T.toarray(order="C")

        covariance = self._products(self.placed)
        among = np.ix_(self.landmarks, self.landmarks)
        covariance[among] += NEAR * self._nearness(self.placed[self.landmarks])
        noise = np.full(len(judged), _NOISE + NEAR)
        noise[self.landmarks] = _NOISE
        self._root = cholesky(covariance + np.diag(noise), lower=True)
        expected = prior(row_scores(judged.oddness, judged.probability))
        surprise = np.where(reviewed.is_outlier, _OUTLIER, _NORMAL) - expected
        self.weights = cho_solve((self._root, True), surprise).astype(np.float32)

    def deviation(self, placed: Placed) -> np.ndarray:
        """How unsure it is of these rows."""
        from scipy.linalg import solve_triangular

        covariance = self._products(placed)
        covariance[:, self.landmarks] += NEAR * self._nearness(placed)
        explained = (solve_triangular(self._root, covariance.T, lower=True) ** 2).sum(axis=0)
        variance = NEAR + placed.features.power(2).sum(axis=1)
        return np.sqrt((variance - explained).clip(0))

    def _products(self, placed: Placed) -> np.ndarray:
        return (placed.features @ self._features).astype(float)

    def _nearness(self, placed: Placed) -> np.ndarray:
        return self.space.nearness(placed, self.placed.points[self.landmarks])


def _most_varied_first(reviewed: Reviewed) -> np.ndarray:
    """Each rule and verdict in turn, so that a cause of 1,000 rows cannot crowd out the rest.

    The order in which the verdicts were given plays no part.
    """
    groups = reviewed.judged.rule.astype(np.int64) * 2 + reviewed.is_outlier
    order = np.lexsort([reviewed.judged.keys, groups])
    turns = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[np.argsort(turns, kind="stable")]
