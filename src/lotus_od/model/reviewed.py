"""The rows that an analyst has reviewed, as a model remembers them."""

from dataclasses import dataclass

import numpy as np

from lotus_od.model.threshold import CERTAIN


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Reviewed rows in the reference's units, the codes of their faults, and the verdicts."""

    rows: np.ndarray
    faults: np.ndarray
    is_outlier: np.ndarray

    def __getitem__(self, which: np.ndarray) -> "Verdicts":
        return Verdicts(self.rows[which], self.faults[which], self.is_outlier[which])

    def after(self, earlier: "Verdicts | None") -> "Verdicts":
        """These added to `earlier` ones. Of two verdicts on one row, the later stands."""
        parts = [self] if earlier is None else [earlier, self]
        both = Verdicts(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))
        _, from_end = np.unique(row_keys(both.rows, both.faults)[::-1], return_index=True)
        return both[np.sort(len(both.rows) - 1 - from_end)]

    def enforce(self, rows: np.ndarray, faults: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Put the reviewed rows, and their copies, on their verdict's side of any threshold."""
        keys, reviewed = row_keys(rows, faults), row_keys(self.rows, self.faults)
        confirmed = np.isin(keys, reviewed[self.is_outlier])
        dismissed = np.isin(keys, reviewed[~self.is_outlier])
        return np.select([confirmed, dismissed], [lifted(scores), scores.clip(max=0)], scores)


def lifted(scores: np.ndarray) -> np.ndarray:
    """The scores in the same order, but above any automatic threshold."""
    return CERTAIN + np.logaddexp(0, scores)


def row_keys(rows: np.ndarray, faults: np.ndarray | int = 0) -> np.ndarray:
    """A 64-bit hash of each row. A faulty cell is encoded as a typical one, so faults count too."""
    mixers = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64) * 2 + 1
    # Adding zero turns -0.0 into 0.0.
    return (rows + np.float32(0)).view(np.uint32).astype(np.uint64) @ mixers + faults
