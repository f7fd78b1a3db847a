"""The main job's steps: from a file to results."""

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.fitted import Model
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.results import Results, Review
from lotus_od.selection import Recommendation
from lotus_od.tables import ColumnOptions, TableSource
from lotus_od.tables.names import loose

_MIN_ROWS_TO_DIFFER = 10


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
    fitting = source, sample, recommendation, knowledge, settings
    model, scan = Model.fit(*fitting, inspect=verdicts is None)
    if verdicts is None:
        return Results(source, model, model.inspect(source, scan)).checked_against(label)
    from lotus_od.review import attach_verdicts

    review: Review = attach_verdicts(verdicts, source, sample.encoder)
    if len(review.rows):
        # Where verdicts disagree on rows that look the same to the model, "outlier" stands.
        outliers_last = np.argsort(review.is_outlier, kind="stable")
        model = model.corrected(
            source.take(review.rows)[outliers_last], review.is_outlier[outliers_last]
        )
    inspection = model.inspect(source, verdicts=(review.rows, review.is_outlier))
    return Results(source, model, inspection, review).checked_against(label)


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
            f"Judged within their own period, which is not the model's: {', '.join(moved)}."
        )
    inspection = model.inspect(source)
    if len(inspection.scores) >= _MIN_ROWS_TO_DIFFER and inspection.flagged.mean() > 0.5:
        notes.append(
            "Most rows stand out, so this file differs as a whole from the fitted one. "
            "Check the units of the columns in the reasons, or run `lotus detect` on it."
        )
    return Results(source, model, inspection, remarks=tuple(notes)).checked_against(label)
