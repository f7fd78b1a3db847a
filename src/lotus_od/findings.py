"""What a model found in a file: the one result behind scores.csv, the report and the summary."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from lotus_od.estimator import Lotus
from lotus_od.model.fitted import chunks_of
from lotus_od.tables import (
    TableSource,
    check_output,
    find_column,
    source_labels,
    with_results,
    write_scores,
)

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
    """Verdicts, attached to the sorted positions of their rows in a file."""

    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    is_outlier: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Findings:
    source: TableSource
    model: Lotus
    scores: np.ndarray
    review: Review = field(default_factory=Review)
    label_check: LabelCheck | None = None
    remarks: tuple[str, ...] = ()

    @cached_property
    def flagged(self) -> np.ndarray:
        """Rows with equal scored cells share a score, but each keeps its own verdict."""
        flagged = self.scores > self.model.threshold_
        flagged[self.review.rows] = self.review.is_outlier
        return flagged

    @cached_property
    def ranks(self) -> np.ndarray:
        """1 for the oddest row. Rows with equal scores are ranked in the order of the file."""
        order = pl.Series(self.scores).rank("ordinal", descending=True)
        return order.to_numpy()

    @property
    def notes(self) -> tuple[str, ...]:
        columns = (f"{each.name}: {each.warning}" for each in self.model.columns_ if each.warning)
        fitted = (*islice(columns, _MOST_WARNINGS), *self.model.recommendation_.notes)
        return (*self.source.notes, *fitted, *self.review.notes, *self.remarks)

    def checked_against(self, label: str | None) -> "Findings":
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

    def oddest_unreviewed(self, count: int) -> np.ndarray:
        """The positions of the `count` oddest rows that have no verdict, oddest first."""
        rows = np.flatnonzero(self.ranks <= count + len(self.review.rows))
        rows = np.setdiff1d(rows, self.review.rows)
        return rows[np.argsort(self.ranks[rows])][:count]

    def rows_at(self, positions: np.ndarray) -> pl.DataFrame:
        """The file's rows at these positions, in this order. It may read the whole file."""
        order = np.argsort(positions)
        return self.source.take(positions[order])[np.argsort(order)]

    def write_scores(self, path: Path) -> None:
        """Write the file's rows in order with the four result columns, by the path's suffix."""
        check_output(path, self.source)
        write_scores(path, self._scored_chunks(), self.model.encoder_.decimal)

    def _scored_chunks(self) -> Iterator[pl.DataFrame]:
        start = 0
        for chunk in chunks_of(self.source, "Writing"):
            here = slice(start, start + len(chunk))
            flagged = np.flatnonzero(self.flagged[here])
            reasons = pl.repeat(None, len(chunk), dtype=pl.String, eager=True)
            if len(flagged):
                reasons = reasons.scatter(flagged, self.model.explain(chunk[flagged]))
            yield with_results(
                chunk, self.scores[here], self.ranks[here], self.flagged[here], reasons
            )
            start += len(chunk)
