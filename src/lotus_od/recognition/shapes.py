"""The shapes of a table's columns, whatever their names, order and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self
from zlib import crc32

import numpy as np

from lotus_od.storage.codec import require
from lotus_od.tables.columns.features import Feature
from lotus_od.tables.names import loose

MAX_ROWS = 2000
_BINS, _SPLITS, _TAIL = 32, 4, 0.025
_FEW_VALUES = 64
# Two large samples of one column may differ by this much, in its own bounded units.
_DRIFT = 0.02
_RARE_TIES, _TIES_WEIGHT = 0.002, 0.04
_MADE_UP_NAME = re.compile(r"x\d+|\d+|column_\d+")


@dataclass(frozen=True, eq=False)
class Shapes:
    """For each feature: its column's name, a checksum of its part, and aggregates of its values.

    `quantiles` are means over 32 equal shares of the rows, measured from the `centre` in `spread`s.
    `noise` is how far sampling alone would move them. `least` and `step` are the lowest value and
    the smallest gap between two, or NaN for a feature with many values. `ties` is the logarithm of
    the chance that two rows have the same value.
    """

    columns: tuple[str, ...]
    parts: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    least: np.ndarray
    step: np.ndarray
    quantiles: np.ndarray
    noise: np.ndarray
    ties: np.ndarray

    def __post_init__(self) -> None:
        width = len(self.columns)
        found = [getattr(self, each.name).shape for each in fields(self)[1:]]
        expected = [(width,)] * 5 + [(width, _BINS), (width,), (width,)]
        require(found == expected, "aggregates of each feature")

    @classmethod
    def of(cls, values: np.ndarray, features: Sequence[Feature]) -> Self:
        ordered = np.sort(values, axis=0)
        centre, spread, quantiles = _summarise(ordered)
        rises = np.diff(ordered, axis=0)
        few = np.count_nonzero(rises, axis=0) < _FEW_VALUES
        rng, gaps = np.random.default_rng(0), []
        for _ in range(_SPLITS):
            half = rng.permutation(len(values)) % 2 == 0
            first, second = (_bounded(_summarise(ordered[rows])[2]) for rows in (half, ~half))
            gaps.append(np.abs(first - second).mean(axis=1))
        return cls(
            tuple(each.column for each in features),
            np.array([crc32(each.part.encode()) for each in features], np.uint32),
            centre,
            spread,
            np.where(few, ordered[0], np.nan),
            np.where(few, np.where(rises > 0, rises, np.inf).min(axis=0), np.nan),
            quantiles.astype(np.float32),
            np.mean(gaps, axis=0) / 2,  # Two halves differ by twice the error of the whole.
            np.log(np.maximum([_chance_of_a_tie(each) for each in ordered.T], _RARE_TIES)),
        )

    def __getitem__(self, at: np.ndarray) -> "Shapes":
        arrays = (getattr(self, each.name)[at] for each in fields(self)[1:])
        return Shapes(tuple(self.columns[each] for each in at), *arrays)

    def gaps_to(self, other: "Shapes") -> np.ndarray:
        """How far each of these shapes is from each of the `other`, where 1 is sampling noise."""
        from scipy.spatial.distance import cdist

        gaps = cdist(_bounded(self.quantiles), _bounded(other.quantiles), "cityblock") / _BINS
        gaps += _TIES_WEIGHT * np.abs(self.ties[:, None] - other.ties)
        return gaps / np.sqrt(self.noise[:, None] ** 2 + other.noise**2 + _DRIFT**2)

    def same_names(self, other: "Shapes") -> np.ndarray:
        """1 for each pair with a name in common, but only 0.1 for an array's x0, x1, ..."""
        ours, theirs = (np.array([loose(c) for c in each.columns]) for each in (self, other))
        worth = np.array([0.1 if _MADE_UP_NAME.fullmatch(name) else 1 for name in ours])
        return worth[:, None] * ((ours[:, None] == theirs) & (self.parts[:, None] == other.parts))

    def same_values(self, other: "Shapes") -> np.ndarray:
        """Whether each feature is of about the size of its partner in `other`."""
        near = np.abs(self.centre - other.centre) < other.spread
        return near & (np.abs(np.log2(self.spread / other.spread)) < 1)

    @property
    def is_yes_or_no(self) -> np.ndarray:
        return (self.step == 1) & (self.ties > np.log(0.49))

    def conversion_to(self, other: "Shapes") -> tuple[np.ndarray, np.ndarray]:
        """The factor and offset that bring each feature to the units of its partner in `other`.

        Units are taken to be the same unless that fits clearly worse.
        """
        by_moments, by_steps = other.spread / self.spread, other.step / self.step
        # Whole steps keep a count or an hour exactly on the known table's values.
        aligned = other.least - by_steps * self.least
        aligned += other.step * np.round(
            (other.centre - by_steps * self.centre - aligned) / other.step
        )
        factors = np.array([np.ones_like(by_steps), by_steps, by_moments])
        offsets = np.array(
            [np.zeros_like(by_steps), aligned, other.centre - by_moments * self.centre]
        )
        moved = (factors * self.centre + offsets - other.centre) / other.spread
        converted = moved[:, :, None] + (factors / by_moments)[:, :, None] * self.quantiles
        misfits = np.abs(_bounded(converted) - _bounded(other.quantiles)).mean(axis=2)
        chance = np.sqrt(self.noise**2 + other.noise**2 + _DRIFT**2)
        first_to_fit = np.argmax(misfits <= 2 * misfits[2] + 2 * chance, axis=0)
        return tuple(
            np.take_along_axis(each, first_to_fit[None], 0)[0] for each in (factors, offsets)
        )


def sampled_rows(n_rows: int) -> np.ndarray:
    """The rows from which a table's shapes and correlations are taken."""
    return np.random.default_rng(0).permutation(n_rows)[:MAX_ROWS]


def usable_values(X: np.ndarray, features: Sequence[Feature]) -> tuple[np.ndarray, np.ndarray]:
    """Where the features are that vary and are not dates, and their values times their signs."""
    signs = np.array([each.sign for each in features])
    positions = np.flatnonzero((X[0] != X).any(axis=0) & (signs != 0))
    return positions, (X[:, positions] * signs[positions]).clip(-1e150, 1e150)


def rank_correlations(values: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    ranks = rankdata(values, axis=0) - (len(values) + 1) / 2
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-9)
    return ranks.T @ ranks - np.eye(values.shape[1])


def _chance_of_a_tie(values: np.ndarray) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1)) / (len(values) * (len(values) - 1))


def _summarise(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Means change smoothly with the sample, where the quantiles of a count would jump."""
    cut = int(_TAIL * len(ordered))
    low, high = ordered[[cut, -1 - cut]]
    tamed = np.where(low < high, ordered.clip(low, high), ordered)
    centre = tamed.mean(axis=0)
    spread = np.abs(tamed - centre).mean(axis=0)
    spread[spread == 0] = 1
    rows = (np.arange(_BINS * 16) + 0.5) * len(ordered) / (_BINS * 16)
    standard = ((ordered[rows.astype(int)] - centre) / spread).clip(-50, 50)
    return centre, spread, standard.reshape(_BINS, 16, -1).mean(axis=1).T


def _bounded(quantiles: np.ndarray) -> np.ndarray:
    """So that the outliers do not decide."""
    return 2 * np.tanh(quantiles / 2)
