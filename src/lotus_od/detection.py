"""The main job's steps: from a file to results."""

from dataclasses import dataclass, replace

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.choice import choose_detectors
from lotus_od.model.comparison import changes_in
from lotus_od.model.fitted import PAPER_TAKES_NO_VERDICTS, Model
from lotus_od.model.review_order import review_order
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.sample import FitSample, file_key
from lotus_od.model.scan import Scan, fits_in_memory
from lotus_od.model.scorers import DefaultScorer
from lotus_od.model.settings import Settings
from lotus_od.results import Results, Review
from lotus_od.review import attach_verdicts
from lotus_od.review.rows import own_columns
from lotus_od.selection import Recommendation
from lotus_od.tables import ColumnOptions, TableSource
from lotus_od.tables.columns.wording import listed
from lotus_od.tables.names import loose, match_columns

_NAMED = 10
_QUEUED = 1000


@dataclass(frozen=True, eq=False)
class Job:
    """A file to fit and inspect. Kedro takes the same steps in separate nodes."""

    source: TableSource
    settings: Settings
    knowledge: KnowledgeBase
    label: str | None = None
    verdicts: TableSource | None = None

    def sample(self) -> FitSample:
        return FitSample.of(self.source, self.settings.columns, self.settings.seed)

    def run(self) -> Results:
        sample, knowledge, settings = self.sample(), self.knowledge, self.settings
        choice = choose_detectors(sample, knowledge, settings)
        return fit_and_inspect(
            self.source, sample, choice, knowledge, settings, self.label, self.verdicts
        )


def fit_and_inspect(
    source: TableSource,
    sample: FitSample,
    recommendation: Recommendation,
    knowledge: KnowledgeBase,
    settings: Settings,
    label: str | None = None,
    verdicts: TableSource | None = None,
) -> Results:
    """Fit a model on `source`, let it learn from any `verdicts`, and inspect `source` with it."""
    review = attach_verdicts(verdicts, source, sample.encoder) if verdicts else Review()
    if len(review.rows) and recommendation.method == "paper":
        raise LotusError(PAPER_TAKES_NO_VERDICTS)
    kept = review.rows
    if len(kept) and fits_in_memory(source, sample.encoder):
        kept = np.arange(source.n_rows)
    model, scan = Model.fit(source, sample, recommendation, knowledge, settings, True, kept)
    return reviewed_results(source, model, scan, review).checked_against(label)


def reviewed_results(source: TableSource, model: Model, scan: Scan, review: Review) -> Results:
    """`scan` is that of the fit. It has judged `in_table` all rows, or else the reviewed ones."""
    if not len(review.rows):
        return Results(source, model, model.inspect(source, scan), review)
    judged = scan.in_table
    assert judged is not None
    has_all = len(judged) == source.n_rows
    reviewed = Reviewed.of(judged[review.rows] if has_all else judged, review.is_outlier)
    model = model.with_reviewed(reviewed)
    inspection = model.inspect(source, verdicts=(review.rows, review.is_outlier))
    results = Results(source, model, inspection, review)
    if not has_all:
        return results
    unreviewed = np.delete(np.arange(len(judged)), review.rows)
    queue = review_order(model.reviewable_scorer, judged, unreviewed, _QUEUED)
    return replace(results, queue=queue)


def inspect_new_file(
    model: Model, source: TableSource, spelling: ColumnOptions, label: str | None = None
) -> Results:
    """The results of a saved model in a new file."""
    if label and loose(label) in map(loose, model.sample.encoder.coders):
        raise LotusError(f"The model scores {label!r}, so that column cannot serve as a label.")
    notes = []
    model, moved = model.adapted(source, spelling)
    if moved:
        notes.append(
            f"These dates have moved, and are judged within their own period: {', '.join(moved)}."
        )
    if new := _new_columns(model, source, label):
        notes.append(f"Not in the fitted file, and so not checked: {listed(new[:_NAMED])}.")
    if isinstance(model.scorer, DefaultScorer) and (count := len(model.scorer.excuses.rules)):
        notes.append(f"Your verdicts keep {count} {'check' if count == 1 else 'checks'} quiet.")
    if (
        model.sample.profile
        and model.sample.profile.file == file_key(source)
        and model.is_fitted_table(source)
    ):
        notes.append("This is the very file that the model was fitted on.")
    changes = tuple(changes_in(source, model))
    results = Results(source, model, model.inspect(source), remarks=tuple(notes), changes=changes)
    return results.checked_against(label)


def what_is_accepted(model: Model, source: TableSource, spelling: ColumnOptions) -> list[str]:
    """In sentences, how `source` differs from the table that it replaces."""
    try:
        model, _ = model.adapted(source, spelling)
    except LotusError as error:  # It lacks columns.
        return [f"Accepted: {error}"]
    return [f"Accepted: {c.reason}" for c in changes_in(source, model)] or ["Nothing has changed."]


def _new_columns(model: Model, source: TableSource, label: str | None) -> list[str]:
    fitted = [column.name for column in model.sample.encoder.columns] + [label] * bool(label)
    known = match_columns(list(filter(None, fitted)), source.columns).values()
    return [name for name in own_columns(source.columns) if name not in known] if known else []
