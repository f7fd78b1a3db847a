"""A cell so far outside its column's range that it is an outlier whatever the rest of the row."""

from dataclasses import dataclass

import numpy as np

# Tukey's factor for "far out", applied to the range of the middle 99% of a column.
_FAR_OUT = 3
_TAIL = 0.005
_MIN_ROWS = 20


@dataclass(frozen=True)
class Fences:
    """Members can miss such a cell: ranks stop at the range's end, and many columns dilute it."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray) -> "Fences":
        ordered = np.sort(rows, axis=0)
        beyond = int(np.ceil(_TAIL * len(rows))) if len(rows) >= _MIN_ROWS else 0
        low, high = ordered[beyond], ordered[-1 - beyond]
        # In a column that is nearly always one value, only the unseen is out of range.
        low, high = np.where(low < high, [low, high], ordered[[0, -1]])
        margin = np.where(low < high, _FAR_OUT * (high - low), np.inf)
        return cls(low - margin, high + margin)

    def crossed(self, rows: np.ndarray) -> np.ndarray:
        """For each cell, whether it lies outside."""
        return (rows < self.low) | (rows > self.high)
