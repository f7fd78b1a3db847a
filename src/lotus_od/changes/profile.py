"""What a model remembers of its table as a whole. Identifiers and text are kept as hashes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from lotus_od.changes.change import Share, distance
from lotus_od.checks.constants import names_the_file, value_keys
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.hashing import GAP, mixed, number_keys, places, word_keys
from lotus_od.tables.columns.periods import Period
from lotus_od.tables.columns.timeline import Date
from lotus_od.tables.columns.typed import Column, Measured, TypedTable, Words

MAX_CODES = 12
"""Numbers with up to this many values are also compared as levels."""
_MAX_VALUES, _MAX_LABELS, _SHAPED_CELLS = 500, 30, 1000


@dataclass(frozen=True, eq=False)
class Tally:
    """Distinct values, the commonest first, with `labels` for the first of them."""

    keys: np.ndarray
    counts: np.ndarray
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, keys: np.ndarray) -> tuple[Self, np.ndarray]:
        """Without gaps. Also gives the first place of each value that is to have a label."""
        distinct, first, counts = np.unique(keys, return_index=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        order = order[distinct[order] != GAP]
        return cls(distinct[order], counts[order]), first[order[:_MAX_LABELS]]

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def counts_of(self, keys: np.ndarray) -> np.ndarray:
        order = np.argsort(self.keys)
        return np.append(self.counts[order], 0)[places(self.keys[order], keys)]

    def unseen_in(self, other: "Tally") -> Share:
        """The cells whose value `other` lacks."""
        return Share(int(self.counts[other.counts_of(self.keys) == 0].sum()), self.total)

    def distance_to(self, other: "Tally") -> float:
        """The share of the cells that would need another value to make the two alike."""
        ours, theirs = self.counts / max(self.total, 1), other.counts_of(self.keys)
        return float((ours - theirs / max(other.total, 1)).clip(0).sum())


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """Of the `filled` cells, `unread` hold no number or date; `distinct` counts the others' values.

    `values` are evenly spaced among the sorted numbers or dates. `drift` is how far the column's
    earlier half lies from its later half, where the table has a time.
    """

    kind: str
    filled: int
    unread: int
    distinct: int
    levels: Tally
    values: np.ndarray
    shapes: Tally | None = None
    drift: float = 0.0
    names_the_file: bool = False

    @classmethod
    def of(cls, column: Column, is_later: np.ndarray | None) -> Self:
        keys = _keys(column)
        levels, first = Tally.of(keys)
        if not column.is_private:
            levels = replace(levels, labels=tuple(column.shown(first[: _labelled(column, levels)])))
        values, unread, drift = np.empty(0), 0, 0.0
        if isinstance(column, Measured):
            values, unread = _sorted(column.read), int((column.unread[1] != GAP).sum())
            if is_later is not None:
                drift = abs(distance(*(_sorted(column.read[at]) for at in (~is_later, is_later))))
        elif is_later is not None and column.kind == "category":
            drift = Tally.of(keys[is_later])[0].distance_to(Tally.of(keys[~is_later])[0])
        of_file = isinstance(column, Words) and column.kind == "constant" and names_the_file(column)
        filled, distinct = levels.total + unread, len(levels.keys)
        return cls(
            column.kind, filled, unread, distinct, levels, values, _shapes(column), drift, of_file
        )

    @property
    def has_levels(self) -> bool:
        few = self.kind == "number" and self.distinct <= MAX_CODES
        return few or self.kind in ("category", "boolean", "constant")

    @property
    def last(self) -> float:
        """The highest value that is not far beyond the rest."""
        return Period.of(self.values).known[1]

    @property
    def n_values(self) -> int:
        return self.filled - self.unread

    def for_storing(self) -> Self:
        """A column without levels keeps only its commonest value."""
        levels = self.levels
        commonest = Tally(levels.keys[:1].copy(), levels.counts[:1].copy(), levels.labels[:1])
        return self if self.has_levels else replace(self, levels=commonest)


@dataclass(frozen=True, eq=False)
class Profile:
    """Of a sample of `rows` rows. `row_keys` tallies their hashes, and is None in a profile that
    was made from an older model. `file` is a hash of the file's name."""

    rows: int
    columns: Mapping[str, ColumnProfile]
    row_keys: Tally | None
    file: str = ""

    @classmethod
    def of(cls, table: TypedTable, periods: Mapping[str, Period]) -> Self:
        """`periods` are only needed for a fitted table."""
        is_later = _later_half(table, periods)
        columns = {name: ColumnProfile.of(each, is_later) for name, each in table.columns.items()}
        return cls(table.n_rows, columns, Tally.of(row_hashes(table))[0])

    def has_the_rows_of(self, other: "Profile") -> bool:
        ours, theirs = self.row_keys, other.row_keys
        if ours is None or theirs is None:
            return False
        return np.array_equal(ours.keys, theirs.keys) and np.array_equal(ours.counts, theirs.counts)

    def for_storing(self) -> Self:
        return replace(self, columns={n: c.for_storing() for n, c in self.columns.items()})


