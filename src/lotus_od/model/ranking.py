"""The ranker, fitted to one table: from the detectors' score to the order of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.members import Member, Reference, relative_cost
from lotus_od.detectors.members.log_scale import LogScale
from lotus_od.detectors.pooled_tails import SUMS, PooledTails
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model.ensemble import Vote
from lotus_od.model.threshold import median_and_spread
from lotus_od.weighing.ranker import Ranker
from lotus_od.weighing.trees import Trees

# The trees level off past the scores that they have seen. The detectors' score, added at this
# weight, keeps gross rows in order.
_DETECTORS_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class RowFeatures:
    """What the ranker sees of a row. All but the first are standardised within the table.

    A detector that fails, or is too slow for the table's width, has no vote and counts as 0.
    """

    votes: tuple[Vote | None, ...]
    tails: PooledTails
    centres: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(
        cls, pipelines: Sequence[PipelineSpec], reference: Reference, oddness: np.ndarray
    ) -> Self:
        votes = tuple(_vote(spec, reference) for spec in pipelines)
        draft = cls(votes, PooledTails.fit(reference, oddness), np.empty(0), np.empty(0))
        raw = by_blocks(draft._raw, reference.rows)
        return replace(draft, centres=np.median(raw, axis=0), spreads=raw.std(axis=0).clip(1e-3))

    @staticmethod
    def names(pipelines: Sequence[PipelineSpec]) -> list[str]:
        return ["oddness", *(spec.key for spec in pipelines), *SUMS]

    def of(self, rows: np.ndarray, oddness: np.ndarray) -> np.ndarray:
        standardised = (self._raw(rows) - self.centres) / self.spreads
        return np.column_stack([oddness, standardised]).astype(np.float32)

    def _raw(self, rows: np.ndarray) -> np.ndarray:
        scores = (v(v.member.score(rows)) if v else np.zeros(len(rows)) for v in self.votes)
        return np.column_stack([*scores, self.tails.sums(rows)])


def _vote(spec: PipelineSpec, reference: Reference) -> Vote | None:
    if relative_cost(spec, reference.rows.shape[1]) > 0.5:
        return None
    try:
        member = Member.fit(spec, reference)
        scores = np.asarray_chkfinite(by_blocks(member.score, reference.rows))
    except (ValueError, ArithmeticError):
        return None
    return Vote(member, LogScale.fit(scores), 1.0)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Its scores are in robust standard deviations above the median row, as the detectors' are."""

    features: RowFeatures
    trees: Trees
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(cls, ranker: Ranker, reference: Reference, oddness: np.ndarray) -> Self | None:
        if ranker.trees is None:
            return None
        draft = cls(RowFeatures.fit(ranker.pipelines, reference, oddness), ranker.trees)
        centre, spread = median_and_spread(by_blocks(draft.score, reference.rows, oddness))
        return replace(draft, centre=centre, spread=spread)

    def score(self, rows: np.ndarray, oddness: np.ndarray) -> np.ndarray:
        log_odds = self.trees.log_odds(self.features.of(rows, oddness))
        return (log_odds + _DETECTORS_WEIGHT * oddness - self.centre) / self.spread
