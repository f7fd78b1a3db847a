"""Results in a few lines for the terminal."""

import numpy as np
import polars as pl

from lotus_od.errors import printable
from lotus_od.results import Results
from lotus_od.tables.columns.wording import short

_CAUSES_SHOWN = 15
_COLUMNS_SHOWN = 6


def summary(results: Results) -> str:
    """What was found, cause by cause, in a few lines of plain text."""
    flagged, total = int(results.flagged.sum()), len(results.scores)
    name = results.source.path.name
    lines = [
        *_changes(results),
        f"{flagged:,} of the {total:,} rows of {name} {'stands' if flagged == 1 else 'stand'} out."
        if flagged
        else f"Nothing stands out in the {total:,} row{'s' * (total != 1)} of {name}.",
        *_causes(results),
    ]
    if unscored := [f"{c.name} ({c.kind})" for c in results.columns if not c.scored]:
        more = len(unscored) - _COLUMNS_SHOWN
        tail = f" and {more:,} more" if more > 0 else ""
        lines.append(f"Not scored: {', '.join(unscored[:_COLUMNS_SHOWN])}{tail}.")
    if check := results.label_check:
        lines.append(
            f"Against {check.column}: ROC AUC {check.roc_auc:.3f}, average precision "
            f"{check.average_precision:.3f}; {check.flagged_outliers:,} of its "
            f"{check.outliers:,} outliers are flagged."
        )
    if (choice := results.model.recommendation).match or choice.method == "paper":
        lines.append(choice.basis)
    lines += results.notes
    return "\n".join(printable(line.replace("\n", " ")) for line in lines)


def _changes(results: Results) -> list[str]:
    if not (changes := results.changes):
        return [] if changes is None else ["As a whole, the file is like the fitted one."]
    ways = "one way" if len(changes) == 1 else f"{len(changes):,} ways"
    lines = [
        f"The file has changed in {ways}:",
        *(f"  {c.reason}" for c in changes[:_CAUSES_SHOWN]),
    ]
    return lines + ["  The summary file has the rest."] * (len(changes) > _CAUSES_SHOWN)


def _causes(results: Results) -> list[str]:
    """The causes with the most rows, in the order of their oddest rows."""
    causes = results.inspection.causes
    if causes.is_empty():
        return []
    largest = pl.col("rows").rank("ordinal", descending=True) <= _CAUSES_SHOWN // 3
    shown = causes.sort(largest.not_(), "cause").head(_CAUSES_SHOWN).sort("cause")
    positions, lines = shown["oddest"].to_numpy(), []
    unique, back = np.unique(positions, return_inverse=True)
    names = _row_names(results, positions, results.rows_at(unique)[back])
    for name, cause in zip(names, shown.to_dicts(), strict=True):
        reason = results.with_lines(cause["reason"])
        if cause["rows"] == 1:
            lines.append(f"  {name}: {reason}")
        else:
            lines += [
                f"  {cause['sentence']} in {cause['rows']:,} rows, such as",
                f"    {name}: {reason}",
            ]
    if more := len(causes) - len(shown):
        lines.append(f"  and {more:,} more {'cause' if more == 1 else 'causes'}")
    return lines


def _row_names(results: Results, positions: np.ndarray, rows: pl.DataFrame) -> list[str]:
    """Rows by their number below the header, and by their line and identifier where those help."""
    details = []
    if (lines := results.source.lines(positions)) is not None:
        details.append([f"line {line:,}" for line in lines])
    for column in results.columns:
        is_name = column.kind == "identifier" and column.name in rows.columns
        if is_name and not (cells := rows.get_column(column.name)).has_nulls():
            details.append([f"{column.name} {short(str(cell))}" for cell in cells])
            break
    return [
        f"row {position + 1:,}" + f" ({', '.join(parts)})" * bool(parts)
        for position, *parts in zip(positions, *details, strict=True)
    ]