def row_hashes(table: TypedTable) -> np.ndarray:
    """Constants are left out, since one may be the time of the export."""
    total = np.zeros(table.n_rows, np.uint64)
    for column in table.columns.values():
        if column.kind != "constant":
            total = mixed(total + _keys(column))
    return total


def _keys(column: Column) -> np.ndarray:
    if isinstance(column, Measured):
        return number_keys(np.where(np.isfinite(column.read), column.read, np.nan))
    assert isinstance(column, Words)
    return (
        value_keys(column) if column.kind == "constant" else column.levels.keys[column.levels.codes]
    )


def _labelled(column: Column, levels: Tally) -> int:
    return _MAX_LABELS if column.kind == "category" or len(levels.keys) <= 2 * MAX_CODES else 1


def _sorted(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered) <= _MAX_VALUES:
        return ordered
    return ordered[np.linspace(0, len(ordered) - 1, _MAX_VALUES).round().astype(int)]


def _shapes(column: Column) -> Tally | None:
    """How identifiers and dates are written: A for letters, and 9 for digits, or 09 if padded."""
    cells = column.cells
    if column.kind not in ("identifier", "date") or cells is None or cells.dtype != pl.String:
        return None
    rows = np.arange(0, len(cells), len(cells) // _SHAPED_CELLS + 1)
    rows = rows[_keys(column)[rows] != GAP]
    if not len(rows):
        return None
    shapes = cells.gather(rows).str.strip_chars().str.replace_all(r"\p{L}+", "A")
    if isinstance(column, Measured) and isinstance(column.coder, Date):
        shapes = shapes.str.replace(r"\.\d+(A?|[-+]\d\d:\d\d)$", "${1}")  # Parts of a second.
        shapes = shapes.str.replace_all(r"\d{4,}", "Y").str.replace_all(r"\d+", "9")
        shapes = shapes.str.replace(r"^9([-/.]9[-/.])", f"{column.coder.order}${{1}}")
    else:
        shapes = shapes.str.replace(r"^0\d+$", "Z").str.replace_all(r"\d+", "9")
        shapes = shapes.str.replace("Z", "09")
    tally, first = Tally.of(word_keys(shapes))
    labels = shapes.gather(first) if column.is_private else cells.gather(rows[first])
    return replace(tally, labels=tuple(map(wording.short, labels)))


def _later_half(table: TypedTable, periods: Mapping[str, Period]) -> np.ndarray | None:
    """By the first date, or failing that the first year."""
    clocks = [name for name in periods if table.columns[name].kind == "date"]
    clocks += [name for name, period in periods.items() if period.is_year]
    if not clocks:
        return None
    times = table.measured[clocks[0]].read
    is_later = times > np.median(times[np.isfinite(times)])
    return is_later if is_later.mean() > 0.2 else None
