"""Columns that the others predict closely, such as a sum or a product, and rows that break that."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lotus_od.detectors.members import Reference
from lotus_od.detectors.members.kernels import project
from lotus_od.detectors.members.scaling import is_two_valued
from lotus_od.model.fences import Fences

_TRIM = 0.05
_MAX_FEATURES = 100
_ROWS_PER_FEATURE = 10
_RIDGE = 1e-3
# The share of a column's variance that a sum must explain, and that a product must.
_EXPLAINED = {False: 0.8, True: 0.97}
# In the column's standard deviations: rounding must not count against an exact relation.
_LEAST_ERROR = 0.25
# Relations that more of the rows break are no rules.
_OFTEN = 0.015


@dataclass(frozen=True)
class Relations:
    """Fences around prediction errors. With `zeros`, each column's own zero in the reference's
    units, the relations hold between logarithms."""

    columns: np.ndarray
    zeros: np.ndarray | None
    coefficients: np.ndarray
    fences: Fences

    @classmethod
    def find(cls, reference: Reference) -> tuple["Relations", ...]:
        rows, ordinary = reference.rows, reference.rows[reference.ordinary(_TRIM)]
        if rows.shape[1] > min(_MAX_FEATURES, len(ordinary) / _ROWS_PER_FEATURE):
            return ()
        zeros = (
            (-reference.units.centre / reference.units.unit).clip(-1e30, 1e30).astype(np.float32)
        )
        measured = ~reference.nominal & ~is_two_valued(ordinary)
        # Far from its zero, a logarithm is a straight line that float32 cannot resolve.
        positive = np.flatnonzero(
            measured & ((ordinary > zeros).mean(axis=0) > 0.99) & (zeros > -1e3)
        )
        found = []
        for columns, origin in [(np.arange(rows.shape[1]), None), (positive, zeros[positive])]:
            terms = _terms(ordinary, columns, origin)
            coefficients = _errors(terms, measured[columns], _EXPLAINED[origin is not None])
            errors = project(_terms(rows, columns, origin), coefficients)
            fences = Fences.fit(errors, _LEAST_ERROR, _OFTEN)
            broken = fences.crossed(errors).any(axis=1).sum()
            if coefficients.size and broken <= max(2, _OFTEN * len(rows)):
                found.append(cls(columns, origin, coefficients, fences))
        return tuple(found)

    def crossed(self, rows: np.ndarray) -> np.ndarray:
        return self.fences.crossed(
            project(_terms(rows, self.columns, self.zeros), self.coefficients)
        )

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Relations":
        fences: Any = Fences(**state["fences"])
        return cls(**state | {"fences": fences})


def _terms(rows: np.ndarray, columns: np.ndarray, zeros: np.ndarray | None) -> np.ndarray:
    terms = rows.take(columns, axis=1)
    return terms if zeros is None else np.log(np.maximum(terms - zeros, np.float32(1e-6)))


def _errors(terms: np.ndarray, eligible: np.ndarray, explained: float) -> np.ndarray:
    """For each well-predicted column, the combination of all columns that gives its error."""
    for _ in range(3):
        spread = terms.std(axis=0, dtype=np.float64)
        spread[spread == 0] = np.inf
        scaled = (terms - terms.mean(axis=0)) / spread
        precision = np.linalg.inv(scaled.T @ scaled / len(terms) + _RIDGE * np.eye(len(spread)))
        # The rows that break a relation must not blur it: fit again without the worst.
        remoteness = ((scaled @ precision) * scaled).sum(axis=1)
        terms = terms[np.argsort(remoteness, kind="stable")[: int(0.98 * len(terms))]]
    predicted = eligible & (1 - 1 / np.diag(precision) > explained)
    errors = precision / np.diag(precision) / spread[:, None]
    return np.ascontiguousarray(errors[:, predicted], np.float32)
