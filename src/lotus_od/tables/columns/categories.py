"""Features of a column of categories: its frequent levels, and how rare the others are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from lotus_od.storage.codec import Variant
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.cells import as_text, level_keys
from lotus_od.tables.columns.measures import MISSING, Features
from lotus_od.tables.limits import MAX_LEVELS

_MOST_FREQUENT = 8
_FREQUENT_SHARE = 0.02


def count_levels(cells: pl.Series) -> pl.DataFrame:
    """Each level's `key`, commonest spelling (`cell`) and `count`, the commonest level first."""
    return _by_level(_spellings(cells))


def count_all_levels(chunks: Iterable[pl.Series]) -> pl.DataFrame:
    """As `count_levels` of all `chunks`, but it stops once there are more than the limit."""
    levels = _by_level(_spellings(pl.Series(dtype=pl.String)))
    for cells in chunks:
        levels = _by_level(pl.concat([levels.drop("key"), _spellings(cells)]))
        if len(levels) > MAX_LEVELS:
            break
    return levels


def _spellings(cells: pl.Series) -> pl.DataFrame:
    return as_text(cells).rename("cell").value_counts()


def _by_level(spellings: pl.DataFrame) -> pl.DataFrame:
    return (
        spellings.with_columns(key=level_keys(spellings["cell"]))
        .sort("count", "cell", descending=[True, False])
        .group_by("key", maintain_order=True)
        .agg(pl.col("cell").first(), pl.col("count").sum())
        .sort("count", "key", descending=[True, False])
    )


@dataclass(frozen=True)
class Category(Variant):
    """One-hot features of the frequent levels, then rarity. Two levels take a single feature."""

    keys: tuple[str, ...]
    counts: tuple[int, ...]
    frequent: tuple[str, ...]
    """The first levels, as the user spells them."""
    fault_count: int
    """Levels seen at most this often are faults; -1 if even an unseen one is not."""

    @classmethod
    def fit(cls, levels: pl.DataFrame) -> Self:
        counts = levels["count"].to_numpy().astype(int)
        common = int((counts >= max(2, _FREQUENT_SHARE * counts.sum())).sum())
        top = levels.head(2 if len(counts) == 2 else min(common, _MOST_FREQUENT))
        names = [wording.short(cell) if key else MISSING for key, cell, _ in top.iter_rows()]
        return cls(tuple(levels["key"]), tuple(counts.tolist()), tuple(names), _fault_count(counts))

    @property
    def width(self) -> int:
        return 1 if len(self.keys) == 2 else len(self.frequent) + 1

    @property
    def nominal(self) -> list[bool]:
        return [True] * self.width

    @property
    def rare_cells(self) -> int:
        return sum(count for count in self.counts if count <= self.fault_count)

    def tolerant(self) -> Self:
        """The same column in a table where rare levels are too common to be faults."""
        return replace(self, fault_count=-1)

    @cached_property
    def _seen(self) -> np.ndarray:
        """How often each level was seen; the last entry stands for every unseen one."""
        return np.array([*self.counts, 0])

    @cached_property
    def _rarity(self) -> np.ndarray:
        # Zero down to half the count of an ordinary row's level, or else the detectors' scaling
        # would blow up the chance differences between levels that are equally common.
        ordinary = self._seen[np.searchsorted(self._seen.cumsum(), self._seen.sum() / 2)]
        return np.maximum(0, np.log2(ordinary / np.maximum(self._seen, 0.25)) - 1)

    def _levels(self, cells: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's level, and whether the cell is without a value."""
        cells = as_text(cells).fill_null("")
        distinct = cells.unique()
        keys, unseen = level_keys(distinct), len(self.keys)
        levels = keys.replace_strict(self.keys, range(unseen), default=unseen).to_numpy()
        spelling = cells.replace_strict(distinct, np.arange(len(distinct))).to_numpy()
        return levels[spelling], (keys == "").to_numpy()[spelling]

    def encode(self, cells: pl.Series) -> Features:
        levels, blank = self._levels(cells)
        seen = self._seen[levels]
        odd = seen <= self.fault_count
        faults = {
            MISSING: np.flatnonzero(odd & blank),
            "a rare value": np.flatnonzero(odd & ~blank & (seen > 0)),
            "a new value": np.flatnonzero(odd & ~blank & (seen == 0)),
        }
        if len(self.keys) == 2:
            return [levels], faults
        one_hot = [levels == level for level in range(len(self.frequent))]
        return [*one_hot, self._rarity[levels]], faults

    def describe(self, cells: pl.Series, similar: np.ndarray) -> list[str]:
        levels, blank = self._levels(cells)
        one_hot = similar == np.arange(2) if len(self.keys) == 2 else similar[:, :, :-1]
        shares = one_hot.mean(axis=1)
        leading = np.argsort(-shares, axis=1, kind="stable")[:, :3]
        usual = np.take_along_axis(shares, leading, axis=1) >= 0.15
        rows, phrases = sum(self.counts), []
        for cell, level, empty, leaders, keep in zip(
            as_text(cells), levels.tolist(), blank, leading.tolist(), usual.tolist(), strict=True
        ):
            others = [each for each, kept in zip(leaders, keep, strict=True) if kept]
            if others and level not in others:
                context = "typical " + ", ".join(self.frequent[each] for each in others)
            elif level < len(self.keys):
                context = f"in {self.counts[level]:,} of {rows:,} rows"
            else:
                context = f"not among {rows:,} rows"
            shown = MISSING if empty else f'"{wording.short(cell)}"'
            phrases.append(f"{shown} ({context})")
        return phrases


def _fault_count(counts: np.ndarray) -> int:
    """Rare levels are faults if they hold few rows together and stand well apart from the rest."""
    rows, sizes = counts.sum(), np.unique(counts)
    if rows < 20:
        return -1
    for size, next_size in reversed(list(pairwise(sizes))):
        few = size <= max(2, 0.002 * rows) and counts[counts <= size].sum() <= max(1, 0.01 * rows)
        if few and next_size >= 8 * size:
            return int(size)
    # Good and Turing: the share of rows whose level was seen once is the chance of a new level.
    return 0 if (counts == 1).sum() <= 0.001 * rows else -1
