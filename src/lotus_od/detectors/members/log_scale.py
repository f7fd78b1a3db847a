"""The common scale on which the scores of different detectors can be added."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LogScale:
    """The logarithm of a score, in units of its standard deviation over the fitted rows."""

    floor: float
    deviation: float

    @classmethod
    def fit(cls, scores: np.ndarray) -> "LogScale":
        # The floor keeps duplicates, which may score zero, from stretching the scale.
        floor = 0.1 * float(scores.mean()) + 1e-6
        return cls(floor, max(float(np.log(scores + floor).std()), 0.01))

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return np.log(scores.astype(np.float64) + self.floor) / self.deviation
