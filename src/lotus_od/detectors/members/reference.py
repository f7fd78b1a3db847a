"""The frozen rows that members are fitted on."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.members.families import fit_knn, score_knn
from lotus_od.detectors.members.kernels import rescale
from lotus_od.detectors.members.log_scale import LogScale
from lotus_od.detectors.members.scaling import SCALINGS, State, apply_scaling

# Scalings and score distributions are estimated on the sample; a detector sees a part of it.
SAMPLE_ROWS = 4096
_MIN_ROWS_TO_THIN = 10


@dataclass(frozen=True)
class Units:
    """Each column's median and typical deviation. Members see only values in these units,
    so a column's own unit and offset cannot matter."""

    centre: np.ndarray
    unit: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, nominal: np.ndarray) -> "Units":
        centre = np.sort(X, axis=0)[len(X) // 2]
        half_deviations = np.sort(np.abs(X / 2 - centre / 2), axis=0)
        # The median of the deviations that are not zero: a mostly constant column has one too.
        middle = len(X) - 1 - np.count_nonzero(half_deviations, axis=0) // 2
        half_unit = half_deviations[middle, np.arange(X.shape[1])]
        return cls(centre, np.where((half_unit > 0) & ~nominal, 2 * half_unit.clip(max=1e307), 1.0))

    def apply(self, X: np.ndarray) -> np.ndarray:
        return rescale(np.ascontiguousarray(X, dtype=np.float64), self.centre, self.unit)


class Reference:
    """A seeded sample of a table, with the trimmings and scalings that its members share.

    `nominal` marks the features that stand for a category. They get a fixed weight, since
    scaling them by their spread would make an outlier of every minority.
    """

    def __init__(self, X: np.ndarray, seed: int, nominal: np.ndarray | None = None) -> None:
        self.seed = seed
        self.nominal = np.zeros(X.shape[1], bool) if nominal is None else nominal
        self.units = Units.fit(X, self.nominal)
        self.positions = np.random.default_rng(seed).permutation(len(X))[:SAMPLE_ROWS]
        self.rows = self.units.apply(X[self.positions])
        # Wide tables get fewer, which bounds the cost of a neighbour search.
        self.detector_rows = int(np.clip(2**16 // X.shape[1] // 64 * 64, 256, 1024))
        self._scalings: dict[tuple[str, float], State] = {}

    @cached_property
    def _most_ordinary_first(self) -> np.ndarray:
        oddness = np.zeros(len(self.rows))
        for name in ("robust", "rank"):
            scaled = apply_scaling(self.scaling(name, trim=0), self.rows)
            # A wide neighbourhood, so that a tight cluster of outliers cannot vouch for itself.
            state = fit_knn(scaled[: self.detector_rows], np.random.default_rng(0), share=0.25)
            scores = by_blocks(partial(score_knn, state), scaled)
            oddness += LogScale.fit(scores).apply(scores)
        return np.argsort(oddness, kind="stable")

    def ordinary(self, trim: float) -> np.ndarray:
        """Which rows remain without the share `trim` that a first pass finds oddest."""
        if trim == 0:
            return np.arange(len(self.rows))
        return np.sort(self._most_ordinary_first[: max(2, round((1 - trim) * len(self.rows)))])

    def thinned(self, trim: float) -> np.ndarray:
        """As `ordinary`, but gradually: the odder a row, the less likely it is to stay.

        A few rows of a rare but ordinary kind remain to speak for the rest of their kind.
        """
        if trim == 0 or len(self.rows) < _MIN_ROWS_TO_THIN:
            return self.ordinary(trim)
        oddness = np.linspace(0, 1, len(self.rows))
        # Systematic sampling: a row stays whenever the chances add up to another whole row.
        stays = np.diff(np.cumsum(1 - oddness ** (1 / trim - 1)).round(), prepend=0) > 0
        return np.sort(self._most_ordinary_first[stays])

    def scaling(self, name: str, trim: float) -> State:
        if (name, trim) not in self._scalings:
            kept = self.rows[self.ordinary(trim)]
            self._scalings[name, trim] = SCALINGS[name](kept, self.rows, self.nominal)
        return self._scalings[name, trim]
