"""A fitted model. The estimator, the command line and the Kedro nodes all work through it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from lotus_od.errors import LotusError
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model import incidents
from lotus_od.model.clean import Ceilings
from lotus_od.model.examiner import Examiner
from lotus_od.model.findings import reasons, unusual_findings
from lotus_od.model.inspection import Inspection
from lotus_od.model.judgement import Judgement, doubt_weight_for, raise_doubtful
from lotus_od.model.review_order import highest, review_order
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.sample import MAX_ROWS, FitSample
from lotus_od.model.scan import NO_ROWS, Scan, placed_chunks, scan_rows, scan_table
from lotus_od.model.scorers import DefaultScorer, PaperScorer
from lotus_od.model.settings import Settings
from lotus_od.model.threshold import DEFAULT_THRESHOLD, threshold_for_share
from lotus_od.model.unusual import Explainer
from lotus_od.selection import Recommendation
from lotus_od.tables import ColumnOptions, Encoder, Table, TableSource, find_column, fit_sample
from lotus_od.tables.columns.hashing import row_keys
from lotus_od.tables.sampling import count_rows, take_rows

MAX_SAVED_SCORES = 200_000
# Up to this many encoded values of the fitted rows are kept, so that verdicts can score them again.
_MAX_KEPT_VALUES = 100_000_000
_PYOD_CONTAMINATION = 0.1
_FEW_ROWS = 20
PAPER_TAKES_NO_VERDICTS = "The paper's method takes no verdicts. Use the default method."


@dataclass(frozen=True, eq=False)
class Model:
    """`scores` are those of all fitted rows, where they are known. `judged` covers all those
    rows if they were kept, and otherwise only the sample. The paper's method has none."""

    settings: Settings
    sample: FitSample
    recommendation: Recommendation
    scorer: DefaultScorer | PaperScorer
    threshold: float = DEFAULT_THRESHOLD
    scores: np.ndarray | None = None
    judged: Judgement | None = None

    @classmethod
    def fit(
        cls,
        table: Table | TableSource,
        sample: FitSample,
        recommendation: Recommendation,
        knowledge: KnowledgeBase,
        settings: Settings,
        inspect: bool = False,
        keep_in_table: np.ndarray = NO_ROWS,
    ) -> tuple[Self, Scan]:
        """With `inspect`, the same pass also compares the rows, and the scan has the findings
        and the judgement of the rows `keep_in_table`."""
        settings = replace(
            settings, entity=_usable(settings.entity, sample), time=_usable(settings.time, sample)
        )
        if recommendation.method == "paper":
            paper = PaperScorer(recommendation.pipelines[0], sample.matrix, sample.seed)
            as_fitted = replace(
                recommendation, pipelines=(paper.fitted.spec,), notes=paper.fitted.notes
            )
            model = cls(settings, sample, as_fitted, paper)
            scores = np.empty(sample.n_rows) if sample.is_whole else model.score(table)
            scores[sample.positions] = paper.sample_scores()
            return model.with_scores(scores), Scan(scores)
        examiner, as_fitted = Examiner.fit(
            table, sample, recommendation, knowledge.ranker, settings.clean
        )
        known, as_fitted = incidents.known_incidents(as_fitted, knowledge.memories, sample)
        scorer = DefaultScorer(replace(examiner, incidents=known), knowledge.weigher)
        encoder = sample.encoder
        if settings.clean:
            series = settings.entity, settings.time
            scans = scan_rows(scorer, encoder, table), scan_table(scorer, encoder, table, *series)
            ceilings = Ceilings.highest([scan.ceilings for scan in scans if scan.ceilings])
            scorer = replace(scorer, ceilings=ceilings)
        keeps_all = sample.n_rows * sample.matrix.shape[1] <= _MAX_KEPT_VALUES
        # After an inspection, the scores of rows on their own serve only the saved model.
        if inspect and sample.n_rows > MAX_SAVED_SCORES:
            keeps_all = False
        keep = np.arange(sample.n_rows) if keeps_all else sample.positions
        if inspect:
            scan = scan_table(
                scorer, encoder, table, settings.entity, settings.time, keep, keep_in_table
            )
        else:
            scan = scan_rows(scorer, encoder, table, keep)
        assert scan.judged is not None and scan.probabilities is not None
        of_checks = scan.judged.excusing(np.array([incidents.RULE]))
        on_sample = of_checks[sample.positions] if keeps_all else of_checks
        scorer = replace(scorer, doubt_weight=doubt_weight_for(on_sample))
        raise_doubtful(scan.scores, scan.probabilities, scorer.doubt_weight)
        model = cls(settings, sample.opened(scan.strays), as_fitted, scorer, judged=scan.judged)
        if not inspect:
            return model.with_scores(scan.scores), scan
        model = model.with_scores(scorer.score(scan.judged))
        if not keeps_all:
            model = replace(model, threshold=model.threshold_for(scan.scores))
        return model, scan

    def with_scores(self, scores: np.ndarray) -> Self:
        """`scores` are those of the fitted rows, or of their sample."""
        return replace(
            self,
            threshold=self.threshold_for(scores),
            scores=scores if len(scores) == self.sample.n_rows else None,
        )

    def threshold_for(self, scores: np.ndarray) -> float:
        share, scorer = self.settings.share_of(self.sample.n_rows), self.scorer
        if isinstance(scorer, PaperScorer):
            return threshold_for_share(scores, _PYOD_CONTAMINATION if share is None else share)
        if share is None:
            return DEFAULT_THRESHOLD
        cut = threshold_for_share(scores, share)
        return cut if scorer.reviewed is None else float(np.clip(cut, 0, DEFAULT_THRESHOLD))

    def score(self, table: Table | TableSource) -> np.ndarray:
        """Each row's score on its own."""
        encoder = self.sample.encoder
        if isinstance(self.scorer, DefaultScorer):
            return scan_rows(self.scorer, encoder, table).scores
        matrices = (encoder.transform(chunk).matrix for _, chunk in placed_chunks(table, "Scoring"))
        return np.concatenate([self.scorer.oddness(matrix) for matrix in matrices])

    def explain(self, table: Table) -> list[str]:
        """A reason for each row on its own, whether it is flagged or not."""
        scan, rows = Scan(np.empty(0)), np.arange(len(table))
        if isinstance(self.scorer, DefaultScorer):
            scan = scan_rows(self.scorer, self.sample.encoder, table, describe=True)
        return reasons(self._completed(scan, table, rows), rows).to_list()

    def inspect(
        self,
        table: Table | TableSource,
        scan: Scan | None = None,
        verdicts: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> Inspection:
        """`scan` is that of the fit, if `table` has just been fitted. `verdicts` are positions,
        and whether each is an outlier: rows that look the same share a score, but not a verdict.
        For a table of another period, the model must have been `aligned`."""
        has_share = self.settings.share_of(1) is not None
        is_fitted = scan is not None or (has_share and self.is_fitted_table(table))
        if scan is None and isinstance(self.scorer, DefaultScorer):
            scan = scan_table(
                self.scorer, self.sample.encoder, table, self.settings.entity, self.settings.time
            )
        elif scan is None:
            known = self.scores is not None and self.is_fitted_table(table)
            scan = Scan(self.scores if self.scores is not None and known else self.score(table))
        # A count that the user set for the fitted table covers the findings across its rows too.
        threshold = self.threshold_for(scan.scores) if is_fitted else self.threshold
        flagged = scan.scores > threshold
        if verdicts is not None:
            flagged[verdicts[0]] = verdicts[1]
        findings = self._completed(scan, table, np.flatnonzero(flagged))
        few = [f"With under {_FEW_ROWS} rows to learn from, even a gross error may go unflagged."]
        notes = (*few * (self.sample.n_rows < _FEW_ROWS), *scan.notes)
        return Inspection(scan.scores, threshold, flagged, findings, notes, scan.whole)

    def is_fitted_table(self, table: Table | TableSource) -> bool:
        sample = self.sample
        if count_rows(table) != sample.n_rows:
            return False
        matrix = sample.encoder.transform(take_rows(table, sample.positions)).matrix
        return np.array_equal(matrix, sample.matrix)

    def _completed(self, scan: Scan, table: Table | TableSource, rows: np.ndarray) -> pl.DataFrame:
        """The scan's findings, and one for each of the sorted `rows` that has none."""
        rows, parts = np.setdiff1d(rows, scan.findings["row"].to_numpy()), [scan.findings]
        for start, chunk in placed_chunks(table, "Explaining") if len(rows) else ():
            here = rows[slice(*np.searchsorted(rows, [start, start + len(chunk)]))]
            if len(here):
                known = None if scan.probabilities is None else scan.probabilities[here]
                parts.append(self.unusual(chunk[here - start], here, known))
        return pl.concat(parts).sort("row", maintain_order=True)

    def unusual(
        self, rows: Table, positions: np.ndarray, probabilities: np.ndarray | None = None
    ) -> pl.DataFrame:
        """A finding for each of `rows`, which no check explains."""
        known = np.full(len(rows), np.nan) if probabilities is None else probabilities.astype(float)
        cells = self._explainer.explain(rows, self.scorer.oddness)
        return unusual_findings(positions, known, cells, self._upheld(rows))

    def _upheld(self, table: Table) -> np.ndarray:
        scorer = self.scorer
        if isinstance(scorer, PaperScorer) or scorer.reviewed is None:
            return np.zeros(len(table), bool)
        part = scorer.examiner.read(table, self.sample.encoder)
        return scorer.reviewed.upheld(row_keys(part.rows) + part.faults, np.ones(len(table), bool))

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.sample)

    def corrected(self, table: Table, is_outlier: np.ndarray) -> Self:
        """This model with further verdicts, on the rows of `table`."""
        scorer, everyone = self.reviewable_scorer, np.arange(len(table))
        judged = scan_rows(scorer, self.sample.encoder, table, everyone).judged
        assert judged is not None
        return self.with_reviewed(Reviewed(judged, is_outlier))

    def with_reviewed(self, reviewed: Reviewed) -> Self:
        assert self.judged is not None
        scorer = self.scorer_with(reviewed)
        return replace(self, scorer=scorer).with_scores(scorer.score(self.judged))

    def scorer_with(self, reviewed: Reviewed) -> DefaultScorer:
        scorer, on_sample = self.reviewable_scorer, self.judged_sample
        assert on_sample is not None
        return scorer.corrected(self.sample, on_sample, reviewed)

    @property
    def reviewable_scorer(self) -> DefaultScorer:
        if not isinstance(self.scorer, DefaultScorer):
            raise LotusError(PAPER_TAKES_NO_VERDICTS)
        return self.scorer

    def to_review(self, count: int) -> np.ndarray:
        """The positions of the fitted rows to look at next. None has a verdict."""
        scorer, judged = self.scorer, self.judged
        is_reviewed = isinstance(scorer, DefaultScorer) and scorer.reviewed is not None
        if self.scores is not None and not is_reviewed:
            return highest(self.scores, count)
        if isinstance(scorer, PaperScorer) or judged is None:
            raise LotusError("This model no longer holds the scores of its rows. Fit it again.")
        reviewed = NO_ROWS if scorer.reviewed is None else scorer.reviewed.judged.keys
        among = np.flatnonzero(~np.isin(judged.keys, reviewed))
        order = review_order(scorer, judged, among, count)
        return order if len(judged) == self.sample.n_rows else self.sample.positions[order]

    @property
    def judged_sample(self) -> Judgement | None:
        has_all = self.judged is not None and len(self.judged) == self.sample.n_rows
        return (
            self.judged[self.sample.positions]
            if self.judged is not None and has_all
            else self.judged
        )

    def adapted(
        self, table: Table | TableSource, spelling: ColumnOptions
    ) -> tuple[Self, list[str]]:
        """This model for a table of another spelling or period, and the dates that have moved."""
        rows, _ = fit_sample(table, MAX_ROWS, self.sample.seed)
        encoder = self.sample.encoder
        respelt = self._with_encoder(encoder.respelt(encoder.spelling_of(rows, spelling)))
        return respelt.aligned(rows)

    def aligned(self, table: Table | TableSource) -> tuple[Self, list[str]]:
        """This model for the period of `table`, and the dates that have moved as a whole."""
        if not self.sample.encoder.periods:
            return self, []
        encoder, moved = self.sample.encoder.aligned(
            fit_sample(table, MAX_ROWS, self.sample.seed)[0]
        )
        return self._with_encoder(encoder), moved

    def _with_encoder(self, encoder: Encoder) -> Self:
        return replace(self, sample=replace(self.sample, encoder=encoder))

    def for_storing(self) -> Self:
        """Without the fitted rows beyond the sample."""
        return replace(self, judged=self.judged_sample)


def _usable(name: str | None, sample: FitSample) -> str | None:
    """The column that the user means as the entity or the time."""
    if name is None:
        return None
    decisions = {column.name: column for column in sample.encoder.columns}
    name = find_column(str(name), list(decisions))
    if decisions[name].kind == "ignored":
        raise LotusError(
            f"Column {name!r} is ignored ({decisions[name].why}), so it cannot be the entity or "
            "the time. Set its kind to use it."
        )
    return name
