"""COF (Tang et al., 2002) with PyOD's scores, in memory that is linear in the rows."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors


def nearest_paths(X: np.ndarray, k: int) -> np.ndarray:
    """For each row, the `k + 1` nearest rows in order, starting with itself or a copy.

    The arithmetic and the sort are PyOD's, because they settle which tied row comes first.
    """
    paths = np.empty((len(X), k + 1), dtype=np.intp)
    gaps = np.empty_like(X)
    for number, row in enumerate(X):
        np.square(np.subtract(X, row, out=gaps), out=gaps)
        paths[number] = np.argsort(np.sqrt(gaps.sum(axis=1)))[: k + 1]
    return paths


def link_costs(rows: np.ndarray, reference: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The distance from each neighbour of a row to the nearest point before it on the path."""
    k = neighbours.shape[1]
    earlier = np.tri(k, k + 1, dtype=bool)
    costs = np.empty(neighbours.shape)
    for number, row in enumerate(rows):
        path = np.vstack([row, reference[neighbours[number]]])
        costs[number] = cdist(path[1:], path).min(axis=1, where=earlier, initial=np.inf)
    return costs


def chaining_distances(costs: np.ndarray) -> np.ndarray:
    """The mean cost of each path, in which early links weigh most."""
    k = costs.shape[1]
    return (2.0 * np.arange(k, 0, -1) / ((k + 1) * k) * costs).sum(axis=1)


def connectivity_factors(own: np.ndarray, of_neighbours: np.ndarray) -> np.ndarray:
    """Each row's chaining distance over the mean of its neighbours'."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(own * of_neighbours.shape[1] / of_neighbours.sum(axis=1))


class COF:
    """Stands in for PyOD's class, which compares new rows only with one another.

    Here each new row is chained through the fitted rows, so it scores the same in any company.
    """

    def __init__(self, n_neighbors: int = 20) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: np.ndarray) -> None:
        neighbours = nearest_paths(X, self.n_neighbors)[:, 1:]
        self._reference = X
        self._index = NearestNeighbors(n_neighbors=self.n_neighbors).fit(X)
        self._chaining = chaining_distances(link_costs(X, X, neighbours))
        self.decision_scores_ = connectivity_factors(self._chaining, self._chaining[neighbours])

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        neighbours = self._index.kneighbors(X, return_distance=False)
        own = chaining_distances(link_costs(X, self._reference, neighbours))
        return connectivity_factors(own, self._chaining[neighbours])
