"""A table as the checks see it: every column with its kind, its values and its levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from lotus_od.compute.lazy import lazy
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.cells import as_text, level_keys
from lotus_od.tables.columns.encoder import Encoded, Encoder
from lotus_od.tables.columns.hashing import GAP, factorise, mixed, number_keys, word_keys
from lotus_od.tables.columns.measures import MISSING, Measure, Number
from lotus_od.tables.columns.scale import Scale
from lotus_od.tables.frames import Table, get_column

# These could be the levels of a category, but among numbers or dates they mean no value.
_GAPS_AMONG_VALUES = ["empty", "blank", "nil"]


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct values: a code for each row, and a key and a first row for each code."""

    codes: np.ndarray
    keys: np.ndarray
    first: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray) -> Self:
        codes, first = factorise(keys)
        return cls(codes, keys[first], first)

    @lazy
    def counts(self) -> np.ndarray:
        """The rows of each level. The gap counts none."""
        return np.bincount(self.codes, minlength=len(self.keys)) * (self.keys != GAP)

    @property
    def repeated_share(self) -> float:
        """The share of the values that occur more than once."""
        return float(self.counts[self.counts > 1].sum() / max(self.counts.sum(), 1))


@dataclass(frozen=True, eq=False)
class Column:
    """What every column has. An array's columns come without `cells`."""

    name: str
    kind: str
    cells: pl.Series | None

    @property
    def label(self) -> str:
        return " ".join(self.name.split())

    @property
    def is_private(self) -> bool:
        """Whether a model may keep only hashes of its cells."""
        return self.kind in ("identifier", "text", "constant")

    @lazy
    def levels(self) -> Levels:
        raise NotImplementedError

    def written(self, rows: np.ndarray) -> pl.Series:
        """The cells as the user wrote them."""
        raise NotImplementedError

    def shown(self, rows: np.ndarray) -> list[str]:
        """The cells as they read in a reason."""
        raise NotImplementedError

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, cells=None if self.cells is None else self.cells.gather(rows))

    def joined(self, parts: Sequence[Self]) -> Self:
        cells = [part.cells for part in parts if part.cells is not None]
        return replace(self, cells=pl.concat(cells) if len(cells) == len(parts) else None)


@dataclass(frozen=True, eq=False)
class Words(Column):
    """Categories, identifiers, text and constants. Letter case and stray spaces do not count."""

    cells: pl.Series

    @lazy
    def text(self) -> pl.Series:
        return as_text(self.cells).fill_null("")

    @lazy
    def spellings(self) -> Levels:
        """The cells that are equal as written. Their keys hold within this process only."""
        return Levels.of(self.text.hash().to_numpy())

    @lazy
    def _tidied(self) -> tuple[Levels, pl.Series]:
        words = level_keys(self.text.gather(self.spellings.first))
        tidy = Levels.of(word_keys(words))
        levels = Levels(
            tidy.codes[self.spellings.codes], tidy.keys, self.spellings.first[tidy.first]
        )
        return levels, words.gather(tidy.first)

    @lazy
    def levels(self) -> Levels:
        return self._tidied[0]

    @property
    def words(self) -> pl.Series:
        """Each level in its tidy spelling."""
        return self._tidied[1]

    def written(self, rows: np.ndarray) -> pl.Series:
        return self.text.gather(rows)

    def shown(self, rows: np.ndarray) -> list[str]:
        return [wording.short(cell) or MISSING for cell in self.written(rows)]


