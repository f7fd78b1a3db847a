"""An inspection as frames of the caller's own library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from lotus_od.changes.change import Change
from lotus_od.model.inspection import Inspection
from lotus_od.tables import TableSource, with_results


@dataclass(frozen=True, eq=False)
class Inspected:
    """What `Lotus.inspect` found: polars frames for a polars frame or a file, else pandas ones.

    Attributes
    ----------
    scores : `outlier_score`, `outlier_rank`, `is_outlier` and `outlier_reason` for each row.
    findings : a line for each finding. With pandas, it is indexed by its row's own label.
    causes : a line for each `cause`, with a `sentence` and its number of `rows`.
    changes : the `column`, `kind` and `reason` of each way in which the table as a whole differs
        from the fitted one.
    notes : the series that was checked, and any checks that were skipped.
    """

    scores: Any
    findings: Any
    causes: Any
    changes: Any
    notes: tuple[str, ...]

    @classmethod
    def of(cls, inspection: Inspection, changes: Sequence[Change], X: Any) -> Self:
        scores = with_results(pl.DataFrame(), *inspection.result_columns(0, len(inspection.scores)))
        told = pl.DataFrame([c.told() for c in changes], dict.fromkeys(Change.TOLD, pl.String))
        causes = inspection.causes.select("cause", "sentence", "rows")
        frames = scores, inspection.findings, causes, told
        if isinstance(X, pl.DataFrame | pl.LazyFrame | TableSource):
            return cls(*frames, inspection.notes)
        import pandas as pd

        scores_frame, findings, causes_frame, changes_frame = (
            frame.to_pandas() for frame in frames
        )
        if isinstance(X, pd.DataFrame):
            scores_frame.index = X.index
        findings.index = scores_frame.index[findings["row"].to_numpy() - 1]
        return cls(scores_frame, findings, causes_frame, changes_frame, inspection.notes)
