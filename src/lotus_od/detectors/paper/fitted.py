"""One PyOD detector, fitted on a sample and then applied to any number of rows."""

import warnings
from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from pkgutil import iter_modules
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lotus_od.detectors.paper.abod import ABOD
from lotus_od.detectors.paper.cof import COF
from lotus_od.detectors.spec import MAX_ROWS, PipelineSpec
from lotus_od.errors import LotusError

_CHUNK_ROWS = 5_000
_STAND_INS = {"ABOD": ABOD, "COF": COF}


@dataclass(frozen=True, eq=False)
class FittedPaper:
    """A fitted detector. Scores are finite, and higher is odder.

    `spec` holds the settings as used, and `notes` says where the fit departs from the request.
    """

    spec: PipelineSpec
    train_scores: np.ndarray
    notes: tuple[str, ...]
    detector: Any

    def score(self, X_new: np.ndarray) -> np.ndarray:
        """Score new rows against the fitted ones, a chunk at a time."""
        scores = np.empty(len(X_new))
        for start in range(0, len(X_new), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            scores[chunk] = self.detector.decision_function(as_rows(X_new[chunk]))
        return np.nan_to_num(scores, nan=self.train_scores.min())


def fit_paper(spec: PipelineSpec, X: np.ndarray, seed: int) -> FittedPaper:
    """Fit any PyOD detector on at most 10,000 rows; settings left out take PyOD's defaults."""
    if not 2 <= len(X) <= MAX_ROWS:
        raise LotusError(f"{spec} is fitted on 2 to {MAX_ROWS:,} rows, not {len(X):,}.")
    detector_class = _detector_class(spec)
    accepted = signature(detector_class).parameters
    params, notes = spec.params, []
    if "n_neighbors" in accepted:
        asked = params.get("n_neighbors", accepted["n_neighbors"].default)
        if isinstance(asked, int) and asked >= len(X):
            params["n_neighbors"] = len(X) - 1
            notes.append(f"n_neighbors is {len(X) - 1}, not {asked}: there are {len(X)} rows.")
    implied = {"random_state": seed} if "random_state" in accepted else {}
    if spec.detector == "OCSVM":
        implied["max_iter"] = svm_iteration_limit(len(X))
    try:
        detector = detector_class(**(implied | params))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            detector.fit(as_rows(X))
    except (TypeError, ValueError) as error:
        raise LotusError(f"{spec} could not be fitted: {' '.join(str(error).split())}") from error
    if spec.detector == "OCSVM" and detector.detector_.fit_status_:
        notes.append(f"OCSVM stopped unconverged after {detector.max_iter:,} iterations.")
    scores = np.asarray(detector.decision_scores_, dtype=np.float64)
    if (undefined := np.isnan(scores)).any():  # ABOD's, for a row whose neighbours are its copies.
        notes.append(f"{undefined.sum():,} rows have no score of their own and get the lowest.")
    scores = np.nan_to_num(scores, nan=0.0 if undefined.all() else scores[~undefined].min())
    return FittedPaper(PipelineSpec.of(spec.detector, params), scores, tuple(notes), detector)


def svm_iteration_limit(n_rows: int) -> int:
    """A bound for libsvm, which may never converge with a polynomial kernel on unscaled columns.

    Unlike a time limit, it gives the same outcome on a busy machine as on a quiet one. An
    iteration costs up to one pass over the rows, so a longer table gets fewer.
    """
    return min(1_000_000, 2_000_000_000 // n_rows)


def as_rows(X: np.ndarray) -> np.ndarray:
    """One type and memory layout, since rounding, and so the order of ties, depends on both."""
    return np.ascontiguousarray(X, dtype=np.float64)


def _detector_class(spec: PipelineSpec) -> Any:
    if spec.detector in _STAND_INS and set(spec.params) <= {"n_neighbors"}:
        return _STAND_INS[spec.detector]
    for module in iter_modules(import_module("pyod.models").__path__):
        if module.name.replace("_", "") == spec.detector.lower():
            found = getattr(import_module(f"pyod.models.{module.name}"), spec.detector, None)
            if found is not None:
                return found
    raise LotusError(f"PyOD has no detector named {spec.detector!r}.")
