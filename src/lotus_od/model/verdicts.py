"""The rows that an analyst has reviewed, as a model remembers them."""

from dataclasses import dataclass

import numpy as np

from lotus_od.model.threshold import CERTAIN


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Reviewed rows in the reference's units, their scores before any verdict, and the verdicts."""

    rows: np.ndarray
    scores: np.ndarray
    is_outlier: np.ndarray

    def after(self, earlier: "Verdicts | None") -> "Verdicts":
        """These added to `earlier` ones. Of two verdicts on one row, the later stands."""
        parts = [self] if earlier is None else [earlier, self]
        rows, scores, is_outlier = map(
            np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)
        )
        _, from_end = np.unique(row_keys(rows)[::-1], return_index=True)
        last = np.sort(len(rows) - 1 - from_end)
        return Verdicts(rows[last], scores[last], is_outlier[last])

    def enforce(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Put the reviewed rows, and their copies, on their verdict's side of any threshold."""
        keys, reviewed = row_keys(rows), row_keys(self.rows)
        confirmed = np.isin(keys, reviewed[self.is_outlier])
        dismissed = np.isin(keys, reviewed[~self.is_outlier])
        choices = [scores.clip(min=0) + CERTAIN, scores.clip(max=0)]
        return np.select([confirmed, dismissed], choices, scores)


def row_keys(rows: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row."""
    mixers = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64) * 2 + 1
    # Adding zero turns -0.0 into 0.0.
    return (rows + np.float32(0)).view(np.uint32).astype(np.uint64) @ mixers
