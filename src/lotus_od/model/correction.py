"""What an analyst's verdicts add to the scores.

A logistic model, whose prior is the score itself, learns from the reviewed rows which columns
matter, in which direction, in which neighbourhoods, and which kind of oddness. Unreviewed rows
stand in as mostly normal, so that verdicts of one kind are enough.
"""

from dataclasses import dataclass, replace

import numpy as np

from lotus_od.detectors.members import Member, Reference, relative_cost
from lotus_od.detectors.members.l1 import l1_matrix
from lotus_od.detectors.members.log_scale import LogScale
from lotus_od.detectors.members.scaling import State, apply_scaling
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model.ensemble import Vote
from lotus_od.model.reviewed import row_keys
from lotus_od.model.threshold import DEFAULT_THRESHOLD, median_and_spread

_BACKGROUND_ROWS = 1000
_MAX_LANDMARKS = 200
# All the unreviewed rows together count as this many verdicts of "normal".
_BACKGROUND_WEIGHT = 3
# The chance of a wrong verdict, which bounds the pull of any one.
_SLIP = 0.05
# The prior deviations of the weights of each block of features.
_RANK, _TAIL, _NEARNESS, _PROBE = 10, 6, 15, 2.5

# Kinds of oddness that the ensemble may have passed over: very local, in the ties between
# columns, and in the tails.
_PROBES = (
    PipelineSpec.of("knn", {"scaling": "standard", "trim": 0, "share": 0.005}),
    PipelineSpec.of("mcd", {"scaling": "rank", "trim": 0, "shrinkage": 0.01}),
    PipelineSpec.of("copod", {"trim": 0}),
)


@dataclass(frozen=True, eq=False)
class Correction:
    probes: tuple[Vote, ...]
    ranks: State
    scaling: State
    landmarks: np.ndarray
    width: float
    weights: np.ndarray
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(
        cls,
        reviewed: np.ndarray,
        is_outlier: np.ndarray,
        reference: Reference,
        reviewed_scores: np.ndarray,
        reference_scores: np.ndarray,
    ) -> "Correction":
        """The scores are those that the `reviewed` rows and the reference's had before."""
        scaling = reference.scaling("standard", 0)
        landmarks = np.ascontiguousarray(apply_scaling(scaling, reviewed[-_MAX_LANDMARKS:]).T)
        rows = reference.rows[:_BACKGROUND_ROWS]
        scores = reference_scores[:_BACKGROUND_ROWS]
        distances = l1_matrix(apply_scaling(scaling, rows), landmarks)
        width = float(np.median(distances)) / 2 + 1e-6
        affordable = (spec for spec in _PROBES if relative_cost(spec, rows.shape[1]) <= 1)
        members = (Member.fit(spec, reference) for spec in affordable)
        probes = tuple(Vote(member, LogScale.fit(member.score(rows)), 1.0) for member in members)
        draft = cls(probes, reference.scaling("rank", 0), scaling, landmarks, width, np.empty(0))

        unreviewed = ~np.isin(row_keys(rows), row_keys(reviewed))
        all_scores = np.concatenate([reviewed_scores, scores[unreviewed]])
        features = draft._features(np.vstack([reviewed, rows[unreviewed]]), all_scores)
        targets = np.concatenate([is_outlier, np.zeros(unreviewed.sum())])
        counts = np.full(len(targets), _BACKGROUND_WEIGHT / len(rows))
        counts[: len(reviewed)] = 1
        draft = replace(draft, weights=_logistic(features, _prior(all_scores), targets, counts))
        centre, spread = median_and_spread(draft.apply(rows, scores))
        return replace(draft, centre=centre, spread=spread)

    def apply(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        learnt = np.einsum("ij,j->i", self._features(rows, scores), self.weights)
        return (_prior(scores) + learnt - self.centre) / self.spread

    def _features(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        per_column = rows.shape[1] ** -0.5
        scaled = apply_scaling(self.scaling, rows)
        nearness = np.exp(-l1_matrix(scaled, self.landmarks) / np.float32(self.width))
        blocks = [
            _RANK * per_column * apply_scaling(self.ranks, rows),
            _TAIL * per_column * np.sqrt(np.abs(scaled)),
            _NEARNESS * nearness,
            *(_PROBE * probe(probe.member.score(rows)) for probe in self.probes),
            _prior(scores),
            _RANK * (scores >= DEFAULT_THRESHOLD),
        ]
        return np.column_stack(blocks)


def _prior(scores: np.ndarray) -> np.ndarray:
    """Log-odds before any verdict. They level off, so that a few verdicts can overturn any."""
    return 6 * np.arcsinh(scores / 2)


def _logistic(
    features: np.ndarray, offsets: np.ndarray, targets: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Weights under a standard normal prior. scikit-learn's solver takes no offsets."""
    from scipy.optimize import minimize
    from scipy.special import expit

    signs = 2.0 * targets - 1
    # The last column is an intercept with a loose prior.
    design = np.column_stack([features - features.mean(axis=0), np.full(len(features), 10.0)])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        right = expit(signs * (offsets + design @ weights))
        likelihood = _SLIP + (1 - 2 * _SLIP) * right
        slopes = (1 - 2 * _SLIP) * signs * right * (1 - right) / likelihood
        value = weights @ weights / 2 - counts @ np.log(likelihood)
        return value, weights - design.T @ (counts * slopes)

    return minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x[:-1]
