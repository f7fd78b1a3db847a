"""A new table's rows in the features and units of the known table that it matches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.recognition.matching import Match
from lotus_od.recognition.shapes import Shapes
from lotus_od.storage.codec import require


@dataclass(frozen=True, eq=False)
class Conversion:
    """For each known feature: the new table's feature and column, and their factor and offset.

    Values come out as the forest takes them. A feature without a partner stays at its centre, 0.
    """

    features: np.ndarray
    columns: tuple[str, ...]
    factors: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        shapes = {each.shape for each in (self.features, self.factors, self.offsets)}
        require(shapes == {(len(self.columns),)}, "a conversion for each feature")

    @classmethod
    def of(cls, match: Match, known: Shapes) -> Self:
        width = len(known.columns)
        features, columns, (factors, offsets) = (
            np.zeros(width, int),
            [""] * width,
            np.zeros((2, width)),
        )
        for pair in match.pairs:
            at = pair.known
            features[at], columns[at] = pair.feature, pair.column
            factors[at] = pair.factor / known.spread[at]
            offsets[at] = (pair.offset - known.centre[at]) / known.spread[at]
        return cls(features, tuple(columns), factors, offsets)

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        values = matrix[:, self.features].clip(-1e150, 1e150)
        return (values * self.factors + self.offsets).clip(-1e30, 1e30)
