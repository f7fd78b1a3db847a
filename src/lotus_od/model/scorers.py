"""From an encoded matrix to scores, for each method."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.members import Reference, Units
from lotus_od.detectors.paper import MAX_ROWS, FittedPaper, fit_paper
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model.correction import Correction
from lotus_od.model.ensemble import Ensemble
from lotus_od.model.fences import Fences, Relations
from lotus_od.model.sample import FitSample
from lotus_od.model.threshold import CERTAIN, automatic_threshold, odd_share, threshold_for_share
from lotus_od.model.verdicts import Verdicts
from lotus_od.selection import Recommendation

NO_ROWS = np.empty(0, np.intp)
_PYOD_CONTAMINATION = 0.1
_PRIOR_VERDICTS = 5


@dataclass(frozen=True, eq=False)
class DefaultScorer:
    """The ensemble, with certain outliers lifted above it and any verdicts applied."""

    units: Units
    fences: Fences
    relations: Relations
    ensemble: Ensemble
    odd_share: float
    verdicts: Verdicts | None = None
    correction: Correction | None = None

    @classmethod
    def fit(
        cls, sample: FitSample, recommendation: Recommendation
    ) -> tuple["DefaultScorer", Recommendation]:
        reference = Reference(sample.matrix, sample.seed)
        ensemble, as_fitted = Ensemble.fit(recommendation, reference)
        fences = Fences.fit(reference.units.apply(sample.matrix))
        parts = reference.units, fences, Relations.fit(reference), ensemble
        return cls(*parts, odd_share(reference)), as_fitted

    def score(self, matrix: np.ndarray, faulty: np.ndarray = NO_ROWS) -> np.ndarray:
        """`faulty` lists the rows that have a cell which the matrix cannot express."""
        has_fault = np.zeros(len(matrix), bool)
        has_fault[faulty] = True
        return by_blocks(self._score_block, matrix, has_fault)

    def _score_block(self, matrix: np.ndarray, has_fault: np.ndarray) -> np.ndarray:
        rows = self.units.apply(matrix)
        scores = self.ensemble.score(rows)
        certain = has_fault | self.fences.crossed(rows) | self.relations.crossed(rows)
        scores[certain] = CERTAIN + np.logaddexp(0, scores[certain])
        if self.correction is not None:
            scores = self.correction.apply(rows, scores)
        return scores if self.verdicts is None else self.verdicts.enforce(rows, scores)

    def score_on_merit(self, matrix: np.ndarray) -> np.ndarray:
        """Scores with all that verdicts have taught, but with no row held to its own verdict."""
        return replace(self, verdicts=None).score(matrix)

    def sample_scores(self, sample: FitSample) -> np.ndarray:
        return self.score(sample.matrix, sample.faulty)

    def threshold(self, scores: np.ndarray) -> float:
        """Verdicts shrink the share to flag in step with how many of them were dismissals."""
        verdicts = np.empty(0) if self.verdicts is None else self.verdicts.is_outlier
        upheld = (verdicts.sum() + _PRIOR_VERDICTS) / (len(verdicts) + _PRIOR_VERDICTS)
        return automatic_threshold(scores, self.odd_share * upheld)

    def corrected(
        self, sample: FitSample, matrix: np.ndarray, faulty: np.ndarray, is_outlier: np.ndarray
    ) -> "DefaultScorer":
        """This scorer with further verdicts, on the rows of `matrix`."""
        plain = replace(self, verdicts=None, correction=None)
        new = Verdicts(self.units.apply(matrix), plain.score(matrix, faulty), is_outlier)
        verdicts, reference = new.after(self.verdicts), Reference(sample.matrix, sample.seed)
        correction = Correction.fit(verdicts, reference, self.ensemble.score)
        return replace(self, verdicts=verdicts, correction=correction)

    def state(self) -> dict[str, Any]:
        return {
            "units": vars(self.units),
            "fences": vars(self.fences),
            "relations": asdict(self.relations),
            "ensemble": self.ensemble.state(),
            "odd_share": self.odd_share,
            "verdicts": self.verdicts and vars(self.verdicts),
            "correction": self.correction and self.correction.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], sample: FitSample) -> "DefaultScorer":
        return cls(
            Units(**state["units"]),
            Fences(**state["fences"]),
            Relations(state["relations"]["coefficients"], Fences(**state["relations"]["fences"])),
            Ensemble.from_state(state["ensemble"]),
            state["odd_share"],
            state["verdicts"] and Verdicts(**state["verdicts"]),
            state["correction"] and Correction.from_state(state["correction"]),
        )


@dataclass(frozen=True, eq=False)
class PaperScorer:
    """One PyOD detector, with PyOD's own scores. It is stored as its recipe, and refitted."""

    fitted: FittedPaper

    @classmethod
    def fit(
        cls, sample: FitSample, recommendation: Recommendation
    ) -> tuple["PaperScorer", Recommendation]:
        scorer = cls.from_state({"pipeline": recommendation.pipelines[0].key}, sample)
        fitted = scorer.fitted
        return scorer, replace(recommendation, pipelines=(fitted.spec,), notes=fitted.notes)

    def score(self, matrix: np.ndarray, faulty: np.ndarray = NO_ROWS) -> np.ndarray:
        return self.fitted.score(matrix)

    score_on_merit = score

    def sample_scores(self, sample: FitSample) -> np.ndarray:
        """PyOD scores the fitted rows differently from new ones: a row is not its own neighbour."""
        return np.concatenate([self.fitted.train_scores, self.score(sample.matrix[MAX_ROWS:])])

    def threshold(self, scores: np.ndarray) -> float:
        return threshold_for_share(scores, _PYOD_CONTAMINATION)

    def state(self) -> dict[str, Any]:
        return {"pipeline": self.fitted.spec.key}

    @classmethod
    def from_state(cls, state: dict[str, Any], sample: FitSample) -> "PaperScorer":
        spec = PipelineSpec.from_key(state["pipeline"])
        return cls(fit_paper(spec, sample.matrix[:MAX_ROWS], sample.seed))


Scorer = DefaultScorer | PaperScorer
SCORERS: dict[str, type[Scorer]] = {"default": DefaultScorer, "paper": PaperScorer}
