"""HBOS from histograms shared across `alpha`, and LODA from projections shared across bins."""

import numpy as np


class SharedHistograms:
    def __init__(self, X: np.ndarray, seed: int) -> None:
        self._X = X
        self._seed = seed
        self._densities: dict[int, np.ndarray] = {}
        self._projections: dict[int, list[np.ndarray]] = {}

    def hbos(self, n_bins: int, alpha: float) -> np.ndarray:
        if n_bins not in self._densities:  # Only the latest is kept: each is as large as X.
            columns = [_density_at_values(column, n_bins) for column in self._X.T]
            self._densities = {n_bins: np.column_stack(columns)}
        return -np.log2(self._densities[n_bins] + alpha).sum(axis=1)

    def loda(self, n_bins: int, n_random_cuts: int) -> np.ndarray:
        if n_random_cuts not in self._projections:
            self._projections[n_random_cuts] = self._project(n_random_cuts)
        scores = np.zeros(len(self._X))
        for values in self._projections[n_random_cuts]:
            inner_edges = np.histogram_bin_edges(values, n_bins)[1:-1]
            bins = inner_edges.searchsorted(values, side="right")
            counts = np.bincount(bins, minlength=n_bins) + 1e-12
            scores -= (1 / n_random_cuts * np.log(counts / counts.sum()))[bins]
        return scores / n_random_cuts

    def _project(self, n_cuts: int) -> list[np.ndarray]:
        """Sparse random projections, drawn in PyOD's order so that a seed means the same."""
        rng = np.random.RandomState(self._seed)
        n_columns = self._X.shape[1]
        directions = rng.randn(n_cuts, n_columns)
        for direction in directions:
            direction[rng.permutation(n_columns)[: n_columns - int(np.sqrt(n_columns))]] = 0
        return [direction.dot(self._X.T) for direction in directions]


def _density_at_values(column: np.ndarray, n_bins: int) -> np.ndarray:
    """As in PyOD, a value on an edge is counted in the bin above and looked up in the one below."""
    density, edges = np.histogram(column, n_bins, density=True)
    return density[edges[1:-1].searchsorted(column, side="left")]
