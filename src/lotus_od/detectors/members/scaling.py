"""Ways to put columns on one scale. A fitted scaling is a dictionary of arrays."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lotus_od.detectors.members.kernels import count_below, project, scale_and_tame

State = dict[str, np.ndarray]

_RANK_KNOTS = 256
# Another category, which flips two features, is as far as one spread in a measured column.
_NOMINAL_SPREAD = 2.0
# Added to every eigenvalue, so that a direction without variance is not blown up.
_WHITENING_FLOOR = 0.02


def is_two_valued(rows: np.ndarray) -> np.ndarray:
    return ((rows == rows.min(axis=0)) | (rows == rows.max(axis=0))).all(axis=0)


def _deviation(rows: np.ndarray) -> np.ndarray:
    return rows.std(axis=0, dtype=np.float64)


def _quartile_spread(rows: np.ndarray) -> np.ndarray:
    ordered = np.sort(rows, axis=0)
    spread = (ordered[3 * len(rows) // 4] - ordered[len(rows) // 4]) / 1.349
    return np.where(spread > 0, spread, _deviation(rows))


def _range_spread(rows: np.ndarray) -> np.ndarray:
    # A normal sample spans about five deviations; this keeps all scalings comparable.
    return np.ptp(rows, axis=0) / 5


def _fit_spread(
    spread_of: Callable[[np.ndarray], np.ndarray],
    kept: np.ndarray,
    rows: np.ndarray,
    nominal: np.ndarray,
) -> State:
    spread = spread_of(kept)
    flat = ~(spread > 1e-6)
    spread[flat] = spread_of(rows[:, flat])
    # Scaled by their own deviation, yes/no columns would drown out the measured ones.
    two_valued = is_two_valued(rows)
    yes_no = rows[:, two_valued]
    spread[two_valued] = np.sqrt(_deviation(yes_no) * np.ptp(yes_no, axis=0) / 2)
    # No reference row varies here, so a row that does is far out.
    spread[~(spread > 1e-6)] = 0.02
    spread[nominal] = _NOMINAL_SPREAD
    centre = np.sort(kept, axis=0)[len(kept) // 2]
    return {"centre": centre, "spread": spread.astype(np.float32)}


def _fit_contrast(kept: np.ndarray, rows: np.ndarray, nominal: np.ndarray) -> State:
    """Standard scaling that stresses the columns in which the trimmed rows differ most."""
    state = _fit_spread(_deviation, kept, rows, nominal)
    ordinary, everyone = (np.abs(apply_scaling(state, part)).mean(axis=0) for part in (kept, rows))
    contrast = np.where(nominal, 1, (everyone + 0.1) / (ordinary + 0.1))
    return {**state, "stress": (contrast.clip(0.5, 2) ** 2).astype(np.float32)}


def _fit_whitening(kept: np.ndarray, rows: np.ndarray, nominal: np.ndarray) -> State:
    state = _fit_spread(_deviation, kept, rows, nominal)
    covariance = np.atleast_2d(np.cov(apply_scaling(state, kept), rowvar=False, bias=True))
    variances, axes = np.linalg.eigh(covariance)
    floor = _WHITENING_FLOOR + kept.shape[1] / len(kept)
    # Rotating back keeps each output close to its own column, which suits L1 distances.
    matrix = (axes / np.sqrt(variances.clip(0) + floor)) @ axes.T
    return {**state, "matrix": matrix.astype(np.float32)}


def _fit_ranks(kept: np.ndarray, rows: np.ndarray, nominal: np.ndarray) -> State:
    knots = np.linspace(0, len(kept) - 1, min(len(kept), _RANK_KNOTS)).round().astype(int)
    # The two ranks of a yes/no feature are the root of 3 apart.
    stress = np.where(nominal, 3**-0.5 / _NOMINAL_SPREAD, 1).astype(np.float32)
    return {"ordered": np.ascontiguousarray(np.sort(kept, axis=0)[knots].T), "stress": stress}


# Each takes the trimmed reference rows; all of them, for columns that trimming left flat; and
# which features stand for a category.
SCALINGS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], State]] = {
    "standard": partial(_fit_spread, _deviation),
    "robust": partial(_fit_spread, _quartile_spread),
    "minmax": partial(_fit_spread, _range_spread),
    "contrast": _fit_contrast,
    "rank": _fit_ranks,
    "whiten": _fit_whitening,
}


def apply_scaling(state: State, rows: np.ndarray) -> np.ndarray:
    if "ordered" in state:
        below, at_or_below = count_below(rows, state["ordered"])
        size = state["ordered"].shape[1]
        # Mid-ranks, stretched to unit variance.
        scaled = (below + at_or_below - size).astype(np.float32) * np.float32(3**0.5 / size)
    else:
        scaled = scale_and_tame(rows, state["centre"], state["spread"])
    if "stress" in state:
        scaled *= state["stress"]
    return project(scaled, state["matrix"]) if "matrix" in state else scaled
