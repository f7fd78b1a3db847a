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
from lotus_od.model.reviewed import Verdicts, lifted
from lotus_od.model.sample import FitSample
from lotus_od.model.threshold import (
    HIGHEST_CUT,
    automatic_threshold,
    odd_share,
    threshold_for_share,
)
from lotus_od.selection import Recommendation

_PYOD_CONTAMINATION = 0.1
_PRIOR_VERDICTS = 5
# A relation is only estimated, so breaking one raises a score but does not make it certain.
_BROKEN_RELATION = 4.0


@dataclass(frozen=True, eq=False)
class DefaultScorer:
    """The ensemble, with certain outliers lifted above it and any verdicts applied."""

    units: Units
    alarms: Alarms
    ensemble: Ensemble
    odd_share: float
    verdicts: Verdicts | None = None
    correction: Correction | None = None
    cut: float = -np.inf
    """The automatic threshold. A row with an alarm never scores below it."""
    on_sample: np.ndarray | None = None
    """The sample's scores, where finding the cut has already produced them."""

    @classmethod
    def fit(
        cls, sample: FitSample, recommendation: Recommendation
    ) -> tuple["DefaultScorer", Recommendation]:
        reference = sample.reference()
        ensemble, as_fitted = Ensemble.fit(recommendation, reference)
        alarms = Alarms.fit(sample.matrix, reference)
        return cls(reference.units, alarms, ensemble, odd_share(reference))._with_cut(
            sample
        ), as_fitted

    def score(self, matrix: np.ndarray, faults: np.ndarray) -> np.ndarray:
        """`faults` holds each row's code for the cells that the matrix cannot express."""
        return by_blocks(self._score_block, matrix, faults)

    def _score_block(self, matrix: np.ndarray, faults: np.ndarray) -> np.ndarray:
        rows = self.units.apply(matrix)
        scores, alarmed = self._before_verdicts(rows, faults)
        if self.correction is not None:
            scores = self.correction.apply(rows, scores)
        scores[alarmed] = scores[alarmed].clip(min=self.cut + 0.01)
        return scores if self.verdicts is None else self.verdicts.enforce(rows, faults, scores)

    def _before_verdicts(
        self, rows: np.ndarray, faults: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        wrong, broken = self.alarms.raised(rows, faults)
        scores = self.ensemble.score(rows) + _BROKEN_RELATION * broken
        scores[wrong] = lifted(scores[wrong])
        return scores, wrong | broken

    def _with_cut(self, sample: FitSample) -> "DefaultScorer":
        # Verdicts shrink the share to flag in step with how many of them were dismissals.
        verdicts = np.empty(0) if self.verdicts is None else self.verdicts.is_outlier
        upheld = (verdicts.sum() + _PRIOR_VERDICTS) / (len(verdicts) + _PRIOR_VERDICTS)
        scores = replace(self, cut=-np.inf).score(sample.matrix, sample.faults)
        cut = automatic_threshold(scores, self.odd_share * upheld, sample.n_rows)
        # Only rows with an alarm depend on the cut.
        alarmed = np.logical_or(*self.alarms.raised(self.units.apply(sample.matrix), sample.faults))
        scorer = replace(self, cut=cut)
        if alarmed.any():
            scores[alarmed] = scorer.score(sample.matrix[alarmed], sample.faults[alarmed])
        return replace(scorer, on_sample=scores)

    def score_on_merit(self, matrix: np.ndarray) -> np.ndarray:
        """Scores with all that verdicts have taught, but with no row held to its own verdict."""
        return replace(self, verdicts=None, cut=-np.inf).score(
            matrix, np.zeros(len(matrix), np.uint64)
        )

    def sample_scores(self, sample: FitSample) -> np.ndarray:
        if self.on_sample is None:
            return self.score(sample.matrix, sample.faults)
        return self.on_sample

    def threshold(self, scores: np.ndarray, share: float | None) -> float:
        """The cut for the user's `share` of the rows, or else the automatic one."""
        if share is None:
            return self.cut
        cut = threshold_for_share(scores, share)
        return cut if self.verdicts is None else float(np.clip(cut, 0, HIGHEST_CUT))

    def corrected(
        self, sample: FitSample, matrix: np.ndarray, faults: np.ndarray, is_outlier: np.ndarray
    ) -> "DefaultScorer":
        """This scorer with further verdicts, on the rows of `matrix`."""
        verdicts = Verdicts(self.units.apply(matrix), faults, is_outlier).after(self.verdicts)
        scorer = replace(
            self, alarms=self.alarms.excusing(verdicts), verdicts=verdicts, correction=None
        )

        def prior(rows: np.ndarray) -> np.ndarray:
            return scorer._before_verdicts(rows, np.zeros(len(rows), np.uint64))[0]

        # A verdict on a row with a fault is about that cell, and says nothing of similar rows.
        telling = verdicts[verdicts.faults == 0]
        correction = (
            Correction.fit(telling, sample.reference(), prior) if len(telling.rows) else None
        )
        return replace(scorer, correction=correction)._with_cut(sample)

    def state(self) -> dict[str, Any]:
        return {
            "units": vars(self.units),
            "alarms": self.alarms.state(),
            "ensemble": self.ensemble.state(),
            "odd_share": self.odd_share,
            "cut": self.cut,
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
            state["cut"],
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
