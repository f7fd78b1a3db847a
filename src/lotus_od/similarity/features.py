"""Feature maps: from a numeric table to the point cloud that stands for it."""

import warnings
from collections.abc import Callable

import numpy as np

from lotus_od.errors import LotusError, require_known

# Whitening as many components as there are rows turns any table into the same regular simplex,
# and the work grows with the cube of their number.
MAX_COMPONENTS = 100
# Transport ignores rotations, so FastICA's search for the best one need not converge.
ICA_ITERATIONS = 3
# A direction with less of the variance than this is the rounding error of collinear columns.
NOISE_VARIANCE = 1e-9
# Transport costs are fourth powers of the values, and must fit a float.
LARGEST_RAW_VALUE = 1e60
SAMPLINGS = ("random", "stratified")


def featurize(
    X: np.ndarray,
    feature_map: str = "ica",
    *,
    max_rows: int = 2000,
    sampling: str = "random",
    seed: int = 0,
) -> np.ndarray:
    """Sample at most `max_rows` rows of `X` and map them to a cloud of finite float64 points.

    Stratified sampling takes one row from each of `max_rows` equal strata of the row norm.
    """
    require_known("feature map", feature_map, FEATURE_MAPS)
    require_known("sampling", sampling, SAMPLINGS)
    if max_rows < 1:
        raise LotusError(f"max_rows must be at least 1, not {max_rows}.")
    X = np.asarray(X)
    if X.ndim == 2 and len(X) > max_rows:
        X = X[np.sort(_sample_rows(X, max_rows, sampling, np.random.default_rng(seed)))]
    return FEATURE_MAPS[feature_map](as_cloud(X), seed)


def as_cloud(X: np.ndarray) -> np.ndarray:
    """Return `X` as finite float64 rows, or say why it is not such a table."""
    try:
        cloud = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise LotusError("The table holds values that are not numbers: encode them.") from error
    if cloud.ndim != 2 or cloud.size == 0:
        raise LotusError(f"A table needs rows and columns, but this has shape {cloud.shape}.")
    if not np.isfinite(cloud).all():
        raise LotusError("The table holds missing or infinite values: fill or drop them.")
    return cloud


def _sample_rows(X: np.ndarray, size: int, sampling: str, rng: np.random.Generator) -> np.ndarray:
    if sampling == "random":
        return rng.choice(len(X), size, replace=False)
    norms = np.square(_standardised(as_cloud(X))).sum(axis=1)
    edges = np.arange(size + 1) * len(X) // size
    # Single precision keeps equal norms equal, whatever the columns' units.
    return np.argsort(norms.astype(np.float32), kind="stable")[rng.integers(edges[:-1], edges[1:])]


def _varying_columns(X: np.ndarray) -> np.ndarray:
    """The columns that vary by more than rounding, each moved and scaled into [0, 1]."""
    # Dividing by a power of two is exact, so small differences on a huge offset survive.
    X = np.ldexp(X, -np.frexp(np.abs(X).max(axis=0))[1])
    span = np.ptp(X, axis=0)
    varies = span > np.finfo(np.float64).eps
    return (X - X.min(axis=0))[:, varies] / span[varies]


def _standardised(X: np.ndarray) -> np.ndarray:
    X = _varying_columns(X)
    return (X - X.mean(axis=0)) / X.std(axis=0)


def _principal_components(X: np.ndarray, seed: int) -> np.ndarray:
    """Standardised columns on their principal axes, not whitened."""
    X = _standardised(X)
    if X.shape[1] == 0:
        return np.zeros((len(X), 1))
    if X.shape[1] > MAX_COMPONENTS:
        from sklearn.utils.extmath import randomized_range_finder

        # The probes are random in column space, so that the order of rows does not matter.
        basis = randomized_range_finder(
            X, size=MAX_COMPONENTS, n_iter=2, power_iteration_normalizer="QR", random_state=seed
        )
        X = X @ np.linalg.qr(X.T @ basis).Q
    variances, axes = np.linalg.eigh(X.T @ X)
    return X @ axes[:, variances > NOISE_VARIANCE * variances[-1]][:, ::-1]


def _independent_components(X: np.ndarray, seed: int) -> np.ndarray:
    """FastICA's sources, with unit variance."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    components = _principal_components(X, seed)
    if not components.any():
        return components
    white = components / components.std(axis=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        ica = FastICA(whiten=False, max_iter=ICA_ITERATIONS, random_state=seed).fit(white)
    # FastICA's matrix drifts from a rotation where some sources are close to Gaussian.
    return white @ np.linalg.qr(ica.components_.T).Q


def _robust(X: np.ndarray, seed: int) -> np.ndarray:
    """Distances from the median in mean absolute deviations, logarithmic in the tails."""
    X = _varying_columns(X)
    if X.shape[1] == 0:
        return np.zeros((len(X), 1))
    X -= np.median(X, axis=0)
    return np.arcsinh(X / np.abs(X).mean(axis=0))


def _unchanged(X: np.ndarray, seed: int) -> np.ndarray:
    """The values as they are, unless they are too large to transport."""
    return X / max(1.0, np.abs(X).max() / LARGEST_RAW_VALUE)


FEATURE_MAPS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "ica": _independent_components,
    "pca": _principal_components,
    "robust": _robust,
    "none": _unchanged,
}
