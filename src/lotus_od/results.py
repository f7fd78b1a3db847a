"""What a model found in a file: all that the outputs, the report and the summary draw on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lotus_od.changes.change import Change
from lotus_od.model.fitted import Model
from lotus_od.model.inspection import Inspection
from lotus_od.model.scan import placed_chunks
from lotus_od.tables import (
    ColumnDecision,
    TableSource,
    check_output,
    find_column,
    source_labels,
    with_results,
    write_scores,
)

SUMMARY_VERSION = 1
_MOST_WARNINGS = 10


@dataclass(frozen=True)
class LabelCheck:
    """How well the scores find the outliers of a column that the model never saw."""

    column: str
    outliers: int
    flagged_outliers: int
    roc_auc: float
    average_precision: float


@dataclass(frozen=True, eq=False)
class Review:
    """Verdicts, attached to the sorted positions of their rows in a file.

    `places` has each one's position in the verdicts file, and `left_out` the positions there of
    those that fit no one row.
    """

    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    is_outlier: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    notes: tuple[str, ...] = ()
    places: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    left_out: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))


@dataclass(frozen=True, eq=False)
class Results:
    """`queue` has the rows to review next, where verdicts make that differ from their ranks.
    `changes` is None for the fitted file itself."""

    source: TableSource
    model: Model
    inspection: Inspection
    review: Review = field(default_factory=Review)
    label_check: LabelCheck | None = None
    remarks: tuple[str, ...] = ()
    queue: np.ndarray | None = None
    changes: tuple[Change, ...] | None = None

    @property
    def scores(self) -> np.ndarray:
        return self.inspection.scores

    @property
    def flagged(self) -> np.ndarray:
        return self.inspection.flagged

    @property
    def ranks(self) -> np.ndarray:
        return self.inspection.ranks

    @property
    def columns(self) -> tuple[ColumnDecision, ...]:
        return self.model.sample.encoder.columns

    @property
    def notes(self) -> tuple[str, ...]:
        columns = (f"{each.name}: {each.warning}" for each in self.columns if each.warning)
        fitted = (*islice(columns, _MOST_WARNINGS), *self.model.recommendation.notes)
        return (
            *self.source.notes,
            *fitted,
            *self.inspection.notes,
            *self.review.notes,
            *self.remarks,
        )

    def checked_against(self, label: str | None) -> "Results":
        """Reviewed rows are left out of the check, since their scores follow their verdicts."""
        if not label:
            return self
        from sklearn.metrics import average_precision_score, roc_auc_score

        parts = source_labels(self.source, label), self.scores, self.flagged
        y, scores, flagged = (np.delete(part, self.review.rows) for part in parts)
        if not 0 < y.sum() < len(y):
            return self
        check = LabelCheck(
            column=find_column(label, self.source.columns),
            outliers=int(y.sum()),
            flagged_outliers=int(y[flagged].sum()),
            roc_auc=float(roc_auc_score(y, scores)),
            average_precision=float(average_precision_score(y, scores)),
        )
        return replace(self, label_check=check)

    def to_review(self, count: int) -> np.ndarray:
        """The positions of up to `count` rows that have no verdict, the best to review first."""
        if self.queue is not None:
            return self.queue[:count]
        rows = np.flatnonzero(self.ranks <= count + len(self.review.rows))
        rows = np.setdiff1d(rows, self.review.rows)
        return rows[np.argsort(self.ranks[rows])][:count]

    def rows_at(self, positions: np.ndarray) -> pl.DataFrame:
        """The file's rows at these positions, in this order. It may read the whole file."""
        order = np.argsort(positions)
        return self.source.take(positions[order])[np.argsort(order)]

    def findings_at(self, positions: np.ndarray, rows: pl.DataFrame) -> pl.DataFrame:
        """At least one finding on each of the file's `rows`, which are at `positions`."""
        found = self.inspection.suspicions.filter(pl.col("row").is_in(positions.tolist()))
        rest = np.flatnonzero(~np.isin(positions, found["row"].to_numpy()))
        return (
            pl.concat([found, self.model.unusual(rows[rest], positions[rest])])
            if len(rest)
            else found
        )

    def with_lines(self, reason: str) -> str:
        """Where a reason names another row, add that row's line in the file."""

        def add_line(found: re.Match[str]) -> str:
            lines = self.source.lines(np.array([int(found[1]) - 1]))
            return found[0] if lines is None else f"{found[0]} (line {lines[0]:,})"

        return re.sub(r"\b(?:same as|also in) row (\d{1,9})\b", add_line, reason)

    def summary(self) -> dict[str, Any]:
        """The counts, the causes and the changes, as JSON values."""
        causes = self.inspection.causes.select("cause", "sentence", "rows")
        return {
            "version": SUMMARY_VERSION,
            "rows": len(self.scores),
            "flagged": int(self.flagged.sum()),
            "findings": len(self.inspection.findings),
            "causes": causes.to_dicts(),
            "changes": [change.told() for change in self.changes or ()],
            "notes": list(self.notes),
        }

    def write_scores(self, path: Path) -> None:
        """Write the file's rows in order with the four result columns, by the path's suffix."""
        check_output(path, self.source)
        write_scores(path, self._scored_chunks(), self.model.sample.encoder.decimal)

    def write_findings(self, path: Path) -> None:
        write_scores(path, [self.inspection.findings], self.model.sample.encoder.decimal)

    def _scored_chunks(self) -> Iterator[pl.DataFrame]:
        for start, chunk in placed_chunks(self.source, "Writing"):
            assert isinstance(chunk, pl.DataFrame)
            yield with_results(chunk, *self.inspection.result_columns(start, start + len(chunk)))
