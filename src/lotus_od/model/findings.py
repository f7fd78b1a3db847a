"""Suspect cells that are worth telling of, each with its rule and its reason."""

from collections.abc import Callable
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl

from lotus_od.model.blame import MIN_CELL_PROBABILITY, blame
from lotus_od.model.judgement import PROBABLY_WRONG
from lotus_od.tables.columns.typed import TypedTable
from lotus_od.weighing import Suspects

_TYPES: dict[str, Any] = {
    "row": pl.Int64,
    "column": pl.String,
    "kind": pl.String,
    "value": pl.String,
    "expected": pl.String,
    "probability": pl.Float64,
    "cause": pl.String,
    "reason": pl.String,
    "related": pl.List(pl.String),
}
SCHEMA = pl.Schema(_TYPES)
"""Rows count from 0 here, and `cause` is a sentence. `related` are the columns that the cell was
held against or, for a whole row, those that set it apart."""
UNUSUAL = "unusual"


def rule_code(kind: str, column: str) -> int:
    return crc32(f"{kind} {column}".encode())


class Weighed:
    """Suspects with their probabilities, and those of their rows."""

    def __init__(self, suspects: Suspects, cells: np.ndarray, rows: np.ndarray) -> None:
        self.suspects, self.cells, self.rows = suspects, cells, rows
        order = np.flatnonzero(cells >= MIN_CELL_PROBABILITY)
        self._order = order[np.lexsort([-cells[order], suspects.rows[order]])]
        in_row = suspects.rows[self._order]
        self._places = np.arange(len(in_row)) - np.searchsorted(in_row, in_row)

    def for_ranking(self) -> np.ndarray:
        """The rows' probabilities, drawn towards the threshold within a long stretch, so that one
        problem in a hundred rows does not bury the rest."""
        likely, lengths = self.cells > PROBABLY_WRONG, np.ones(len(self.rows))
        np.maximum.at(
            lengths, self.suspects.rows[likely], self.suspects.stretch_lengths[likely].astype(float)
        )
        return self.rows - (self.rows - PROBABLY_WRONG).clip(0) * (1 - lengths**-0.1)

    @cached_property
    def _rule_codes(self) -> np.ndarray:
        codes = [rule_code(each.kind, each.column) for each in self.suspects.evidence]
        return np.array(codes, np.uint32)[self.suspects.rules]

    def leading_rules(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, a hash of its likeliest finding's rule, and the next one's probability."""
        rows = self.suspects.rows
        first, second = (self._order[self._places == place] for place in (0, 1))
        rules, second_probability = (
            np.zeros(len(self.rows), np.uint32),
            np.zeros(len(self.rows), np.float32),
        )
        rules[rows[first]] = self._rule_codes[first]
        second_probability[rows[second]] = self.cells[second]
        return rules, second_probability

    def findings(self, table: TypedTable, is_excused: Callable[..., np.ndarray]) -> pl.DataFrame:
        """By row, foremost first. `is_excused` takes rules, and the rows that they are `at`."""
        excused = is_excused(self._rule_codes, at=self.suspects.rows)
        told = blame(self.suspects, self.cells * ~excused, self.rows)
        rules, parts = self.suspects.rules[told], [SCHEMA.to_frame()]
        for rule in np.unique(rules):
            evidence, here = self.suspects.evidence[rule], told[rules == rule]
            rows = self.suspects.rows[here]
            written = table.columns[evidence.column].written(rows) if evidence.column else None
            content = {"row": rows, "column": evidence.column or None, "kind": evidence.kind}
            content |= {
                "value": written,
                "probability": self.cells[here],
                "related": None,
                **vars(evidence.describe(rows)),
            }
            found = pl.DataFrame({name: content[name] for name in SCHEMA}, SCHEMA)
            related = pl.lit(list(evidence.witnesses), SCHEMA["related"])
            parts.append(found.with_columns(related=related))
        return pl.concat(parts)[np.argsort(np.argsort(rules, kind="stable"))]


def unusual_findings(
    rows: np.ndarray, probabilities: np.ndarray, cells: list[dict[str, str]], upheld: np.ndarray
) -> pl.DataFrame:
    """Findings on rows that no check explains. `cells` describes those that set each row apart, by
    column, and `upheld` says whether a verdict has made it an outlier."""
    odd, marked = (
        "the row is unusual as a whole",
        "this row, or one just like it, was marked an outlier",
    )
    reasons = [f"unusual as a whole: {', '.join(each.values())}" if each else odd for each in cells]
    content = {
        "row": rows,
        "kind": UNUSUAL,
        "probability": np.where(upheld, np.nan, probabilities),
        "cause": np.where(upheld, marked, odd),
        "reason": np.where(upheld, marked, reasons),
        "related": [list(each) for each in cells],
    }
    return pl.DataFrame({name: content.get(name) for name in SCHEMA}, SCHEMA, nan_to_null=True)


def reasons(findings: pl.DataFrame, rows: np.ndarray) -> pl.Series:
    """Up to three reasons for each of `rows`; null where it has no finding."""
    joined = findings.group_by("row").agg(
        pl.col("reason").unique(maintain_order=True).head(3).str.join("; ")
    )
    wanted = pl.DataFrame({"row": rows}, {"row": pl.Int64})
    return wanted.join(joined, on="row", how="left", maintain_order="left")["reason"]
