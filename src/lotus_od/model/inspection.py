"""The one result that scores, flags, reasons and causes are all views of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lotus_od.checks import WholeTable
from lotus_od.model.findings import reasons

_LEAST_TO_JOIN, _MOST_JOINED = 3, 4


@dataclass(frozen=True, eq=False)
class Inspection:
    """`suspicions` are all findings, also the doubtful ones of rows that are not flagged.

    Every flagged row has at least one. `whole` is the table, if its rows were compared.
    """

    scores: np.ndarray
    threshold: float
    flagged: np.ndarray
    suspicions: pl.DataFrame
    notes: tuple[str, ...] = ()
    whole: WholeTable | None = None

    @cached_property
    def ranks(self) -> np.ndarray:
        """1 for the oddest row. Rows with equal scores are ranked in the order of the table."""
        return pl.Series(self.scores).rank("ordinal", descending=True).to_numpy()

    @cached_property
    def _of_flagged(self) -> pl.DataFrame:
        """Causes of one kind in just the same rows are one problem, and get one sentence."""
        found = self.suspicions.filter(self.flagged[self.suspicions["row"].to_numpy()])
        rows = pl.col("row").unique()
        causes = found.group_by("cause", "kind", maintain_order=True).agg(
            size=rows.len(), rows=rows.hash().sum()
        )
        joined = pl.col("cause").sort().head(_MOST_JOINED).str.join("; ").over("kind", "rows")
        merged = causes.filter(pl.col("size") >= _LEAST_TO_JOIN).select("cause", joined=joined)
        return found.with_columns(pl.col("cause").replace(merged["cause"], merged["joined"]))

    @cached_property
    def causes(self) -> pl.DataFrame:
        """Each cause's id, sentence and number of rows, and the position of its oddest row.

        They are numbered from 1, in the order of those rows.
        """
        found = self._of_flagged
        ranked = found.with_columns(rank=self.ranks[found["row"].to_numpy()]).sort(
            "rank", maintain_order=True
        )
        causes = ranked.group_by(sentence="cause", maintain_order=True).agg(
            rows=pl.col("row").n_unique().cast(pl.Int64),
            oddest=pl.col("row").first(),
            reason=pl.col("reason").first(),
        )
        return causes.with_row_index("cause", offset=1).cast({"cause": pl.Int64})

    @cached_property
    def findings(self) -> pl.DataFrame:
        """The findings of the flagged rows, which count from 1, with the id of each one's cause."""
        ids = pl.col("cause").replace_strict(
            self.causes["sentence"], self.causes["cause"], return_dtype=pl.Int64
        )
        return (
            self._of_flagged.drop("related")
            .with_columns(
                pl.col("row") + 1,
                ids,
                pl.col("value", "expected").replace("", None),
                pl.col("probability").round(3),
            )
            .cast({"cause": pl.Int64})
        )  # Without findings, polars would leave it as text.

    def result_columns(
        self, start: int, stop: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, pl.Series]:
        """The score, rank, flag and reason of these rows."""
        here, found = slice(start, stop), self._of_flagged
        first, end = np.searchsorted(found["row"].to_numpy(), [start, stop])
        flagged = np.flatnonzero(self.flagged[here])
        told = pl.repeat(None, stop - start, dtype=pl.String, eager=True)
        if len(flagged):
            told = told.scatter(flagged, reasons(found[first:end], flagged + start))
        return self.scores[here], self.ranks[here], self.flagged[here], told
