"""What a knowledge base keeps of a team's own table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.recognition import misfit
from lotus_od.recognition.forest import Forest, extra_trees
from lotus_od.recognition.shapes import Shapes, rank_correlations, sampled_rows, usable_values
from lotus_od.storage.codec import require
from lotus_od.tables.columns.features import Feature

_MAX_FEATURES = 100


@dataclass(frozen=True, eq=False)
class Memory:
    """The shapes and rank correlations of the table's features, and a forest over them.

    Of a wide table's `width` features, it has those that told most of the incidents. The forest
    takes values from each shape's centre, in its spreads, and then the row's `Misfit`. `n_rows`
    went into the aggregates.
    """

    shapes: Shapes
    correlations: np.ndarray
    forest: Forest
    width: int
    n_rows: int

    def __post_init__(self) -> None:
        kept = len(self.shapes.columns)
        require(self.correlations.shape == (kept, kept), "a correlation for each pair")
        require(self.forest.features.max() < kept + misfit.FEATURES, "trees over the kept features")

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, features: Sequence[Feature]) -> Self | None:
        """None if no feature would mean anything in another table."""
        positions, values = usable_values(X, features)
        if not len(positions):
            return None
        rows = sampled_rows(len(X))
        shapes = Shapes.of(values[rows], [features[at] for at in positions])
        standard = ((values - shapes.centre) / shapes.spread).clip(-1e30, 1e30)
        kept = np.arange(len(positions))
        if len(kept) > _MAX_FEATURES:
            worth = extra_trees(32).fit(standard, y).feature_importances_
            kept = np.sort(np.argsort(-worth, kind="stable")[:_MAX_FEATURES])
        correlations = rank_correlations(values[np.ix_(rows, kept)]).astype(np.float16)
        forest = Forest.fit(misfit.Misfit.fit(standard[:, kept]).added_to(standard[:, kept]), y)
        return cls(shapes[kept], correlations, forest, len(positions), len(rows))
