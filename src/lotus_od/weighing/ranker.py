"""How odd a row is, given its detectors' scores: learnt from labelled tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.detectors.spec import PipelineSpec
from lotus_od.weighing.trees import Trees

_TREES = {"max_iter": 60, "max_depth": 4, "learning_rate": 0.1, "max_bins": 63}
_STEADY = {"min_samples_leaf": 150, "max_features": 0.3}
_KEPT_OUTLIERS, _KEPT_NORMAL = 30, 70
# Normal rows weigh this many times as much as outliers, which puts the top of the ranking first.
_ODDS = 10


@dataclass(frozen=True, eq=False)
class Examples:
    """Some rows of one labelled table. Its outliers weigh 1 together."""

    source_group: str
    features: np.ndarray
    is_outlier: np.ndarray

    @classmethod
    def of(cls, source_group: str, features: np.ndarray, y: np.ndarray) -> Self:
        """The rows come shuffled."""
        rows = np.r_[np.flatnonzero(y == 1)[:_KEPT_OUTLIERS], np.flatnonzero(y == 0)[:_KEPT_NORMAL]]
        return cls(source_group, features[rows], y[rows] == 1)

    @property
    def weights(self) -> np.ndarray:
        outliers = self.is_outlier
        return np.where(outliers, 1 / outliers.sum(), _ODDS / (~outliers).sum())


@dataclass(frozen=True, eq=False)
class Ranker:
    """Trees over the whole-row score, the further `pipelines` and the pooled tails of the cells.

    It has seen the labels of the source `groups`. Without `trees`, it changes no score.
    """

    trees: Trees | None = None
    pipelines: tuple[PipelineSpec, ...] = ()
    groups: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls,
        suites: Sequence[Sequence[Examples]],
        names: Sequence[str],
        further: Sequence[PipelineSpec],
    ) -> Self:
        """A suite weighs as the root of its source groups, and within it each group as one."""
        weights, tables = [], [table for suite in suites for table in suite]
        for suite in suites:
            groups = [table.source_group for table in suite]
            share = len(set(groups)) ** -0.5
            weights += [t.weights * share / groups.count(t.source_group) for t in suite]
        trees = Trees.fit(
            names,
            np.concatenate([table.features for table in tables]),
            np.concatenate([table.is_outlier for table in tables]),
            np.concatenate(weights),
            monotonic_cst=[1] + [0] * (len(names) - 1),
            **_TREES,
            **_STEADY,
        )
        return cls(trees, tuple(further), tuple(sorted({table.source_group for table in tables})))
