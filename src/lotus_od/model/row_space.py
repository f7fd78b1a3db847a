"""How alike two rows are, for carrying a verdict from one to the other.

The likeness is a Gaussian process's covariance, in units of a verdict squared. Its settings were
found by simulated reviews of labelled tables; docs/method.md says how.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from lotus_od.detectors.members import Reference
from lotus_od.detectors.members.l1 import l1_matrix
from lotus_od.detectors.members.scaling import State, apply_scaling
from lotus_od.model.judgement import PROBABLY_WRONG, Judgement, row_scores

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# What two rows share when they are near in all columns; when they have like values in single
# columns; when they lie in one direction; and when they have findings of one rule, or of any.
NEAR, _SAME_VALUE, _SAME_DIRECTION, _SAME_RULE, _BOTH_FLAGGED = 0.105, 0.017, 0.026, 0.06, 0.028
_LIKE_SCORES = 0.003
_DECAY = 1.7  # Of nearness, over the mean distance between two rows.
_TAIL_STRESS = 0.8  # A value in a tail says more than a common one.
_REACH, _KNOTS = 5.0, 17  # Each column is cut into overlapping bins around evenly spaced knots.
_RULE_SLOTS = 4093  # Rules are hashed to these.
_ORDINARY = 1.0  # A whole-row score below this is no reason for a finding.


@dataclass(frozen=True, eq=False)
class Placed:
    """Rows as `points`, for their nearness, and as `features`, whose products give the rest.

    A row is not `in_view` if its finding does not show in its values, as with a duplicate. A
    verdict on it then says nothing of the rows near it.
    """

    points: np.ndarray
    in_view: np.ndarray
    features: "csr_array"

    def __getitem__(self, rows: np.ndarray) -> "Placed":
        return Placed(self.points[rows], self.in_view[rows], self.features[rows])


@dataclass(frozen=True, eq=False)
class RowSpace:
    """A value's place is halfway between its rank and its standard score."""

    ranks: State
    scaling: State
    width: float = 1.0

    @classmethod
    def fit(cls, reference: Reference) -> Self:
        ranks, scaling = reference.scaling("rank", 0), reference.scaling("standard", 0)
        points = cls(ranks, scaling)._points(reference.rows)
        mean_distance = np.abs(points - np.roll(points, 1, axis=0)).sum(axis=1).mean()
        return cls(ranks, scaling, float(mean_distance) / _DECAY + 1e-6)

    @property
    def n_features(self) -> int:
        return len(self.scaling["centre"]) * (_KNOTS + 1) + 2 + _RULE_SLOTS

    def place(self, judged: Judgement) -> Placed:
        from scipy.sparse import csr_array

        points, flagged = self._points(judged.rows), judged.probability > PROBABLY_WRONG
        in_view = (judged.faults == 0) & ~(flagged & (judged.oddness < _ORDINARY))
        n_rows, width = points.shape
        per_column = (in_view * np.float32(width**-0.5))[:, None]
        position = (points + np.float32(_REACH)) * np.float32((_KNOTS - 1) / (2 * _REACH))
        knot = position.astype(np.int32).clip(max=_KNOTS - 2)
        past_knot = position - knot.astype(np.float32)
        height = per_column * _SAME_VALUE**0.5 * (1 + _TAIL_STRESS * np.abs(points))
        first = np.arange(width, dtype=np.int32) * (_KNOTS + 1)
        after = width * (_KNOTS + 1)
        scores = compressed(row_scores(judged.oddness, judged.probability))
        blocks = [
            (first + knot, height * (1 - past_knot)),
            (first + knot + 1, height * past_knot),
            (first + _KNOTS, per_column * _SAME_DIRECTION**0.5 * points),
            (after, _BOTH_FLAGGED**0.5 * flagged[:, None]),
            (after + 1, _LIKE_SCORES**0.5 * scores[:, None]),
            (
                after + 2 + judged.rule[:, None] % _RULE_SLOTS,
                _SAME_RULE**0.5 * (judged.rule[:, None] > 0),
            ),
        ]
        slots = [np.broadcast_to(slot, values.shape) for slot, values in blocks]
        indices = np.hstack(slots, dtype=np.int32, casting="unsafe")
        values = np.hstack([values for _, values in blocks], dtype=np.float32)
        starts = np.arange(n_rows + 1, dtype=np.int32) * values.shape[1]
        features = csr_array((values.ravel(), indices.ravel(), starts), (n_rows, self.n_features))
        return Placed(points, in_view, features)

    def nearness(self, placed: Placed, landmarks: np.ndarray) -> np.ndarray:
        """Of each row to each of the points `landmarks`, from 0 to 1."""
        distances = l1_matrix(placed.points, np.ascontiguousarray(landmarks.T))
        distances *= np.float32(-1 / self.width)
        distances[~placed.in_view] = -np.inf
        return np.exp(distances, out=distances)

    def _points(self, rows: np.ndarray) -> np.ndarray:
        standard = 1.5 * np.arcsinh(apply_scaling(self.scaling, rows) / 1.5)
        return ((apply_scaling(self.ranks, rows) + standard) / 2).clip(-_REACH, _REACH)


def compressed(scores: np.ndarray) -> np.ndarray:
    """Scores that level off, so that a few verdicts can overturn any."""
    return np.arcsinh(scores / 1.3)
