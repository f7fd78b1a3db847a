"""Isolation forests of many sizes: under one seed, a small forest is the start of a larger one."""

import numpy as np
from sklearn.ensemble import IsolationForest

_PYOD_CONTAMINATION_PERCENT = 10


class SharedForests:
    def __init__(self, X: np.ndarray, seed: int) -> None:
        self._X = X
        self._seed = seed
        self._forests: dict[int, IsolationForest] = {}
        self._scores: dict[tuple[int, int], np.ndarray] = {}

    def iforest(self, n_estimators: int, max_features: float) -> np.ndarray:
        # On a narrow table several shares come to the same number of columns.
        n_columns = max(1, int(max_features * self._X.shape[1]))
        if (n_estimators, n_columns) not in self._scores:
            normality = self._grow(n_estimators, n_columns).score_samples(self._X)
            offset = np.percentile(normality, _PYOD_CONTAMINATION_PERCENT)
            self._scores[n_estimators, n_columns] = offset - normality
        return self._scores[n_estimators, n_columns]

    def _grow(self, n_trees: int, n_columns: int) -> IsolationForest:
        forest = self._forests.get(n_columns)
        if forest is None or forest.n_estimators > n_trees:
            forest = self._forests[n_columns] = IsolationForest(
                max_features=n_columns, random_state=self._seed, warm_start=True
            )
        return forest.set_params(n_estimators=n_trees).fit(self._X)
