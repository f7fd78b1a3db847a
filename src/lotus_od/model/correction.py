"""What an analyst's verdicts add to the scores.

A logistic model, whose prior is the score itself, learns from the reviewed rows which columns
matter, in which direction, and which neighbourhoods do. Unreviewed rows stand in as mostly
normal, so that verdicts of one kind are enough.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lotus_od.detectors.members import Reference
from lotus_od.detectors.members.kernels import l1_matrix
from lotus_od.detectors.members.scaling import State, apply_scaling
from lotus_od.model.threshold import CERTAIN, median_and_spread

_BACKGROUND_ROWS = 1000
_MAX_LANDMARKS = 200
SETTINGS = dict(
    background=30.0, slope=1.0, rank=1.0, tail=1.0, near=2.0, width=0.5, knee=2.0, own=0.3
)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Reviewed rows in the reference's units, their scores before any verdict, and the verdicts."""

    rows: np.ndarray
    scores: np.ndarray
    is_outlier: np.ndarray

    def after(self, earlier: "Verdicts | None") -> "Verdicts":
        """These added to `earlier` ones. Of two verdicts on one row, the later stands."""
        parts = [self] if earlier is None else [earlier, self]
        rows, scores, is_outlier = map(
            np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)
        )
        _, from_end = np.unique(row_keys(rows)[::-1], return_index=True)
        last = np.sort(len(rows) - 1 - from_end)
        return Verdicts(rows[last], scores[last], is_outlier[last])

    def enforce(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Put the reviewed rows, and their copies, on their verdict's side of any threshold."""
        keys, reviewed = row_keys(rows), row_keys(self.rows)
        confirmed = np.isin(keys, reviewed[self.is_outlier])
        dismissed = np.isin(keys, reviewed[~self.is_outlier])
        choices = [scores.clip(min=0) + CERTAIN, scores.clip(max=0)]
        return np.select([confirmed, dismissed], choices, scores)


def row_keys(rows: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row."""
    mixers = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64) * 2 + 1
    # Adding zero turns -0.0 into 0.0.
    return (rows + np.float32(0)).view(np.uint32).astype(np.uint64) @ mixers


@dataclass(frozen=True, eq=False)
class Correction:
    ranks: State
    scaling: State
    landmarks: np.ndarray
    width: float
    weights: np.ndarray
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(
        cls, verdicts: Verdicts, reference: Reference, score: Callable[[np.ndarray], np.ndarray]
    ) -> "Correction":
        """`score` scores rows as the model did before any verdict."""
        scaling = reference.scaling("standard", 0)
        landmarks = np.ascontiguousarray(apply_scaling(scaling, verdicts.rows[-_MAX_LANDMARKS:]).T)
        rows = reference.rows[:_BACKGROUND_ROWS]
        scores = score(rows)
        distances = l1_matrix(apply_scaling(scaling, rows), landmarks)
        width = SETTINGS["width"] * float(np.median(distances)) + 1e-6
        draft = cls(reference.scaling("rank", 0), scaling, landmarks, width, np.empty(0))

        unreviewed = ~np.isin(row_keys(rows), row_keys(verdicts.rows))
        all_scores = np.concatenate([verdicts.scores, scores[unreviewed]])
        features = draft._features(np.vstack([verdicts.rows, rows[unreviewed]]), all_scores)
        targets = np.concatenate([verdicts.is_outlier, np.zeros(unreviewed.sum())])
        counts = np.full(len(targets), SETTINGS["background"] / len(rows))
        counts[: len(verdicts.rows)] = 1
        draft = replace(draft, weights=_logistic(features, _prior(all_scores), targets, counts))
        centre, spread = median_and_spread(draft.apply(rows, scores))
        return replace(draft, centre=centre, spread=spread)

    def apply(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        learnt = np.einsum("ij,j->i", self._features(rows, scores), self.weights)
        return (_prior(scores) + learnt - self.centre) / self.spread

    def _features(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Each block is scaled by how much a verdict is expected to move it."""
        per_column = rows.shape[1] ** -0.5
        scaled = apply_scaling(self.scaling, rows)
        nearness = np.exp(-l1_matrix(scaled, self.landmarks) / np.float32(self.width))
        blocks = [
            SETTINGS["rank"] * per_column * apply_scaling(self.ranks, rows),
            SETTINGS["tail"] * per_column * np.sqrt(np.abs(scaled)),
            SETTINGS["near"] * nearness,
            SETTINGS["own"] * _prior(scores),
            scores >= CERTAIN,
        ]
        return np.column_stack(blocks)


def _prior(scores: np.ndarray) -> np.ndarray:
    """Log-odds before any verdict. They level off, so that a few verdicts can overturn any."""
    return SETTINGS["slope"] * SETTINGS["knee"] * np.arcsinh(scores / SETTINGS["knee"])


def _logistic(
    features: np.ndarray, offsets: np.ndarray, targets: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Weights under a standard normal prior. scikit-learn's solver takes no offsets."""
    from scipy.optimize import minimize
    from scipy.special import expit

    design = np.column_stack([features - features.mean(axis=0), np.full(len(features), 10.0)])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = offsets + design @ weights
        value = counts @ (np.logaddexp(0, log_odds) - targets * log_odds) + weights @ weights / 2
        return value, design.T @ (counts * (expit(log_odds) - targets)) + weights

    return minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x[:-1]
