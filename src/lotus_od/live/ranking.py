"""All rows of a table, ranked again for each new set of verdicts without reading them again."""

from dataclasses import dataclass, replace

import numpy as np

from lotus_od.compute.blocks import in_threads
from lotus_od.model.fitted import Model
from lotus_od.model.judgement import Judgement
from lotus_od.model.review_order import review_order
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.scorers import DefaultScorer
from lotus_od.review.store import OUTLIER, UNREVIEWED

_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Ranked:
    """The scores and flags are those that `lotus detect --verdicts` gives."""

    scorer: DefaultScorer
    judged: Judgement
    change: np.ndarray
    scores: np.ndarray
    flagged: np.ndarray

    def to_review(self, among: np.ndarray, count: int) -> np.ndarray:
        return review_order(self.scorer, self.judged, among, count, self.change)


class Reranker:
    def __init__(self, model: Model, judged: Judgement) -> None:
        self._model, self._judged = model, judged
        blocks = (judged[at : at + _BLOCK_ROWS] for at in range(0, len(judged), _BLOCK_ROWS))
        self._placed = list(in_threads(model.sample.row_space.place, blocks))

    def rank(self, verdicts: np.ndarray) -> Ranked:
        """`verdicts` has one for each row."""
        model, judged, rows = self._model, self._judged, np.flatnonzero(verdicts != UNREVIEWED)
        scorer, change = model.reviewable_scorer, np.zeros(len(judged))
        is_outlier = verdicts[rows] == OUTLIER
        if len(rows):
            scorer = model.scorer_with(Reviewed.of(judged[rows], is_outlier))
            assert scorer.correction is not None
            change = np.concatenate(list(in_threads(scorer.correction.change, self._placed)))
        scores = scorer.score(judged, change)
        flagged = scores > replace(model, scorer=scorer).threshold_for(scores)
        flagged[rows] = is_outlier
        return Ranked(scorer, judged, change, scores, flagged)
