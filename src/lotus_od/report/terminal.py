"""Findings in a few lines for the terminal."""

import numpy as np
import polars as pl

from lotus_od.findings import Findings
from lotus_od.tables.columns.wording import short

_ROWS_SHOWN = 3
_COLUMNS_SHOWN = 6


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
        rows = findings.rows_at(top)
        found = zip(_row_names(findings, top, rows), findings.model.explain(rows), strict=True)
        lines += [f"  {name}: {reason}" for name, reason in found]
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


def _row_names(findings: Findings, positions: np.ndarray, rows: pl.DataFrame) -> list[str]:
    """Rows by their identifier if the table has one, or else by their number among the data."""
    for column in findings.model.columns_:
        if column.kind == "identifier" and column.name in rows.columns:
            cells = rows[column.name]
            if not cells.has_nulls():
                return [f"{column.name} {short(str(cell))}" for cell in cells]
    return [f"data row {position + 1:,}" for position in positions]
