"""The search spaces: for each detector, the values that each setting may take."""

from collections.abc import Mapping, Sequence
from itertools import product

from lotus_od.detectors.spec import PipelineSpec, Value

SearchSpace = Mapping[str, Mapping[str, Sequence[Value]]]

_SIZES = (10, 20, 30, 40, 50, 75, 100, 150, 200)
_TENTHS = tuple(tenth / 10 for tenth in range(1, 10))
_NEIGHBOURS = (1, 5, 10, 15, 20, 25, 50, 60, 70, 80, 90, 100)

# MetaOD's 302 configurations, which the paper reuses. The names are PyOD's.
PAPER: SearchSpace = {
    "LODA": {"n_bins": (5, 10, 15, 20, 25, 30), "n_random_cuts": _SIZES},
    "ABOD": {"n_neighbors": (3, 5, 10, 15, 20, 25, 50, 60, 75, 80, 90, 100)},
    "IForest": {"n_estimators": _SIZES, "max_features": _TENTHS},
    "KNN": {"n_neighbors": _NEIGHBOURS, "method": ("largest", "mean", "median")},
    "LOF": {"n_neighbors": _NEIGHBOURS, "metric": ("manhattan", "euclidean", "minkowski")},
    "HBOS": {"n_bins": (5, 10, 20, 30, 40, 50, 75, 100), "alpha": _TENTHS[:5]},
    "OCSVM": {"nu": _TENTHS, "kernel": ("linear", "poly", "rbf", "sigmoid")},
    "COF": {"n_neighbors": (3, 5, 10, 15, 20, 25, 50)},
}

_TRIM = {"trim": (0, 0.15, 0.3, 0.45)}
_SCALINGS = ("standard", "robust", "minmax", "contrast", "rank", "whiten")
_PREPARATION = {**_TRIM, "scaling": _SCALINGS}

# The default's candidates. `share` is the neighbourhood as a share of the reference rows.
WIDE: SearchSpace = {
    "knn": {**_PREPARATION, "share": (0.005, 0.02, 0.06, 0.15)},
    "mcd": {**_PREPARATION, "shrinkage": (0.01, 0.3)},
    "pca": {**_PREPARATION, "variance": (0.7,)},
    "gmm": {**_PREPARATION, "components": (4,)},
    "cblof": {**_PREPARATION, "clusters": (1, 8)},
    "inne": {**_TRIM, "scaling": ("standard", "whiten"), "spheres": (8,)},
    "ecod": _TRIM,
    "copod": _TRIM,
}

SPACES: dict[str, SearchSpace] = {"paper": PAPER, "wide": WIDE}


def grid(space: SearchSpace) -> list[PipelineSpec]:
    """Every pipeline of a space, with those of one detector side by side."""
    return [
        PipelineSpec.of(detector, dict(zip(settings, values, strict=True)))
        for detector, settings in space.items()
        for values in product(*settings.values())
    ]
