"""The main job's steps: from a file to results, and from results to files."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.file import save_model
from lotus_od.model.fitted import Model
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.results import Results, Review
from lotus_od.selection import Recommendation
from lotus_od.storage.atomic import atomic_path
from lotus_od.tables import VERDICT_COLUMN, ColumnOptions, TableSource, check_output, open_table
from lotus_od.tables.names import loose

_MIN_ROWS_TO_DIFFER = 10


class Outputs(NamedTuple):
    scores: Path
    findings: Path
    summary: Path
    report: Path
    model: Path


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
    fitting = source, sample, recommendation, knowledge.weigher, settings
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


def output_paths(
    folder: Path, scores_format: str, source: TableSource, verdicts: TableSource | None = None
) -> Outputs:
    """Where results will go. Refuses, before any work is done, to replace an input."""
    names = f"scores.{scores_format}", "findings.csv", "summary.json", "report.html", "model"
    outputs = Outputs(*(folder / name for name in names))
    if folder.exists() and not folder.is_dir():
        raise LotusError(f"{folder} is a file. Name a folder for the results.")
    for table in filter(None, (source, verdicts)):
        check_output(outputs.scores, table)
        for path in outputs:
            if path.exists() and path.samefile(table.path):
                raise LotusError(f"The results would overwrite {path}. Choose another folder.")
    if outputs.scores.is_file() and not _has_verdicts(source):
        try:
            typed_in = _has_verdicts(open_table(outputs.scores))
        except LotusError:
            raise LotusError(
                f"{outputs.scores} has been changed, and is in the way: move it."
            ) from None
        if typed_in:
            raise LotusError(
                f"{outputs.scores} holds verdicts that new scores would erase. "
                "Rename it, and pass it to --verdicts."
            )
    return outputs


def _has_verdicts(table: TableSource) -> bool:
    return VERDICT_COLUMN in map(loose, table.columns)


def write_results(results: Results, outputs: Outputs, with_model: bool) -> None:
    """Replace all the outputs or, if anything goes wrong, none of them."""
    from lotus_od.report import report_page

    with ExitStack() as stack:

        def scratch(path: Path) -> Path:
            return stack.enter_context(atomic_path(path))

        results.write_scores(scratch(outputs.scores))
        results.write_findings(scratch(outputs.findings))
        scratch(outputs.summary).write_text(json.dumps(results.summary(), indent=2), "utf-8")
        scratch(outputs.report).write_text(report_page(results), encoding="utf-8")
        if with_model:
            save_model(results.model, scratch(outputs.model))
