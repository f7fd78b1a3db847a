"""A cell so far out that its row is an outlier whatever else it holds.

Members can miss such a cell: ranks stop at the end of the range, and many columns dilute one.
"""

from dataclasses import dataclass

import numpy as np

from lotus_od.detectors.members import Reference
from lotus_od.detectors.members.kernels import project
from lotus_od.detectors.members.scaling import is_two_valued

# The bulk of a column is its middle 99%. A fence stands this many tail lengths (from the 90%
# point to the bulk's end) outside it, and at least this share of its width: for a normal
# column that is eight standard deviations from the mean, and for a skewed one far more.
_TAIL_LENGTHS = 4.5
_WIDTHS = 0.9
_OUTSIDE_BULK = 0.005
_MIN_ROWS = 20
_RARE = 0.002

_RELATION_TRIM = 0.05
_MIN_EXPLAINED = 0.8
_OFTEN = 0.015
_RIDGE = 1e-3
_MAX_RELATED_COLUMNS = 100
_ROWS_PER_COLUMN = 10
# In the column's standard deviations: rounding must not count against an exact relation.
_LEAST_ERROR = 0.25


@dataclass(frozen=True)
class Fences:
    """Bounds for each column."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray, least_margin: float = 0.0) -> "Fences":
        ordered = np.sort(rows, axis=0)
        beyond = int(np.ceil(_OUTSIDE_BULK * len(rows))) if len(rows) >= _MIN_ROWS else 0
        low, high = ordered[beyond], ordered[-1 - beyond]
        flat = low == high
        # A departure from a nearly constant column is far out, unless the table has many such.
        if (rows[:, flat] != low[flat]).any(axis=1).mean() > _RARE:
            low, high = np.where(flat, ordered[[0, -1]], [low, high])
        tenth = max(beyond, len(rows) // 10)
        tails = np.array([ordered[tenth] - low, high - ordered[-1 - tenth]])
        # The ends of a short column say little about its range.
        margins = np.maximum(_TAIL_LENGTHS * tails, _WIDTHS * (high - low)) * (1 + 50 / len(rows))
        margins = margins.clip(min=least_margin)
        return cls(low - margins[0], high + margins[1])

    def crossed(self, rows: np.ndarray) -> np.ndarray:
        """For each row, whether a cell lies outside."""
        return np.asarray(((rows < self.low) | (rows > self.high)).any(axis=1))


@dataclass(frozen=True)
class Relations:
    """Bounds on the errors of columns that the others predict closely, such as a total."""

    coefficients: np.ndarray
    fences: Fences

    @classmethod
    def fit(cls, reference: Reference) -> "Relations":
        rows, ordinary = reference.rows, reference.rows[reference.ordinary(_RELATION_TRIM)]
        if rows.shape[1] <= min(_MAX_RELATED_COLUMNS, len(ordinary) / _ROWS_PER_COLUMN):
            found = cls._bounding(rows, _prediction_errors(ordinary))
            # Relations that are often broken are no rules.
            if found.crossed(rows).sum() <= max(2, _OFTEN * len(rows)):
                return found
        return cls._bounding(rows, np.empty((rows.shape[1], 0), np.float32))

    @classmethod
    def _bounding(cls, rows: np.ndarray, coefficients: np.ndarray) -> "Relations":
        return cls(coefficients, Fences.fit(project(rows, coefficients), _LEAST_ERROR))

    def crossed(self, rows: np.ndarray) -> np.ndarray:
        return self.fences.crossed(project(rows, self.coefficients))


def _prediction_errors(rows: np.ndarray) -> np.ndarray:
    """For each well-predicted column, the combination of all columns that gives its error."""
    spread = rows.std(axis=0, dtype=np.float64)
    spread[spread == 0] = np.inf
    scaled = (rows - rows.mean(axis=0)) / spread
    precision = np.linalg.inv(scaled.T @ scaled / len(rows) + _RIDGE * np.eye(rows.shape[1]))
    # Yes/no columns that encode one category predict each other, which says nothing.
    predicted = (1 - 1 / np.diag(precision) > _MIN_EXPLAINED) & ~is_two_valued(rows)
    errors = precision / np.diag(precision) / spread[:, None]
    return np.ascontiguousarray(errors[:, predicted], np.float32)
