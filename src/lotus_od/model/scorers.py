"""From an encoded matrix to scores, for each method."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.members import Units
from lotus_od.detectors.paper import MAX_ROWS, FittedPaper, fit_paper
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model.alarms import Alarms
from lotus_od.model.correction import Correction
from lotus_od.model.ensemble import Ensemble
from lotus_od.model.sample import FitSample
from lotus_od.model.threshold import (
    HIGHEST_CUT,
    automatic_threshold,
    odd_share,
    threshold_for_share,
)
from lotus_od.model.verdicts import Verdicts, lifted
from lotus_od.selection import Recommendation

_PYOD_CONTAMINATION = 0.1
_PRIOR_VERDICTS = 5


@dataclass(frozen=True, eq=False)
class DefaultScorer:
    """The ensemble, with certain outliers lifted above it and any verdicts applied."""

    units: Units
    alarms: Alarms
    ensemble: Ensemble
    odd_share: float
    verdicts: Verdicts | None = None
    correction: Correction | None = None

    @classmethod
    def fit(
        cls, sample: FitSample, recommendation: Recommendation
    ) -> tuple["DefaultScorer", Recommendation]:
        reference = sample.reference()
        ensemble, as_fitted = Ensemble.fit(recommendation, reference)
        alarms = Alarms.fit(sample.matrix, reference)
        return cls(reference.units, alarms, ensemble, odd_share(reference)), as_fitted

    def score(self, matrix: np.ndarray, faults: np.ndarray) -> np.ndarray:
        """`faults` holds each row's code for the cells that the matrix cannot express."""
        return by_blocks(self._score_block, matrix, faults)

    def _score_block(self, matrix: np.ndarray, faults: np.ndarray) -> np.ndarray:
        rows = self.units.apply(matrix)
        scores = self.ensemble.score(rows)
        if self.correction is not None:
            scores = self.correction.apply(rows, scores)
        certain = self.alarms.raised(rows, faults)
        scores[certain] = lifted(scores[certain])
        return scores if self.verdicts is None else self.verdicts.enforce(rows, faults, scores)

    def score_on_merit(self, matrix: np.ndarray) -> np.ndarray:
        """Scores with all that verdicts have taught, but with no row held to its own verdict."""
        return replace(self, verdicts=None).score(matrix, np.zeros(len(matrix), np.uint64))

    def sample_scores(self, sample: FitSample) -> np.ndarray:
        return self.score(sample.matrix, sample.faults)

    def threshold(self, scores: np.ndarray, share: float | None) -> float:
        """The cut for the user's `share` of the rows, or else the automatic one."""
        if share is not None:
            cut = threshold_for_share(scores, share)
            return cut if self.verdicts is None else float(np.clip(cut, 0, HIGHEST_CUT))
        # Verdicts shrink the share to flag in step with how many of them were dismissals.
        verdicts = np.empty(0) if self.verdicts is None else self.verdicts.is_outlier
        upheld = (verdicts.sum() + _PRIOR_VERDICTS) / (len(verdicts) + _PRIOR_VERDICTS)
        return automatic_threshold(scores, self.odd_share * upheld)

    def corrected(
        self, sample: FitSample, matrix: np.ndarray, faults: np.ndarray, is_outlier: np.ndarray
    ) -> "DefaultScorer":
        """This scorer with further verdicts, on the rows of `matrix`."""
        verdicts = Verdicts(self.units.apply(matrix), faults, is_outlier).after(self.verdicts)
        # A verdict on a row with a fault is about that cell, and says nothing of similar rows.
        telling, correction = verdicts[verdicts.faults == 0], None
        if len(telling.rows):
            reference = sample.reference()
            correction = Correction.fit(telling, reference, self.ensemble.score)
        alarms = self.alarms.excusing(verdicts)
        return replace(self, alarms=alarms, verdicts=verdicts, correction=correction)

    def state(self) -> dict[str, Any]:
        return {
            "units": vars(self.units),
            "alarms": self.alarms.state(),
            "ensemble": self.ensemble.state(),
            "odd_share": self.odd_share,
            "verdicts": self.verdicts and vars(self.verdicts),
            "correction": self.correction and self.correction.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], sample: FitSample) -> "DefaultScorer":
        return cls(
            Units(**state["units"]),
            Alarms.from_state(state["alarms"]),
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

    def score(self, matrix: np.ndarray, faults: np.ndarray | None = None) -> np.ndarray:
        return self.fitted.score(matrix)

    score_on_merit = score

    def sample_scores(self, sample: FitSample) -> np.ndarray:
        """PyOD scores the fitted rows differently from new ones: a row is not its own neighbour."""
        return np.concatenate([self.fitted.train_scores, self.score(sample.matrix[MAX_ROWS:])])

    def threshold(self, scores: np.ndarray, share: float | None) -> float:
        return threshold_for_share(scores, _PYOD_CONTAMINATION if share is None else share)

    def state(self) -> dict[str, Any]:
        return {"pipeline": self.fitted.spec.key}

    @classmethod
    def from_state(cls, state: dict[str, Any], sample: FitSample) -> "PaperScorer":
        spec = PipelineSpec.from_key(state["pipeline"])
        return cls(fit_paper(spec, sample.matrix[:MAX_ROWS], sample.seed))


Scorer = DefaultScorer | PaperScorer
SCORERS: dict[str, type[Scorer]] = {"default": DefaultScorer, "paper": PaperScorer}
