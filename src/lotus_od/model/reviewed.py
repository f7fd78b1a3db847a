"""The rows that an analyst has reviewed, as a model remembers them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lotus_od.model.excuses import Excuses
from lotus_od.model.judgement import PROBABLY_WRONG, Judgement
from lotus_od.model.threshold import DEFAULT_THRESHOLD

_NO_ROWS, _ROUNDING = np.empty(0, int), 1e-5


@dataclass(frozen=True, eq=False)
class Reviewed:
    judged: Judgement
    is_outlier: np.ndarray

    def __getitem__(self, which: np.ndarray) -> "Reviewed":
        return Reviewed(self.judged[which], self.is_outlier[which])

    @classmethod
    def of(cls, judged: Judgement, is_outlier: np.ndarray) -> "Reviewed":
        """Verdicts in no order. Where those on rows that look the same differ, "outlier" stands."""
        return cls(judged, is_outlier)[np.argsort(is_outlier, kind="stable")]

    def after(self, earlier: "Reviewed | None") -> "Reviewed":
        """These added to `earlier` ones. Of two verdicts on one row, the later stands."""
        parts = [self] if earlier is None else [earlier, self]
        judged = Judgement.joined([part.judged for part in parts])
        both = Reviewed(judged, np.concatenate([part.is_outlier for part in parts]))
        _, from_end = np.unique(judged.keys[::-1], return_index=True)
        return both[np.sort(len(judged) - 1 - from_end)]

    @cached_property
    def excuses(self) -> Excuses:
        return Excuses.of(self.judged, self.is_outlier)

    def upheld(self, keys: np.ndarray, flagged: np.ndarray) -> np.ndarray:
        """Which rows are like one that was marked an outlier, in all scored columns.

        A finding may be on what is not scored, such as a comment. So a verdict on a flagged row
        holds only for those of its like that the checks have `flagged` too.
        """
        ours = self.judged[self.is_outlier]
        without_finding = ours.keys[ours.probability <= PROBABLY_WRONG]
        upheld = np.isin(keys, without_finding)
        upheld[flagged] = np.isin(keys[flagged], ours.keys)
        return upheld

    def recurring(self, judged: Judgement, timeless: np.ndarray) -> np.ndarray:
        """The rows with a dismissed row's finding, and its values in the `timeless` features.

        It leaves out the rules that are excused, and those that were also upheld.
        """
        dismissed = self.judged[~self.is_outlier & (self.judged.probability > PROBABLY_WRONG)]
        settled = np.append(self.excuses.rules, self.judged.rule[self.is_outlier])
        dismissed, found = dismissed[~np.isin(dismissed.rule, settled)], [_NO_ROWS]
        for rule in np.unique(dismissed.rule[dismissed.rule > 0]):
            rows, ours = np.flatnonzero(judged.rule == rule), dismissed[dismissed.rule == rule]
            values = judged.rows[rows][:, timeless]
            for row, faults in zip(ours.rows[:, timeless], ours.faults, strict=True):
                # Not exactly equal, since a verdict may have been carried over to other units.
                is_same = (np.abs(values - row) <= _ROUNDING * (1 + np.abs(row))).all(axis=1)
                found.append(rows[is_same & (judged.faults[rows] == faults)])
        return np.concatenate(found)

    def enforce(self, judged: Judgement, scores: np.ndarray, timeless: np.ndarray) -> np.ndarray:
        """Put the reviewed rows, and their copies, on their verdict's side of any threshold."""
        upheld = self.upheld(judged.keys, judged.probability > PROBABLY_WRONG)
        dismissed = np.isin(judged.keys, self.judged.keys[~self.is_outlier])
        dismissed[self.recurring(judged, timeless)] = True
        dismissed &= ~upheld
        scores[upheld] = above_threshold(scores[upheld])
        scores[dismissed] = scores[dismissed].clip(max=0)
        return scores


def above_threshold(scores: np.ndarray) -> np.ndarray:
    """These scores in the same order, with the low ones lifted to just above the threshold."""
    excess = scores - DEFAULT_THRESHOLD
    return DEFAULT_THRESHOLD + (excess + np.hypot(excess, 1)) / 2
