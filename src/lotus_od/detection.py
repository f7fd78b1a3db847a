"""From a fitted model and a file to findings, and from findings to files and a summary."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.estimator import Lotus
from lotus_od.findings import Findings, Review, check_against
from lotus_od.storage.atomic import atomic_path
from lotus_od.tables import ColumnOptions, TableSource, check_output
from lotus_od.tables.names import loose

_ROWS_SHOWN = 3
_COLUMNS_SHOWN = 6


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
        from lotus_od.verdicts import attach_verdicts

        review = attach_verdicts(verdicts, source, model.encoder_)
        # Where verdicts disagree on rows that look the same to the model, "outlier" stands.
        outliers_last = np.argsort(review.is_outlier, kind="stable")
        model.feedback(source.take(review.rows)[outliers_last], review.is_outlier[outliers_last])
    scores = model.decision_scores_
    check = check_against(label, source, scores, model.threshold_) if label else None
    return Findings(source, model, scores, review, check)


def new_findings(model: Lotus, source: TableSource, label: str | None = None) -> Findings:
    """The findings of a saved model in a new file."""
    scored = {loose(column.name) for column in model.columns_ if column.scored}
    if label and loose(label) in scored:
        raise LotusError(f"The model scores {label!r}, so that column cannot serve as a label.")
    scores = model.decision_function(source)
    check = check_against(label, source, scores, model.threshold_) if label else None
    return Findings(source, model, scores, label_check=check)


def output_paths(folder: Path, scores_format: str, *inputs: TableSource | None) -> Outputs:
    """Where results will go. Refuses, before any work is done, to replace an input."""
    outputs = Outputs(folder / f"scores.{scores_format}", folder / "report.html", folder / "model")
    if folder.exists() and not folder.is_dir():
        raise LotusError(f"{folder} is a file. Name a folder for the results.")
    for source in filter(None, inputs):
        check_output(outputs.scores, source)
    return outputs


def write_findings(findings: Findings, outputs: Outputs, with_model: bool) -> None:
    """Replace all the outputs or, if anything goes wrong, none of them."""
    from lotus_od.report import report_page

    with ExitStack() as stack:
        findings.write_scores(stack.enter_context(atomic_path(outputs.scores)))
        page = stack.enter_context(atomic_path(outputs.report))
        page.write_text(report_page(findings), encoding="utf-8")
        if with_model:
            findings.model.save(stack.enter_context(atomic_path(outputs.model)))


def summary(findings: Findings) -> str:
    """What was found and how, in a few lines of plain text."""
    flagged, total = int(findings.flagged.sum()), len(findings.scores)
    name = findings.source.path.name
    lines = [
        f"{flagged:,} of the {total:,} rows of {name} {'stands' if flagged == 1 else 'stand'} out."
        if flagged
        else f"Nothing stands out in the {total:,} rows of {name}."
    ]
    top = findings.oddest_unreviewed(_ROWS_SHOWN)
    top = top[findings.flagged[top]]
    if len(top):
        reasons = findings.model.explain(findings.rows_at(top))
        lines += [f"  row {row + 1:,}: {reason}" for row, reason in zip(top, reasons, strict=True)]
    if unscored := [f"{c.name} ({c.kind})" for c in findings.model.columns_ if not c.scored]:
        more = len(unscored) - _COLUMNS_SHOWN
        tail = f" and {more:,} more" if more > 0 else ""
        lines.append(f"Not scored: {', '.join(unscored[:_COLUMNS_SHOWN])}{tail}.")
    if check := findings.label_check:
        lines.append(
            f"Against {check.column}: ROC AUC {check.roc_auc:.3f}, average precision "
            f"{check.average_precision:.3f}; {check.flagged_outliers:,} of its "
            f"{check.outliers:,} outliers are flagged."
        )
    choice = findings.model.recommendation_
    lines += [
        f"Nearest known tables: {', '.join(each.name for each in choice.neighbours[:3])}.",
        choice.basis,
        *(f"  {w:4.0%} {spec}" for w, spec in zip(choice.weights, choice.pipelines, strict=True)),
        *findings.notes,
    ]
    # A cell or a header must not be able to send commands to the terminal.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
