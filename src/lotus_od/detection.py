"""From a fitted model and a file to findings, and from findings to files."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.estimator import Lotus
from lotus_od.findings import Findings, Review
from lotus_od.storage.atomic import atomic_path
from lotus_od.tables import VERDICT_COLUMN, ColumnOptions, TableSource, check_output, open_table
from lotus_od.tables.names import loose

_MIN_ROWS_TO_DIFFER = 10


class Outputs(NamedTuple):
    scores: Path
    report: Path
    model: Path


def estimator_for(label: str | None, ignore: Sequence[str], **settings: Any) -> Lotus:
    """An estimator that never sees the column `label`."""
    return Lotus(ignore=ColumnOptions(ignore).ignoring(label).ignore, **settings)


def fitted_findings(
    model: Lotus, source: TableSource, label: str | None = None, verdicts: TableSource | None = None
) -> Findings:
    """The findings of a model that was fitted on `source`, after it has learnt from `verdicts`."""
    review = Review()
    if verdicts is not None:
        from lotus_od.review import attach_verdicts

        review = attach_verdicts(verdicts, source, model.encoder_)
        # Where verdicts disagree on rows that look the same to the model, "outlier" stands.
        outliers_last = np.argsort(review.is_outlier, kind="stable")
        model.feedback(source.take(review.rows)[outliers_last], review.is_outlier[outliers_last])
    return Findings(source, model, model.decision_scores_, review).checked_against(label)


def new_findings(
    model: Lotus, source: TableSource, label: str | None = None, **spelling: str | None
) -> Findings:
    """The findings of a saved model in a new file."""
    scored = {loose(column.name) for column in model.columns_ if column.scored}
    if label and loose(label) in scored:
        raise LotusError(f"The model scores {label!r}, so that column cannot serve as a label.")
    notes = []
    if moved := model.adapt(source, **spelling):
        notes.append(
            f"Judged within their own period, which is not the model's: {', '.join(moved)}."
        )
    scores = model.decision_function(source)
    if len(scores) >= _MIN_ROWS_TO_DIFFER and np.mean(scores > model.threshold_) > 0.5:
        notes.append(
            "Most rows stand out, so this file differs as a whole from the fitted one. "
            "Check the units of the columns in the reasons, or run `lotus detect` on it."
        )
    return Findings(source, model, scores, remarks=tuple(notes)).checked_against(label)


def output_paths(
    folder: Path, scores_format: str, source: TableSource, verdicts: TableSource | None = None
) -> Outputs:
    """Where results will go. Refuses, before any work is done, to replace an input."""
    outputs = Outputs(folder / f"scores.{scores_format}", folder / "report.html", folder / "model")
    if folder.exists() and not folder.is_dir():
        raise LotusError(f"{folder} is a file. Name a folder for the results.")
    for table in filter(None, (source, verdicts)):
        check_output(outputs.scores, table)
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


def write_findings(findings: Findings, outputs: Outputs, with_model: bool) -> None:
    """Replace all the outputs or, if anything goes wrong, none of them."""
    from lotus_od.report import report_page

    with ExitStack() as stack:
        findings.write_scores(stack.enter_context(atomic_path(outputs.scores)))
        page = stack.enter_context(atomic_path(outputs.report))
        page.write_text(report_page(findings), encoding="utf-8")
        if with_model:
            findings.model.save(stack.enter_context(atomic_path(outputs.model)))
