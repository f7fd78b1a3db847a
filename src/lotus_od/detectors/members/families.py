"""The detector families. `fit` returns plain arrays; `score` returns non-negative oddness."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lotus_od.detectors.members.kernels import (
    count_below,
    project,
    squared_distances,
)
from lotus_od.detectors.members.l1 import mean_neighbour_distance
from lotus_od.detectors.members.scaling import State

Rng = np.random.Generator

_MCD_SUPPORT = 0.8
_MCD_STEPS = 5
_INNE_SAMPLES = 32


@dataclass(frozen=True)
class Family:
    """`cost` is the time to score a table of so many features, in neighbour searches."""

    fit: Callable[..., State]
    score: Callable[[State, np.ndarray], np.ndarray]
    cost: Callable[[int], float]


def _single(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, dtype=np.float32)


def fit_knn(rows: np.ndarray, rng: Rng, share: float) -> State:
    k = np.clip(round(share * len(rows)), min(3, len(rows) - 1), len(rows) - 1)
    return {"columns": _single(rows.T), "k": np.array(k)}


def score_knn(state: State, rows: np.ndarray) -> np.ndarray:
    return mean_neighbour_distance(rows, state["columns"], int(state["k"]))


def fit_mcd(rows: np.ndarray, rng: Rng, shrinkage: float) -> State:
    """Concentration steps (Rousseeuw and Van Driessen, 1999) on a shrunk covariance.

    scikit-learn's MinCovDet has no shrinkage, and its random restarts outlast a whole fit.
    """
    support = rows
    for _ in range(_MCD_STEPS):
        covariance = np.atleast_2d(np.cov(support, rowvar=False, bias=True))
        variances, axes = np.linalg.eigh(covariance)
        floor = shrinkage * max(variances.mean(), 0.01)
        state = _ellipsoid(support.mean(axis=0), axes / np.sqrt(variances.clip(0) + floor))
        nearest = np.argsort(score_ellipsoid(state, rows), kind="stable")
        support = rows[nearest[: int(np.ceil(_MCD_SUPPORT * len(rows)))]]
    return state


def fit_pca(rows: np.ndarray, rng: Rng, variance: float) -> State:
    """The distance from the components that explain `variance`."""
    from sklearn.decomposition import PCA

    pca = PCA(svd_solver="covariance_eigh").fit(rows.astype(np.float64))
    leading = np.searchsorted(np.cumsum(pca.explained_variance_ratio_), variance) + 1
    major = pca.components_[: min(leading, rows.shape[1] - 1)]
    return _ellipsoid(pca.mean_, np.eye(rows.shape[1]) - major.T @ major)


def _ellipsoid(centre: np.ndarray, matrix: np.ndarray) -> State:
    return {"centre": _single(centre), "matrix": _single(matrix)}


def score_ellipsoid(state: State, rows: np.ndarray) -> np.ndarray:
    offsets = project(rows - state["centre"], state["matrix"])
    return np.sqrt(squared_distances(offsets, np.zeros_like(offsets[:1]))[0])


def fit_gmm(rows: np.ndarray, rng: Rng, components: int) -> State:
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(
        min(components, len(rows)),
        reg_covar=0.05,
        max_iter=15,
        init_params="k-means++",
        random_state=rng.integers(2**31),
    )
    # A rough fit scores as well as a converged one.
    with warnings.catch_warnings(action="ignore"):
        mixture.fit(rows.astype(np.float64))
    matrices = mixture.precisions_cholesky_
    log_peaks = np.log(mixture.weights_) + np.linalg.slogdet(matrices).logabsdet
    return {
        "centres": _single(mixture.means_),
        "matrices": _single(matrices),
        "log_peaks": log_peaks - np.logaddexp.reduce(log_peaks),
    }


def score_gmm(state: State, rows: np.ndarray) -> np.ndarray:
    """The negative log-likelihood, expressed as a distance like the other families' scores."""
    parts = zip(state["centres"], state["matrices"], state["log_peaks"], strict=True)
    log_densities = [
        log_peak - score_ellipsoid(_ellipsoid(centre, matrix), rows).astype(np.float64) ** 2 / 2
        for centre, matrix, log_peak in parts
    ]
    return np.sqrt(np.maximum(-2 * np.logaddexp.reduce(log_densities), 0))


