"""The rules that verdicts have dismissed, and how far that goes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.model.judgement import PROBABLY_WRONG, Judgement
from lotus_od.tables.columns.hashing import places

# That 90 kg is fine says nothing of 85,000.
_TIMES_AS_FAR = 10


@dataclass(frozen=True, eq=False)
class Excuses:
    """For each of the sorted `rules`, a limit on a row's largest value, in its units."""

    rules: np.ndarray
    limits: np.ndarray

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.uint32), np.empty(0))

    @classmethod
    def of(cls, judged: Judgement, is_outlier: np.ndarray) -> Self:
        """The rules whose findings were dismissed twice or more, and more often than upheld."""
        flagged = (judged.probability > PROBABLY_WRONG) & (judged.rule > 0)
        rules, which = np.unique(judged.rule[flagged], return_inverse=True)
        upheld = np.bincount(which, is_outlier[flagged])
        dismissed, largest = np.bincount(which) - upheld, np.ones(len(rules))
        np.maximum.at(largest, which, _sizes(judged.rows[flagged]) * ~is_outlier[flagged])
        excused = (dismissed >= 2) & (dismissed > upheld)
        return cls(rules[excused], _TIMES_AS_FAR * largest[excused])

    def cover(self, rules: np.ndarray, rows: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Whether each finding, of one of `rules` in the one of `rows` that is `at`, is excused."""
        place = places(self.rules, rules)
        covered = place >= 0
        covered[covered] = _sizes(rows[at[covered]]) <= self.limits[place[covered]]
        return covered

    def probabilities(self, judged: Judgement) -> np.ndarray:
        """Of the rows, without the findings that are excused."""
        covered = self.cover(judged.rule, judged.rows, np.arange(len(judged)))
        return np.where(covered, judged.second_probability, judged.probability)


def _sizes(rows: np.ndarray) -> np.ndarray:
    return np.abs(rows).max(axis=1, initial=0).astype(float)
