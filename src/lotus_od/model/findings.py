"""Suspect cells that are worth telling of, each with its rule and its reason."""

from zlib import crc32

import numpy as np
import polars as pl

from lotus_od.model.judgement import PROBABLY_WRONG
from lotus_od.tables.columns.typed import TypedTable
from lotus_od.weighing import Suspects

SCHEMA = pl.Schema(
    {
        "row": pl.Int64,
        "column": pl.String,
        "kind": pl.String,
        "value": pl.String,
        "expected": pl.String,
        "probability": pl.Float64,
        "cause": pl.String,
        "reason": pl.String,
    }
)
"""Rows count from 0 here, and `cause` is a sentence."""
UNUSUAL = "unusual"
# A row's likeliest cell is blamed if it has this probability, and this share of the row's.
# Any further cell must be more likely wrong than not.
_LEAST, _LEAST_SHARE, _LIKELY = 0.05, 0.2, 0.5
_OF_WORDS, _GROSS_WIDTHS = ("rare", "spelling", "format", "dependency"), 10


class Weighed:
    """Suspects with their probabilities, and those of their rows."""

    def __init__(self, suspects: Suspects, cells: np.ndarray, rows: np.ndarray) -> None:
        self.suspects, self.cells, self.rows = suspects, cells, rows
        order = np.flatnonzero(cells >= _LEAST)
        self._order = order[np.lexsort([-cells[order], suspects.rows[order]])]
        in_row = suspects.rows[self._order]
        self._places = np.arange(len(in_row)) - np.searchsorted(in_row, in_row)

    def for_ranking(self) -> np.ndarray:
        """The rows' probabilities, drawn towards the threshold within a long stretch, so that one
        problem in a hundred rows does not bury the rest."""
        leaders, rows = self._order[self._places == 0], self.rows.copy()
        at, lengths = self.suspects.rows[leaders], self.suspects.feature("stretch")[leaders]
        excess = (rows[at] - PROBABLY_WRONG).clip(0)
        rows[at] -= excess * (1 - lengths.clip(1) ** -0.1)
        return rows

    def leading_rules(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, a hash of its likeliest finding's rule, and the next one's probability."""
        evidence, rows = self.suspects.evidence, self.suspects.rows
        codes = np.array(
            [crc32(f"{each.kind} {each.column}".encode()) for each in evidence], np.uint32
        )
        first, second = (self._order[self._places == place] for place in (0, 1))
        rules, otherwise = np.zeros(len(self.rows), np.uint32), np.zeros(len(self.rows), np.float32)
        rules[rows[first]] = codes[self.suspects.rules[first]]
        otherwise[rows[second]] = self.cells[second]
        return rules, otherwise

    def findings(self, table: TypedTable) -> pl.DataFrame:
        """By row, and the likeliest first."""
        told = self._blamed()
        rules, parts = self.suspects.rules[told], [SCHEMA.to_frame()]
        for rule in np.unique(rules):
            evidence, here = self.suspects.evidence[rule], told[rules == rule]
            rows = self.suspects.rows[here]
            written = table.columns[evidence.column].written(rows) if evidence.column else None
            content = {"row": rows, "column": evidence.column or None, "kind": evidence.kind}
            content |= {
                "value": written,
                "probability": self.cells[here],
                **vars(evidence.describe(rows)),
            }
            parts.append(pl.DataFrame({name: content[name] for name in SCHEMA}, SCHEMA))
        return pl.concat(parts).sort(
            "row", "probability", descending=[False, True], maintain_order=True
        )

    def _blamed(self) -> np.ndarray:
        order, evidence = self._order, self.suspects.evidence
        probability, rules = self.cells[order], self.suspects.rules[order]
        leaders = np.arange(len(order)) - self._places
        told = probability >= _LEAST_SHARE * self.rows[self.suspects.rows[order]]
        for at in np.flatnonzero(told & (self._places > 0) & (probability > _LEAST_SHARE)):
            own, leader = evidence[rules[at]], evidence[rules[leaders[at]]]
            is_echo = own.kind == leader.kind and leader.column in own.witnesses
            told[at] = (
                own.kind == leader.kind == "swap" or probability[at] > _LIKELY + is_echo * 0.3
            )
        blamed = order[told & ((self._places == 0) | (probability > _LEAST_SHARE))]
        # A rare word must not hide a gross value, even one that the rest of its row bears out.
        is_word = np.array([each.kind in _OF_WORDS for each in evidence], bool)[self.suspects.rules]
        rows = self.suspects.rows
        beside_words = np.isin(rows, np.setdiff1d(rows[blamed], rows[blamed[~is_word[blamed]]]))
        gross = (self.suspects.feature("range.widths_outside") > _GROSS_WIDTHS) & (
            self.suspects.feature("range.lead") > 1
        )
        return np.union1d(blamed, np.flatnonzero(beside_words & gross))


def unusual_findings(rows: np.ndarray, probabilities: np.ndarray, cells: list[str]) -> pl.DataFrame:
    """Findings on rows that no check explains. `cells` names those that set each row apart."""
    cause = "the row is unusual as a whole"
    content = {
        "row": rows,
        "kind": UNUSUAL,
        "probability": probabilities,
        "cause": cause,
        "reason": [f"unusual as a whole: {each}" if each else cause for each in cells],
    }
    return pl.DataFrame({name: content.get(name) for name in SCHEMA}, SCHEMA, nan_to_null=True)


def reasons(findings: pl.DataFrame, rows: np.ndarray) -> pl.Series:
    """Up to three reasons for each of `rows`; null where it has no finding."""
    joined = findings.group_by("row").agg(
        pl.col("reason").unique(maintain_order=True).head(3).str.join("; ")
    )
    wanted = pl.DataFrame({"row": rows}, {"row": pl.Int64})
    return wanted.join(joined, on="row", how="left", maintain_order="left")["reason"]
