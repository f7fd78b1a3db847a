"""MetaOD (Zhao, Rossi and Akoglu, 2021), retrained on the tables that a fold may see.

The meta-features and the prediction are the `metaod` package's own. Its training loop takes
minutes a fold, so `train` does the same arithmetic on whole vectors.
"""

import warnings
from importlib.metadata import version
from typing import Any

import numpy as np

from lotus_od.compute import source_hash
from lotus_od.errors import require_extra

MIN_COLUMNS = 3
EPOCHS = 10  # the default of the package's `train`
TABLES_PER_FACTOR = 4  # the package's training script has 30 factors for 120 tables
# That script's learning rates: eight steps up, then the same steps down.
_RISING_RATES = np.linspace(0.1, 0.9, 8)
LEARNING_RATES = np.concatenate([_RISING_RATES, _RISING_RATES[::-1]])


def meta_features(X: np.ndarray) -> list[float]:
    """The package's 200 meta-features, some of them NaN. No label is involved."""
    require_extra("metaod", "study")
    from metaod.models.gen_meta_features import generate_meta_features

    repeated = np.arange(max(X.shape[1], MIN_COLUMNS)) % X.shape[1]
    np.random.seed(0)  # noqa: NPY002 - the package's landmark detectors take no seed
    with warnings.catch_warnings(action="ignore"):
        values, _ = generate_meta_features(X[:, repeated])
    return [float(value) for value in values]


def rank_pipelines(
    features: np.ndarray,
    known_features: np.ndarray,
    performance: np.ndarray,
    seed: int,
    separate_target: bool = False,
) -> np.ndarray:
    """MetaOD's preference, highest first, for each pipeline on the table with `features`."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    every = np.vstack([known_features, features])
    every[~np.isfinite(every)] = np.nan
    scaler = make_pipeline(SimpleImputer(keep_empty_features=True), MinMaxScaler(clip=True))
    known = scaler.fit_transform(every[:-1])
    n_factors = max(1, len(known) // TABLES_PER_FACTOR)
    model = train(known, performance, n_factors, seed, separate_target=separate_target)
    return model.predict(scaler.transform(every[-1:]))[0]


def train(
    features: np.ndarray,
    performance: np.ndarray,
    n_factors: int,
    seed: int,
    epochs: int = EPOCHS,
    separate_target: bool = False,
) -> Any:
    """A trained `MetaODClass`, as its own `train` leaves it when it does not stop early.

    The package updates the tables' factors in the very array that its forest takes as input, so
    the forest learns the identity. `separate_target` maps meta-features to factors instead.
    """
    require_extra("metaod", "study")
    from metaod.models.core import MetaODClass
    from sklearn.decomposition import PCA
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.preprocessing import StandardScaler

    rng = np.random.RandomState(seed)
    model = MetaODClass(performance, valid_performance=None, n_factors=n_factors)
    model.pca_ = PCA(n_factors, svd_solver="full").fit(features)
    model.scalar_ = StandardScaler()
    embedded = model.scalar_.fit_transform(model.pca_.transform(features))
    model.user_vecs = embedded.copy() if separate_target else embedded
    model.item_vecs = rng.normal(scale=1 / n_factors, size=(performance.shape[1], n_factors))
    forest = RandomForestRegressor(max_depth=10, random_state=seed)
    for epoch, rate in enumerate(np.resize(LEARNING_RATES, epochs), start=1):
        if epoch == epochs:  # the package refits before every epoch and keeps the last forest
            model.regr_multirf = MultiOutputRegressor(forest).fit(embedded, model.user_vecs)
        for table in rng.permutation(len(performance)):
            _step(model.user_vecs[table], model.item_vecs, performance[table], rate)
    return model


def _step(table: np.ndarray, pipelines: np.ndarray, performance: np.ndarray, rate: float) -> None:
    """Move one table's factors, and each pipeline's in turn, up the smoothed ranking gain."""
    predicted = pipelines @ table
    gradient = np.zeros_like(table)
    for i, gain in enumerate(10**performance - 1):
        ahead = 0.5 + 0.5 * np.tanh(0.5 * (predicted - predicted[i]))  # a sigmoid, without overflow
        ahead[i] = 0
        slope = ahead * (1 - ahead)
        rank, total_slope = ahead.sum() + 1.5, slope.sum()
        weight = gain / (rank * np.log(rank) ** 2)
        gradient += weight * (slope @ pipelines - total_slope * pipelines[i])
        pipelines[i] += rate * weight * total_slope * table
        predicted[i] = pipelines[i] @ table
    table -= rate * gradient


def code_versions() -> tuple[str, str]:
    """What MetaOD's results depend on besides the data, for the keys of cached ones."""
    return version("metaod"), source_hash("evaluation/meta_od.py")
