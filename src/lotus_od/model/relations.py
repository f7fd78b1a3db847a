"""Columns that the others predict closely, such as a sum or a product, and rows that break that."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lotus_od.detectors.members import Reference
from lotus_od.detectors.members.kernels import project
from lotus_od.detectors.members.scaling import is_two_valued
from lotus_od.model.fences import OUTSIDE_BULK, Fences

_TRIM = 0.05
_MAX_FEATURES = 100
_ROWS_PER_FEATURE = 10
_RIDGE = 1e-3
# The share of a column's variance that a relation leaves unexplained.
_LEFT_IF_TIGHT, _LEFT_IF_LOOSE = 0.01, 0.2
# Where a sum does nearly as well, logarithms would only blow up the noise in small values.
_PRODUCT_ADVANTAGE = 4
# Rounding or a discount must not count against a relation. A sum may be off by a quarter of the
# column's standard deviation, and a product by a factor of 1.5.
_SUM_TOLERANCE, _PRODUCT_TOLERANCE = 0.25, np.log(1.5)
# Relations that more of the rows break are no rules.
_OFTEN = 0.015
# So many errors must not move a fence, even in a short table.
_HANDFUL = 10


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
        sums, left_by_sum = _errors(ordinary)
        products, left = _errors(_terms(ordinary, positive, zeros[positive]))
        is_product = left < np.minimum(_LEFT_IF_TIGHT, left_by_sum[positive] / _PRODUCT_ADVANTAGE)
        spreads = ordinary.std(axis=0)
        sums, every = sums / np.where(spreads > 0, spreads, 1), np.arange(rows.shape[1])
        tight, loose = (
            measured & (left_by_sum < most) for most in (_LEFT_IF_TIGHT, _LEFT_IF_LOOSE)
        )
        handful = float(np.clip(_HANDFUL / len(rows), OUTSIDE_BULK, _OFTEN))
        found = []
        for columns, origin, coefficients, tolerance, outside in [
            (
                positive,
                zeros[positive],
                products.compress(is_product, 1),
                _PRODUCT_TOLERANCE,
                _OFTEN,
            ),
            (every, None, sums.compress(tight, 1), _SUM_TOLERANCE, _OFTEN),
            # A mere correlation has long tails of its own, so its fences take in more of the rows.
            (every, None, sums.compress(loose & ~tight, 1), _SUM_TOLERANCE, handful),
        ]:
            if not coefficients.size:
                continue
            errors = project(_terms(rows, columns, origin), coefficients)
            fences = Fences.fit(errors, tolerance, outside)
            broken = fences.crossed(errors).any(axis=1).sum()
            if broken <= max(2, _OFTEN * len(rows)):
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


def _errors(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the combination that gives its prediction error, and the variance left."""
    for _ in range(3):
        spread = terms.std(axis=0, dtype=np.float64)
        spread[spread == 0] = np.inf
        scaled = (terms - terms.mean(axis=0)) / spread
        precision = np.linalg.inv(scaled.T @ scaled / len(terms) + _RIDGE * np.eye(len(spread)))
        # The rows that break a relation must not blur it: fit again without the worst.
        remoteness = ((scaled @ precision) * scaled).sum(axis=1)
        terms = terms[np.argsort(remoteness, kind="stable")[: int(0.98 * len(terms))]]
    left = 1 / np.diag(precision)
    in_own_units = np.where(np.isfinite(spread), spread, 0) / spread[:, None]
    return np.ascontiguousarray(precision * left * in_own_units, np.float32), left
