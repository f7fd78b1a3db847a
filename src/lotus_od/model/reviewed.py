"""The rows that an analyst has reviewed, as a model remembers them."""

from dataclasses import dataclass

import numpy as np

from lotus_od.model.judgement import PROBABLY_WRONG, Judgement
from lotus_od.model.threshold import DEFAULT_THRESHOLD


@dataclass(frozen=True, eq=False)
class Reviewed:
    judged: Judgement
    is_outlier: np.ndarray

    def __getitem__(self, which: np.ndarray) -> "Reviewed":
        return Reviewed(self.judged[which], self.is_outlier[which])

    def after(self, earlier: "Reviewed | None") -> "Reviewed":
        """These added to `earlier` ones. Of two verdicts on one row, the later stands."""
        parts = [self] if earlier is None else [earlier, self]
        judged = Judgement.joined([part.judged for part in parts])
        both = Reviewed(judged, np.concatenate([part.is_outlier for part in parts]))
        _, from_end = np.unique(row_keys(judged.rows, judged.faults)[::-1], return_index=True)
        return both[np.sort(len(judged) - 1 - from_end)]

    def excused_rules(self) -> np.ndarray:
        """The rules whose findings were dismissed twice or more, and more often than upheld."""
        flagged = (self.judged.probability > PROBABLY_WRONG) & (self.judged.rule > 0)
        rules, which = np.unique(self.judged.rule[flagged], return_inverse=True)
        upheld = np.bincount(which, self.is_outlier[flagged])
        dismissed = np.bincount(which) - upheld
        return rules[(dismissed >= 2) & (dismissed > upheld)]

    def have(self, is_outlier: bool, rows: np.ndarray, faults: np.ndarray) -> np.ndarray:
        """Which of these rows, or their copies, have this verdict."""
        reviewed = self.judged[self.is_outlier == is_outlier]
        return np.isin(row_keys(rows, faults), row_keys(reviewed.rows, reviewed.faults))

    def enforce(self, judged: Judgement, scores: np.ndarray) -> np.ndarray:
        """Put the reviewed rows, and their copies, on their verdict's side of any threshold."""
        confirmed, dismissed = (
            self.have(each, judged.rows, judged.faults) for each in (True, False)
        )
        lifted = DEFAULT_THRESHOLD + np.logaddexp(0, scores)
        return np.select([confirmed, dismissed], [lifted, scores.clip(max=0)], scores)


def row_keys(rows: np.ndarray, faults: np.ndarray | int = 0) -> np.ndarray:
    """A 64-bit hash of each row. A faulty cell is encoded as a typical one, so faults count too."""
    mixers = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64) * 2 + 1
    # Adding zero turns -0.0 into 0.0.
    return (rows + np.float32(0)).view(np.uint32).astype(np.uint64) @ mixers + faults