def fit_cblof(rows: np.ndarray, rng: Rng, clusters: int) -> State:
    """Keep the centres of the largest clusters that together hold 90% of the rows."""
    from sklearn.cluster import KMeans

    kmeans = KMeans(min(clusters, len(rows)), max_iter=20, random_state=rng.integers(2**31))
    # Duplicates may leave fewer distinct clusters than were asked for.
    with warnings.catch_warnings(action="ignore"):
        sizes = np.bincount(kmeans.fit_predict(rows.astype(np.float64)))
    by_size = np.argsort(-sizes, kind="stable")
    large = by_size[: np.searchsorted(np.cumsum(sizes[by_size]), 0.9 * len(rows)) + 1]
    return {"centres": _single(kmeans.cluster_centers_[large])}


def score_cblof(state: State, rows: np.ndarray) -> np.ndarray:
    return np.sqrt(squared_distances(rows, state["centres"]).min(axis=0))


def fit_inne(rows: np.ndarray, rng: Rng, spheres: int) -> State:
    """Around each row of many small samples, a sphere that reaches its nearest fellow."""
    samples = []
    for _ in range(_INNE_SAMPLES):
        centres = rows[rng.permutation(len(rows))[:spheres]]
        gaps = squared_distances(centres, centres)
        np.fill_diagonal(gaps, np.inf)
        radii = gaps.min(axis=1)
        isolation = 1 - (radii[gaps.argmin(axis=1)] + 1e-12) / (radii + 1e-12)
        largest_first = np.argsort(-radii, kind="stable")
        samples.append([part[largest_first] for part in (centres, radii, isolation)])
    parts = (np.array(part) for part in zip(*samples, strict=True))
    return dict(zip(("centres", "radii", "isolation"), parts, strict=True))


def score_inne(state: State, rows: np.ndarray) -> np.ndarray:
    total = np.zeros(len(rows))
    samples = zip(state["centres"], state["radii"], state["isolation"], strict=True)
    for centres, radii, isolation in samples:
        score = np.ones(len(rows))
        # The smallest sphere that covers a row comes last, and decides.
        for distance, radius, value in zip(
            squared_distances(rows, centres), radii, isolation, strict=True
        ):
            score[distance <= radius] = value
        total += score
    return total / len(state["radii"])


def fit_tails(rows: np.ndarray, rng: Rng) -> State:
    skew = ((rows - rows.mean(axis=0, dtype=np.float64)) ** 3).sum(axis=0)
    return {"ordered": _single(np.sort(rows, axis=0).T), "skew": np.sign(skew)}


def _tails(state: State, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's surprise in its column's left tail, right tail and skewed tail."""
    size = state["ordered"].shape[1]
    surprise = -np.log(np.arange(1, size + 2) / (size + 1)).astype(np.float32)
    below, at_or_below = count_below(rows, state["ordered"])
    left, right = surprise[at_or_below], surprise[size - below]
    return left, right, left * (state["skew"] <= 0) + right * (state["skew"] >= 0)


def score_ecod(state: State, rows: np.ndarray) -> np.ndarray:
    left, right, skewed = _tails(state, rows)
    return np.maximum(np.maximum(left, right), skewed).sum(axis=1)


def score_copod(state: State, rows: np.ndarray) -> np.ndarray:
    left, right, skewed = _tails(state, rows)
    return np.maximum((left + right) / 2, skewed).sum(axis=1)


FAMILIES = {
    "knn": Family(fit_knn, score_knn, lambda width: 1),
    "mcd": Family(fit_mcd, score_ellipsoid, lambda width: 0.03 + width / 500),
    "pca": Family(fit_pca, score_ellipsoid, lambda width: 0.03 + width / 500),
    "gmm": Family(fit_gmm, score_gmm, lambda width: 0.1 + width / 120),
    "cblof": Family(fit_cblof, score_cblof, lambda width: 0.03),
    "inne": Family(fit_inne, score_inne, lambda width: 1),
    "ecod": Family(fit_tails, score_ecod, lambda width: 0.3),
    "copod": Family(fit_tails, score_copod, lambda width: 0.3),
}