@dataclass(frozen=True, eq=False)
class Measured(Column):
    """Numbers, dates and booleans. `read` is NaN or infinite where a cell holds no value.

    `shift` has been taken off the dates of another period. The `hidden` values count as gaps, and
    so, in `values`, do the rows that are still `of_other_period`.
    """

    coder: Measure
    read: np.ndarray
    shift: float = 0.0
    hidden: tuple[float, ...] = ()
    known_scale: Scale | None = None
    of_other_period: np.ndarray | None = None

    @lazy
    def values(self) -> np.ndarray:
        values = self.unshifted - self.shift if self.shift else self.unshifted
        other = self.of_other_period
        return values if other is None else np.where(other, np.nan, values)

    @lazy
    def unshifted(self) -> np.ndarray:
        """The values as they stand in the row, to compare with its other dates."""
        if not (self.hidden or np.isinf(self.read).any()):
            return self.read
        return np.where(np.isinf(self.read) | np.isin(self.read, self.hidden), np.nan, self.read)

    @lazy
    def unread(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows without a value, and the key of what each holds instead."""
        rows = np.flatnonzero(~np.isfinite(self.read))
        if not len(rows) or (self.cells is not None and self.cells.null_count() == len(rows)):
            return rows, np.full(len(rows), GAP)
        words = Words(self.name, "text", self.written(rows))
        keys = np.where(words.words.is_in(_GAPS_AMONG_VALUES).to_numpy(), GAP, words.levels.keys)
        return rows, keys[words.levels.codes]

    @lazy
    def scale(self) -> Scale:
        return self.known_scale or Scale.fit(self.values, may_bend=self.kind == "number")

    @lazy
    def scaled(self) -> np.ndarray:
        return self.scale.apply(self.values)

    @lazy
    def levels(self) -> Levels:
        return Levels.of(number_keys(self.unshifted))

    @property
    def _converter(self) -> Number | None:
        """Set if the cells are in several currencies or units, and so differ from the values."""
        return self.coder if isinstance(self.coder, Number) and self.coder.rates else None

    def show(self, value: float, detail: float = 0.0) -> str:
        return self.coder.show(float(value) + self.shift, detail)

    def _show_cell(self, value: float, detail: float = 0.0) -> str:
        return self.coder.show_cell(value, detail) + " UTC" * self._has_zone

    @property
    def _dtype(self) -> pl.DataType | None:
        return None if self.cells is None else self.cells.dtype

    @lazy
    def _has_zone(self) -> bool:
        """Times with a zone are shown in UTC. One that says Z needs no word of it."""
        if self.cells is None or self.kind != "date" or self._dtype != pl.String:
            return getattr(self._dtype, "time_zone", None) not in (None, "UTC")
        return self.cells.str.contains(r":\d\d(\.\d+)? ?[-+]\d\d(:?\d\d)?$").any()

    def span(self, low: float, high: float) -> str:
        return wording.span(self.show(low, high - low), self.show(high, high - low))

    def as_rounded(self, scaled: np.ndarray) -> np.ndarray:
        """Scaled values as values that the column could hold, for a reason to name."""
        values = self.scale.invert(scaled)
        if self.scale.is_positive:
            values = values.clip(0)
        digits = -int(np.floor(np.log10(min(self.scale.step, 1) * (1 + 1e-6))))
        return (
            values.round(digits) if digits < 10 and np.abs(values).max(initial=0) < 1e15 else values
        )

    def written(self, rows: np.ndarray) -> pl.Series:
        return as_text(
            pl.Series(self.read[rows]) if self.cells is None else self.cells.gather(rows)
        )

    def shown(self, rows: np.ndarray) -> list[str]:
        if self._converter:
            return [wording.short(cell or MISSING) for cell in self.written(rows)]
        values = self.read[rows].tolist()
        return [self._show_cell(each) if np.isfinite(each) else MISSING for each in values]

    def against(
        self, rows: np.ndarray, low: np.ndarray, high: np.ndarray
    ) -> tuple[list[str], list[str]]:
        """The cells and the ranges that they lie outside, with enough digits to show that."""
        cells, ranges = [], []
        ends = np.broadcast_arrays(self.unshifted[rows] - self.shift, low, high)
        if self._converter:
            ends = tuple(np.array(ends) / self._converter.rates_of(self.written(rows)))
        columns = (each.tolist() for each in ends)
        for value, start, end in zip(*columns, strict=True):
            detail = min(abs(value - start), abs(value - end), end - start or np.inf)
            cells.append(self._show_cell(value + self.shift, detail))
            ranges.append(wording.span(self.show(start, detail), self.show(end, detail)))
        return (self.shown(rows) if self._converter else cells), ranges

    def take(self, rows: np.ndarray) -> Self:
        other = None if self.of_other_period is None else self.of_other_period[rows]
        return replace(super().take(rows), read=self.read[rows], of_other_period=other)

    def joined(self, parts: Sequence[Self]) -> Self:
        others = [part.of_other_period for part in parts if part.of_other_period is not None]
        return replace(
            super().joined(parts),
            read=np.concatenate([part.read for part in parts]),
            of_other_period=np.concatenate(others) if others else None,
        )


@dataclass(frozen=True, eq=False)
class TypedTable:
    """All columns but the ignored ones."""

    columns: Mapping[str, Column]
    n_rows: int

    @classmethod
    def of(cls, table: Table, encoder: Encoder, encoded: Encoded) -> Self:
        present, columns = encoder.present(table), list[Column]()
        for decision in encoder.columns:
            name, kind, coder = decision.name, decision.kind, encoder.coders.get(decision.name)
            if kind == "ignored" or name not in present:
                continue
            if isinstance(coder, Measure):
                cells = None if isinstance(table, np.ndarray) else get_column(table, present[name])
                shift = getattr(coder, "shift", 0.0)
                read, other = encoded.values[name], encoded.of_other_period.get(name)
                columns.append(
                    Measured(name, kind, cells, coder, read, shift, of_other_period=other)
                )
            else:
                columns.append(Words(name, kind, get_column(table, present[name])))
        return cls({column.name: column for column in columns}, len(table))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        columns = {
            name: column.joined([part.columns[name] for part in parts])
            for name, column in parts[0].columns.items()
        }
        return cls(columns, sum(part.n_rows for part in parts))

    @lazy
    def measured(self) -> dict[str, Measured]:
        return {name: each for name, each in self.columns.items() if isinstance(each, Measured)}

    @lazy
    def quantities(self) -> dict[str, Measured]:
        """The numbers and dates."""
        return {name: each for name, each in self.measured.items() if each.kind != "boolean"}

    @lazy
    def words(self) -> dict[str, Words]:
        return {name: each for name, each in self.columns.items() if isinstance(each, Words)}

    @lazy
    def fingerprints(self) -> np.ndarray:
        """A hash of each row that neither the order of the columns nor their units change."""
        total = np.zeros(self.n_rows, np.uint64)
        for column in self.measured.values():
            total += mixed(number_keys(np.round(column.scaled * 1024)))
        for words in self.words.values():
            if words.kind == "category":
                total += mixed(words.levels.keys)[words.levels.codes]
        return total

    def take(self, rows: np.ndarray) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return type(self)(columns, len(rows))

    def replacing(self, columns: Mapping[str, Column]) -> Self:
        return type(self)({**self.columns, **columns}, self.n_rows)
