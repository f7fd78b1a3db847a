"""From judged rows to scores, for each method."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lotus_od.checks import Evidence
from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.paper import MAX_ROWS, FittedPaper, fit_paper
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model import incidents
from lotus_od.model.correction import Correction
from lotus_od.model.examiner import Examiner, Part
from lotus_od.model.findings import Weighed
from lotus_od.model.isolation import isolation
from lotus_od.model.judgement import PROBABLY_WRONG, Judgement, raise_doubtful, row_scores
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.sample import FitSample
from lotus_od.model.threshold import DEFAULT_THRESHOLD, threshold_after_verdicts
from lotus_od.storage.codec import Variant
from lotus_od.weighing import Weigher


@dataclass(frozen=True, eq=False)
class DefaultScorer(Variant):
    """The checks' evidence and the detectors' score, weighed together, with any verdicts applied.

    `cut` is the automatic threshold. A row that is probably wrong never scores below it.
    """

    examiner: Examiner
    weigher: Weigher
    reviewed: Reviewed | None = None
    correction: Correction | None = None
    cut: float = DEFAULT_THRESHOLD
    doubt_weight: float = 0.0

    def judge(self, part: Part, evidence: list[Evidence]) -> tuple[Judgement, Weighed]:
        examiner = self.examiner
        suspects = examiner.suspects(part, evidence)
        cells, rows = self.weigher.weigh(suspects, part.oddness, examiner.tails, examiner.shape)
        weighed = Weighed(suspects, cells, np.maximum(rows, isolation(part, examiner.tails)))
        judged = Judgement(
            part.rows, part.faults, part.ranking, weighed.for_ranking(), *weighed.leading_rules()
        )
        return part.resemblance.added_to(judged) if part.resemblance else judged, weighed

    def findings(self, part: Part, weighed: Weighed) -> pl.DataFrame:
        """By row, and the foremost first."""
        found = weighed.findings(part.table, self.excused)
        if part.resemblance is None or incidents.RULE in self.excused:
            return found
        alike = incidents.incident_findings(self.examiner.incidents, part.resemblance, part.table)
        return pl.concat([alike, found]).sort("row", maintain_order=True)

    def score(self, judged: Judgement) -> np.ndarray:
        scores = self._before_correction(judged)
        if self.reviewed is None:
            return scores
        if self.correction is not None:
            scores = by_blocks(self.correction.apply, judged.rows, scores)
        wrong = judged.excusing(self.excused) > PROBABLY_WRONG
        scores[wrong] = scores[wrong].clip(min=self.cut + 0.01)
        return self.reviewed.enforce(judged, scores)

    def _before_correction(self, judged: Judgement) -> np.ndarray:
        probability = judged.excusing(self.excused)
        return raise_doubtful(
            row_scores(judged.oddness, probability), probability, self.doubt_weight
        )

    @cached_property
    def excused(self) -> np.ndarray:
        return np.empty(0) if self.reviewed is None else self.reviewed.excused_rules()

    def oddness(self, matrix: np.ndarray) -> np.ndarray:
        """The detectors' score of encoded rows, with what verdicts have taught."""
        rows = self.examiner.units.apply(matrix)
        scores = by_blocks(self.examiner.ensemble.score, rows)
        return scores if self.correction is None else by_blocks(self.correction.apply, rows, scores)

    def corrected(self, sample: FitSample, on_sample: Judgement, new: Reviewed) -> "DefaultScorer":
        """This scorer with further verdicts."""
        reviewed = new.after(self.reviewed)
        scorer = replace(self, reviewed=reviewed, correction=None, cut=DEFAULT_THRESHOLD)
        # A verdict on a row with a fault is about that cell, and says nothing of similar rows.
        telling, reference = reviewed[reviewed.judged.faults == 0], sample.reference()
        if not len(telling.judged):
            return scorer
        priors = (
            scorer._before_correction(judged)
            for judged in (telling.judged, on_sample[reference.positions])
        )
        correction = Correction.fit(telling.judged.rows, telling.is_outlier, reference, *priors)
        scorer = replace(scorer, correction=correction, cut=-np.inf)
        return replace(scorer, cut=threshold_after_verdicts(scorer.score(on_sample), sample.n_rows))


@dataclass(frozen=True, eq=False)
class PaperScorer(Variant):
    """One PyOD detector, with PyOD's own scores. It is stored as its recipe, and refitted."""

    pipeline: PipelineSpec
    matrix: np.ndarray
    seed: int

    @cached_property
    def fitted(self) -> FittedPaper:
        return fit_paper(self.pipeline, self.matrix[:MAX_ROWS], self.seed)

    def oddness(self, matrix: np.ndarray) -> np.ndarray:
        return self.fitted.score(matrix)

    def sample_scores(self) -> np.ndarray:
        """PyOD scores the fitted rows differently from new ones: a row is not its own neighbour."""
        return np.concatenate([self.fitted.train_scores, self.oddness(self.matrix[MAX_ROWS:])])
