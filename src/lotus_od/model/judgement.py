"""What the checks and detectors make of some rows, before any verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from lotus_od.model.threshold import DEFAULT_THRESHOLD
from lotus_od.tables.columns.hashing import row_keys

PROBABLY_WRONG = 0.5
"""A row is flagged from this probability."""
# A doubtful finding is likelier right in a table with many sure ones. In a table with this share
# of them, it can draw its row most of the way up to the threshold.
_SURE, _MANY_SURE, _LEAST_WEIGHT, _MOST_WEIGHT = 0.9, 0.005, 0.05, 0.85


@dataclass(frozen=True, eq=False)
class Judgement:
    """For each row: its values in the detectors' units, the code of its faults, its whole-row
    score, and the probability that it is worth a look.

    `rule` is a hash of its likeliest finding's kind and column, or 0, and `second_probability`
    that of its next likeliest finding.
    """

    rows: np.ndarray
    faults: np.ndarray
    oddness: np.ndarray
    probability: np.ndarray
    rule: np.ndarray
    second_probability: np.ndarray

    @classmethod
    def without_checks(cls, rows: np.ndarray, oddness: np.ndarray) -> Self:
        zeros = (np.zeros(len(rows), kind) for kind in (float, np.uint32, np.float32))
        return cls(rows, np.zeros(len(rows), np.uint64), oddness, *zeros)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls))
        )

    @cached_property
    def keys(self) -> np.ndarray:
        """A faulty cell is encoded as a typical one, so faults count too."""
        return row_keys(self.rows) + self.faults

    def excusing(self, rules: np.ndarray) -> np.ndarray:
        """The probabilities without the findings of these rules."""
        return np.where(np.isin(self.rule, rules), self.second_probability, self.probability)


def row_scores(oddness: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The whole-row score, squeezed in below the threshold; above it for a probably wrong row."""
    excess = np.maximum(oddness - DEFAULT_THRESHOLD / 2, 0)
    scores = oddness - excess + excess / (1 + 2 * excess / DEFAULT_THRESHOLD)
    flagged = probability > PROBABLY_WRONG
    likely = probability[flagged].clip(max=1 - 1e-9)
    log_odds = np.log(likely / (1 - likely) * (1 - PROBABLY_WRONG) / PROBABLY_WRONG)
    scores[flagged] = DEFAULT_THRESHOLD + log_odds + np.logaddexp(0, oddness[flagged])
    return scores


def doubt_weight_for(probability: np.ndarray) -> float:
    """How far doubtful findings raise the scores, in a table whose rows have this `probability`."""
    many = np.mean(probability > _SURE) / _MANY_SURE
    return float(np.clip(_MOST_WEIGHT * many**2, _LEAST_WEIGHT, _MOST_WEIGHT))


def raise_doubtful(scores: np.ndarray, probability: np.ndarray, doubt_weight: float) -> np.ndarray:
    """Draw the unflagged scores towards the threshold, in place, by their rows' probability."""
    # Rounded as a scan keeps it, so that a score is the same whenever it is worked out.
    rows = np.flatnonzero((scores < DEFAULT_THRESHOLD) & (probability.astype(np.float16) > 0))
    doubt = (
        probability[rows].astype(np.float16).astype(float).clip(max=PROBABLY_WRONG) / PROBABLY_WRONG
    )
    scores[rows] += (DEFAULT_THRESHOLD - scores[rows]) * doubt_weight * doubt**1.3
    return scores
