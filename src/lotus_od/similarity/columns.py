"""Whether two tables are samples of one population, judged column by column.

Transport between whitened clouds sees little more than width and tails. Recognising next
month's export of a known table takes the shape of each column, and its ties to the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from lotus_od.storage.codec import require

_MAX_ROWS = 2000
_MAX_COLUMNS = 40
_LEVELS = np.linspace(0.05, 0.95, 10)
# A column may be constant in one export, or new in the next.
_MIN_SHARED = 0.85
# Two large samples may drift this far apart and still count as one population.
_DRIFT = 0.02
# A tiny table is so uncertain that, without a limit on chance, it would match anything.
_MOST_CHANCE = 0.075


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """Unit-free aggregates of some columns, which are known by a checksum of their name."""

    names: np.ndarray
    quantiles: np.ndarray
    correlations: np.ndarray
    noise: float  # how far sampling alone would move the aggregates

    def __post_init__(self) -> None:
        width = len(self.names)
        shapes = self.quantiles.shape, self.correlations.shape
        require(shapes == ((width, len(_LEVELS)), (width, width)), "aggregates of each column")


def profile_columns(X: np.ndarray, names: Sequence[str], seed: int = 0) -> ColumnProfile:
    """Of features that share a name, the first stands for the column."""
    rows = X[np.random.default_rng(seed).permutation(len(X))[:_MAX_ROWS]]
    varying = np.flatnonzero((rows != rows[0]).any(axis=0))
    every = [crc32(names[at].casefold().encode()) for at in varying.tolist()]
    checksums, first = np.unique(np.array(every, np.uint32), return_index=True)
    # Taking the lowest checksums picks the same columns from any two wide tables.
    checksums, first = checksums[:_MAX_COLUMNS], first[:_MAX_COLUMNS]
    rows = rows[:, varying[first]] / 2
    # Two halves differ by twice the error of the whole.
    noise = _gap(_aggregates(rows[::2]), _aggregates(rows[1::2])) / 2 if len(first) else 0.0
    quantiles, correlations = _aggregates(rows)
    return ColumnProfile(
        checksums, quantiles.astype(np.float16), correlations.astype(np.float16), noise
    )


def column_mismatch(first: ColumnProfile, second: ColumnProfile) -> float:
    """How far apart same-named columns are, where 1 is what sampling alone would give."""
    shared, *places = np.intersect1d(first.names, second.names, True, return_indices=True)
    if len(shared) < max(2, _MIN_SHARED * max(len(first.names), len(second.names))):
        return np.inf
    ours, theirs = (
        (profile.quantiles[at].astype(float), profile.correlations[np.ix_(at, at)].astype(float))
        for profile, at in zip((first, second), places, strict=True)
    )
    chance = float(np.linalg.norm([first.noise, second.noise, _DRIFT]))
    return _gap(ours, theirs) / min(chance, _MOST_CHANCE)


def _aggregates(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles and correlations, on a bounded scale so that outliers do not decide them."""
    ordered = np.sort(rows, axis=0)
    offsets = rows - ordered[len(rows) // 2]
    spread = ordered[-1 - len(rows) // 10] - ordered[len(rows) // 10]
    with np.errstate(all="ignore"):
        bounded = np.where(spread > 0, np.tanh(2 * (offsets / spread)), np.sign(offsets))
    quantiles = np.sort(bounded, axis=0)[(_LEVELS * len(rows)).astype(int)].T
    bounded -= bounded.mean(axis=0)
    bounded /= np.maximum(np.linalg.norm(bounded, axis=0), 1e-9)
    return quantiles, bounded.T @ bounded


def _gap(first: tuple[np.ndarray, ...], second: tuple[np.ndarray, ...]) -> float:
    return float(np.mean([np.abs(a - b).mean() for a, b in zip(first, second, strict=True)]))
