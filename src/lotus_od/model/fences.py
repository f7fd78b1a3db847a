"""A cell so far out that its row is an outlier whatever else it holds.

Members can miss such a cell: ranks stop at the end of the range, and many columns dilute one.
"""

from dataclasses import dataclass

import numpy as np

# The bulk of a column is its middle 99%. A fence stands this many tail lengths (from the 90%
# point to the bulk's end) outside it, and at least this share of its width: for a normal
# column that is eight standard deviations from the mean, and for a skewed one far more.
_TAIL_LENGTHS = 4.5
_WIDTHS = 0.9
OUTSIDE_BULK = 0.005
_MIN_ROWS = 20
_RARE = 0.002


@dataclass(frozen=True)
class Fences:
    """Bounds for each column."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(
        cls, rows: np.ndarray, least_margin: float = 0.0, outside: float = OUTSIDE_BULK
    ) -> "Fences":
        ordered = np.sort(rows, axis=0)
        beyond = int(np.ceil(outside * len(rows))) if len(rows) >= _MIN_ROWS else 0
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
        """For each cell, whether it lies outside."""
        return (rows < self.low) | (rows > self.high)
