"""How badly a row's cells fit each other. Trees cut along single columns, and cannot see that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.detectors.members.kernels import project

FEATURES = 2
_KEPT, _STEPS, _RIDGE, _FARTHEST = 0.85, 2, 1e-4, 1e6


@dataclass(frozen=True, eq=False)
class Misfit:
    """Each table gets its own fit, so that the result does not depend on its units.

    `weights` give each cell's residual from the others, in its standard deviations.
    """

    centre: np.ndarray
    weights: np.ndarray
    usual: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> Self:
        kept = X = X.clip(-_FARTHEST, _FARTHEST)
        for _ in range(_STEPS):  # The second fit is without the rows that fit the first worst.
            covariance = np.atleast_2d(np.cov(kept, rowvar=False, bias=True))
            ridge = (_RIDGE + X.shape[1] / len(kept) ** 1.5) * np.diag(covariance).clip(1)
            precision = np.linalg.inv(covariance + np.diag(ridge))
            weights = (precision / np.sqrt(np.diag(precision))).astype(np.float32)
            draft = cls(kept.mean(axis=0), weights, np.zeros(FEATURES))
            found = draft.of(X)
            kept = X[found[:, 0] <= np.quantile(found[:, 0], _KEPT)]
        return replace(draft, usual=np.median(found, axis=0))

    def residuals(self, X: np.ndarray) -> np.ndarray:
        offsets = (X.clip(-_FARTHEST, _FARTHEST) - self.centre).astype(np.float32)
        return np.abs(project(offsets, self.weights))

    def of(self, X: np.ndarray) -> np.ndarray:
        """The logarithms of each row's mean and largest residual, over those of the usual row."""
        residuals = self.residuals(X)
        return np.log(0.01 + np.column_stack([residuals.mean(1), residuals.max(1)])) - self.usual

    def added_to(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([X, self.of(X)])
