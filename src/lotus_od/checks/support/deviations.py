"""How far a value is from what was expected, and how that compares with the fitted rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.storage.codec import require
from lotus_od.tables.columns.typed import Measured

# Spreads rest on the nearest 80% of the values, so that errors in 10% of them do little harm.
BULK, BULK_DEVIATIONS = 0.8, 1.2816
_RANKS = np.unique(np.round(2 ** np.arange(0, 28, 0.5))).astype(int)


def spread_of(residuals: np.ndarray) -> float:
    """The standard deviation that normal residuals with this bulk would have."""
    sizes = np.abs(residuals[~np.isnan(residuals)])
    at = int(BULK * (len(sizes) - 1))
    return float(np.partition(sizes, at)[at]) / BULK_DEVIATIONS if len(sizes) else 0.0


def _ranks(count: int) -> np.ndarray:
    return _RANKS[max(count // 3, 1) >= _RANKS]


@dataclass(frozen=True, eq=False)
class Tails:
    """The fitted deviations below and above zero, at ranks 1, 2, 3, 4, 6, 8, 11, ... from each
    end. They tell a value that stands apart from one in a heavy tail."""

    sizes: np.ndarray
    count: int

    def __post_init__(self) -> None:
        require(self.sizes.shape == (2, len(_ranks(self.count))), "a size at each rank")

    @classmethod
    def fit(cls, deviations: np.ndarray) -> Self:
        ordered = np.sort(deviations[~np.isnan(deviations)])
        ordered = ordered if len(ordered) else np.zeros(1)
        ranks = _ranks(len(ordered))
        return cls(np.array([-ordered[ranks - 1], ordered[-ranks]]).clip(0), len(ordered))

    def features(self, deviations: np.ndarray) -> dict[str, np.ndarray]:
        size, side = np.abs(deviations), (deviations > 0).astype(int)
        last = self.sizes.shape[1] - 1
        below, above = (np.searchsorted(-sizes, -size * (1 + 1e-6)) for sizes in self.sizes)
        rank = np.minimum(np.where(side, above, below), last)
        padded = 1 + self.sizes
        drops = padded / padded[:, np.minimum(np.arange(last + 1) + 2, last)]
        widest_drop = np.maximum.accumulate(drops[:, ::-1], axis=1)[:, ::-1]

        def over(share: float) -> np.ndarray:
            at = min(np.searchsorted(_RANKS, share * self.count), last)
            return (1 + size) / padded[side, at]

        return {
            "strength": size,
            "share_beyond": _RANKS[rank] / self.count,
            "lead": (1 + size) / padded[side, np.minimum(rank + 3, last)],
            "gap": widest_drop[side, rank],
            "over_1_percent": over(0.01),
            "over_5_percent": over(0.05),
        }


def deviation_features(
    column: Measured, rows: np.ndarray, centre: np.ndarray, spread: np.ndarray, tails: Tails
) -> dict[str, np.ndarray]:
    """For cells that were expected at `centre`, give or take `spread`, on their column's scale."""
    residuals, values = column.scaled[rows] - centre, column.values[rows]
    with np.errstate(all="ignore"):
        ratio = column.scale.invert(centre) / values
        power = np.round(np.log10(np.abs(ratio)))
        mended = column.scale.apply(values * np.sign(ratio) * 10**power)
    return tails.features(residuals / spread) | {
        "residual": residuals,
        "ratio": ratio,
        # Whether a slipped decimal point or sign would explain it.
        "mended": np.abs(mended - centre) / spread,
    }
