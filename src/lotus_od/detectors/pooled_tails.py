"""Where each of a row's cells lies in its column, summed over the row in several ways."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.compute.jit import kernel
from lotus_od.detectors.members import Reference
from lotus_od.detectors.members.kernels import count_below

SUMS = (
    "low",  # The surprise of each cell as a low value: minus the log of the share at or below it.
    "high",
    "either",  # The greater of the two.
    "long_tail",  # The surprise on the side to which the column is skewed, weighted by that skew.
    "short_tail",
    "rarity",  # Minus the log of the share of equal values.
    "at_minimum",
    "at_maximum",
    "leaning",  # The cell's rank, counted in the direction in which the column's odd rows lie.
)
_KNOTS, _MOST_SKEW = 256, 4.0


@dataclass(frozen=True, eq=False)
class PooledTails:
    """`ordered` has some quantiles of each feature. A category's features have no `weight`."""

    ordered: np.ndarray
    weight: np.ndarray
    skew: np.ndarray
    lean: np.ndarray

    @classmethod
    def fit(cls, reference: Reference, oddness: np.ndarray) -> Self:
        """`oddness` is a first score of the reference's rows."""
        rows, weight = reference.rows, (~reference.nominal).astype(np.float32)
        knots = np.linspace(0, len(rows) - 1, min(len(rows), _KNOTS)).round().astype(int)
        ordered = np.ascontiguousarray(np.sort(rows, axis=0)[knots].T)
        centred = rows - rows.mean(axis=0, dtype=np.float64)
        skew = (centred * centred * centred).mean(axis=0) / (centred.std(axis=0) ** 3 + 1e-30)
        ranks = sum(count_below(rows, ordered)) / (2 * len(knots)) - 0.5
        # Ranks of the score, so that one gross row does not set every column's direction.
        lean = oddness.argsort().argsort() @ ranks / len(rows) ** 2
        return cls(
            ordered, weight, skew.clip(-_MOST_SKEW, _MOST_SKEW).astype("f4"), lean.astype("f4")
        )

    def sums(self, rows: np.ndarray) -> np.ndarray:
        """A column for each of `SUMS`."""
        size = self.ordered.shape[1]
        surprise = -np.log(np.arange(size + 1).clip(0.5) / size).astype(np.float32)
        counts = count_below(rows, self.ordered)
        return _sums(*counts, surprise, self.weight, self.skew, self.lean)


@kernel
def _sums(
    below: np.ndarray,
    at_or_below: np.ndarray,
    surprise: np.ndarray,
    weight: np.ndarray,
    skew: np.ndarray,
    lean: np.ndarray,
) -> np.ndarray:
    size, out = len(surprise) - 1, np.zeros((len(below), len(SUMS)), np.float32)
    for row in range(len(below)):
        total = out[row]
        for j in range(len(weight)):
            if not weight[j]:
                continue
            less, most = below[row, j], at_or_below[row, j]
            low, high = surprise[most], surprise[size - less]
            total[0] += low
            total[1] += high
            total[2] += max(low, high)
            total[3] += (abs(skew[j]) + 0.1) * (high if skew[j] > 0 else low)
            total[4] += low if skew[j] > 0 else high
            total[5] += surprise[max(most - less, 1)]
            total[6] += less == 0
            total[7] += most == size
            total[8] += lean[j] * ((less + most) / (2 * size) - 0.5)
    return out
