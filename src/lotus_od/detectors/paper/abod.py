"""Fast ABOD (Kriegel et al., 2008) with PyOD's scores, but no Python loop over pairs."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

_BLOCK_VALUES = 200_000  # Small enough to stay in the processor's cache.


def angle_scores(rows: np.ndarray, reference: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Minus the variance of the weighted cosines between pairs of each row's neighbours.

    A copy of the row makes no angle with it, and a row left with no pair scores NaN.
    """
    k = neighbours.shape[1]
    first, second = np.triu_indices(k, 1)
    step = max(1, _BLOCK_VALUES // (k * max(k, rows.shape[1])))
    scores = np.empty(len(rows))
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        spokes = reference[neighbours[block]] - rows[block, None]
        squared_lengths = np.vecdot(spokes, spokes)
        apart = squared_lengths > 0
        spokes /= np.where(apart, squared_lengths, 1)[..., None]
        cosines = (spokes @ spokes.mT).reshape(len(spokes), -1).take(first * k + second, axis=1)
        counted = apart.sum(axis=1)
        pairs = np.where(counted > 1, counted * (counted - 1) / 2, np.nan)
        cosines -= (cosines.sum(axis=1) / pairs)[:, None]
        if not apart.all():
            cosines *= apart[:, first] & apart[:, second]
        scores[block] = -np.vecdot(cosines, cosines) / pairs
    return scores


class ABOD:
    """Stands in for PyOD's class, which takes hours on a large table."""

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: np.ndarray) -> None:
        self._reference = X
        self._index = NearestNeighbors(n_neighbors=self.n_neighbors).fit(X)
        self.decision_scores_ = angle_scores(X, X, self._index.kneighbors(return_distance=False))

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return angle_scores(X, self._reference, self._index.kneighbors(X, return_distance=False))
