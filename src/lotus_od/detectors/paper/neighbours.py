"""KNN, LOF, ABOD and COF for many numbers of neighbours from one search."""

from functools import cached_property

import numpy as np
from sklearn.neighbors import NearestNeighbors

from lotus_od.detectors.paper import abod, cof
from lotus_od.detectors.spaces import PAPER

Graph = tuple[np.ndarray, np.ndarray]

_SUMMARIES = {"largest": np.max, "mean": np.mean, "median": np.median}
_MOST = max(int(k) for name in ("KNN", "LOF", "ABOD") for k in PAPER[name]["n_neighbors"])
_MOST_FOR_COF = max(int(k) for k in PAPER["COF"]["n_neighbors"])


class SharedNeighbours:
    """Searches as far as any configuration may ask, so no score depends on its batch."""

    def __init__(self, X: np.ndarray) -> None:
        self._X = X
        self._searches: dict[tuple[str, bool], Graph] = {}
        self._graphs: dict[tuple[str, int], Graph] = {}

    def knn(self, n_neighbors: int, method: str) -> np.ndarray:
        distances, _ = self._graph("euclidean", n_neighbors)
        return _SUMMARIES[method](distances, axis=1)  # type: ignore[operator]

    def lof(self, n_neighbors: int, metric: str) -> np.ndarray:
        # PyOD leaves the Minkowski power at 2.
        distances, neighbours = self._graph(metric.replace("minkowski", "euclidean"), n_neighbors)
        reach = np.maximum(distances, distances[neighbours, -1])
        density = 1 / (reach.mean(axis=1) + 1e-10)
        return (density[neighbours] / density[:, None]).mean(axis=1)

    def abod(self, n_neighbors: int) -> np.ndarray:
        _, neighbours = self._graph("euclidean", n_neighbors)
        return abod.angle_scores(self._X, self._X, neighbours)

    def cof(self, n_neighbors: int) -> np.ndarray:
        neighbours, costs = (part[:, :n_neighbors] for part in self._paths)
        chaining = cof.chaining_distances(costs)
        return cof.connectivity_factors(chaining, chaining[neighbours])

    @cached_property
    def _paths(self) -> tuple[np.ndarray, np.ndarray]:
        neighbours = cof.nearest_paths(self._X, min(_MOST_FOR_COF, len(self._X) - 1))[:, 1:]
        return neighbours, cof.link_costs(self._X, self._X, neighbours)

    def _graph(self, metric: str, k: int) -> Graph:
        k = min(k, len(self._X) - 1)
        if (metric, k) not in self._graphs:
            self._graphs[metric, k] = _without_self(*self._nearest_with_self(metric, k))
        return self._graphs[metric, k]

    def _nearest_with_self(self, metric: str, k: int) -> Graph:
        X = self._X
        index = NearestNeighbors(n_neighbors=k, metric=metric).fit(X)
        # From this k up scikit-learn drops its tree for brute force, which rounds differently.
        search = (metric, k >= len(X) // 2)
        if search not in self._searches:
            self._searches[search] = index.kneighbors(X, min(_MOST + 2, len(X)))
        wide_distances, wide_neighbours = self._searches[search]
        distances, neighbours = (
            wide_distances[:, : k + 1].copy(),
            wide_neighbours[:, : k + 1].copy(),
        )
        if k + 1 < len(X):
            # Which of two rows tied for last place gets in depends on how many were asked for.
            tied = wide_distances[:, k] == wide_distances[:, k + 1]
            if tied.any():
                distances[tied], neighbours[tied] = index.kneighbors(X[tied], k + 1)
        return distances, neighbours


def _without_self(distances: np.ndarray, neighbours: np.ndarray) -> Graph:
    """Drop each row from its own neighbours or, where its copies crowded it out, one of them."""
    keep = neighbours != np.arange(len(neighbours))[:, None]
    keep[keep.all(axis=1), 0] = False
    return distances[keep].reshape(len(keep), -1), neighbours[keep].reshape(len(keep), -1)
