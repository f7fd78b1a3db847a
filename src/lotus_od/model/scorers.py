"""From judged rows to scores, for each method."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lotus_od.checks import Evidence
from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.spec import MAX_ROWS, PipelineSpec
from lotus_od.model import incidents
from lotus_od.model.clean import Ceilings
from lotus_od.model.correction import Correction
from lotus_od.model.examiner import Examiner, Part
from lotus_od.model.excuses import Excuses
from lotus_od.model.findings import Weighed
from lotus_od.model.isolation import isolation
from lotus_od.model.judgement import Judgement, raise_doubtful, row_scores
from lotus_od.model.reviewed import Reviewed, above_threshold
from lotus_od.model.sample import FitSample
from lotus_od.model.threshold import DEFAULT_THRESHOLD
from lotus_od.storage.codec import Variant, added_field
from lotus_od.weighing import Weigher

if TYPE_CHECKING:
    from lotus_od.detectors.paper import FittedPaper

# An ordinary row that is estimated to be an outlier for sure just reaches the threshold.
_POINTS_PER_VERDICT = DEFAULT_THRESHOLD


@dataclass(frozen=True, eq=False)
class DefaultScorer(Variant):
    """The checks' evidence and the detectors' score, weighed together, with any verdicts applied.

    A row that is probably wrong stays above the threshold until it, or its rule, is dismissed.
    `timeless` are the features that do not move on with time. A clean fit has `ceilings`.
    """

    examiner: Examiner
    weigher: Weigher
    reviewed: Reviewed | None = None
    correction: Correction | None = None
    doubt_weight: float = 0.0
    timeless: tuple[int, ...] = added_field(())
    ceilings: Ceilings | None = added_field(None)

    def judge(self, part: Part, evidence: list[Evidence]) -> tuple[Judgement, Weighed]:
        examiner = self.examiner
        suspects = examiner.suspects(part, evidence)
        cells, rows = self.weigher.weigh(suspects, part.oddness, examiner.tails, examiner.shape)
        weighed = Weighed(suspects, cells, np.maximum(rows, isolation(part, examiner.tails)))
        judged = Judgement(
            part.rows, part.faults, part.ranking, weighed.for_ranking(), *weighed.leading_rules()
        )
        if part.resemblance:
            judged = part.resemblance.added_to(judged)
        return self.ceilings.apply(judged) if self.ceilings else judged, weighed

    def findings(self, part: Part, weighed: Weighed) -> pl.DataFrame:
        """By row, and the foremost first."""
        found = weighed.findings(part.table, partial(self.excuses.cover, rows=part.rows))
        if part.resemblance is None or incidents.RULE in self.excuses.rules:
            return found
        alike = incidents.incident_findings(self.examiner.incidents, part.resemblance, part.table)
        return pl.concat([alike, found]).sort("row", maintain_order=True)

    def score(self, judged: Judgement, change: np.ndarray | None = None) -> np.ndarray:
        """`change` is `self.change(judged)`, if that is at hand."""
        scores = self.uncorrected(judged)
        if self.reviewed is None:
            return scores
        wrong = scores > DEFAULT_THRESHOLD
        scores += _POINTS_PER_VERDICT * (self.change(judged) if change is None else change)
        scores[wrong] = above_threshold(scores[wrong])
        return self.reviewed.enforce(judged, scores, np.array(self.timeless, int))

    def uncorrected(self, judged: Judgement) -> np.ndarray:
        """The scores without the excused rules, and otherwise as before any verdict."""
        probability = self.excuses.probabilities(judged)
        return raise_doubtful(
            row_scores(judged.oddness, probability), probability, self.doubt_weight
        )

    def change(self, judged: Judgement) -> np.ndarray:
        """How far the verdicts move each row's estimated verdict."""
        correction = self.correction
        assert correction is not None

        def change(_: np.ndarray, at: np.ndarray) -> np.ndarray:
            return correction.change(correction.space.place(judged[at]))

        return by_blocks(change, judged.rows, np.arange(len(judged)))

    @property
    def excuses(self) -> Excuses:
        return Excuses.none() if self.reviewed is None else self.reviewed.excuses

    def oddness(self, matrix: np.ndarray) -> np.ndarray:
        """The detectors' score of encoded rows, with what verdicts have taught."""
        rows = self.examiner.units.apply(matrix)
        scores = by_blocks(self.examiner.ensemble.score, rows)
        if self.correction is None:
            return scores
        return scores + _POINTS_PER_VERDICT * self.change(Judgement.without_checks(rows, scores))

    def corrected(self, sample: FitSample, on_sample: Judgement, new: Reviewed) -> "DefaultScorer":
        """This scorer with further verdicts."""
        reviewed = new.after(self.reviewed)
        correction = Correction.fit(sample.row_space, reviewed, on_sample)
        encoder = sample.encoder
        timeless = [
            at for at, name in enumerate(encoder.output_to_input) if name not in encoder.periods
        ]
        return replace(self, reviewed=reviewed, correction=correction, timeless=tuple(timeless))


@dataclass(frozen=True, eq=False)
class PaperScorer(Variant):
    """One PyOD detector, with PyOD's own scores. It is stored as its recipe, and refitted."""

    pipeline: PipelineSpec
    matrix: np.ndarray
    seed: int

    @cached_property
    def fitted(self) -> "FittedPaper":
        from lotus_od.detectors.paper import fit_paper

        return fit_paper(self.pipeline, self.matrix[:MAX_ROWS], self.seed)

    def oddness(self, matrix: np.ndarray) -> np.ndarray:
        return self.fitted.score(matrix)

    def sample_scores(self) -> np.ndarray:
        """PyOD scores the fitted rows differently from new ones: a row is not its own neighbour."""
        return np.concatenate([self.fitted.train_scores, self.oddness(self.matrix[MAX_ROWS:])])
