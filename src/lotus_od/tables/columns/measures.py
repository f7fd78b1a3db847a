"""Features of the columns whose values lie on a line: numbers, booleans and the like."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self
from zlib import crc32

import numpy as np
import polars as pl

from lotus_od.storage.codec import Variant, added_field
from lotus_od.tables.columns import units, wording
from lotus_od.tables.columns.cells import TRUTH, as_text, probe, tidy
from lotus_od.tables.columns.durations import parse_durations, show_duration
from lotus_od.tables.columns.numbers import parse_numbers, settle_decimal
from lotus_od.tables.columns.rates import rate_between

Features = tuple[list[np.ndarray], dict[str, np.ndarray]]
"""A column's features, and the positions of its faults under their description."""

MISSING = "missing"
_INFINITE = "infinite"
_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class Measure(Variant):
    """A cell without a value gets the median. It is a fault if rare, and marked if common."""

    median: float = 0.0
    low: float = 0.0
    high: float = 0.0
    gaps_are_faults: bool = True
    strays_are_faults: bool = True
    marked: bool = False
    """Whether the last feature is 1 for the cells without a value."""
    rare_cells: int = 0
    """How many gaps of the fitted rows are faults."""
    gap_pattern: int = 0
    """A checksum of which fitted rows had no value."""

    stray: ClassVar[str]

    @property
    def stray_in_words(self) -> str:
        return self.stray

    def read(self, cells: pl.Series) -> np.ndarray:
        """The cells' values, and NaN where there is none."""
        raise NotImplementedError

    def _expand(self, values: np.ndarray) -> list[np.ndarray]:
        return [values]

    def show(self, value: float, detail: float = 0.0) -> str:
        """A value in words, with enough digits to show differences the size of `detail`."""
        raise NotImplementedError

    def show_cell(self, value: float, detail: float = 0.0) -> str:
        """As `show`, for a value that stands in the table."""
        return self.show(value, detail)

    def _phrase(self, value: float, low: list[float], high: list[float]) -> tuple[str, str]:
        """A value in words, and likewise the typical range of the features."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        return len(self._expand(np.empty(0))) + self.marked

    @property
    def nominal(self) -> list[bool]:
        yes_no = [feature.dtype == bool for feature in self._expand(np.empty(0))]
        return yes_no + [True] * self.marked

    def fit(self, cells: pl.Series, values: np.ndarray) -> Self:
        """Learn from `cells`, whose `values` are what `read` gave."""
        rows, finite = len(values), values[np.isfinite(values)]
        gaps = len(self._sort_out(cells, values)[MISSING]) if len(finite) < rows else 0
        strays = rows - len(finite) - gaps
        rare_gaps = gaps <= max(rows >= 50, 0.002 * rows)
        rare_strays = strays <= max(1 + (rows >= 30), 0.05 * rows)
        middle = (len(finite) - 1) // 2  # Not the mean of two values, which can overflow.
        return replace(
            self,
            median=float(np.partition(finite, middle)[middle]),
            low=float(finite.min()),
            high=float(finite.max()),
            gaps_are_faults=rare_gaps,
            strays_are_faults=rare_strays,
            marked=not (rare_gaps and rare_strays),
            rare_cells=gaps if rare_gaps else 0,
            gap_pattern=crc32(np.packbits(np.isfinite(values)).tobytes()),
        )

    def warning(self, cells: pl.Series, values: np.ndarray) -> str:
        """Says so if unreadable cells are too many to be faults, and pass as gaps."""
        if self.strays_are_faults or not len(rows := self._sort_out(cells, values)[self.stray]):
            return ""
        example = wording.short(as_text(cells.gather(rows[:1]))[0])
        share = len(rows) / len(values)
        return f'{share:.0%} of the cells are {self.stray_in_words}, such as "{example}".'

    def tolerant(self) -> Self:
        """The same column in a table where gaps are too common to be faults."""
        return replace(self, gaps_are_faults=False, marked=True, rare_cells=0)

    def _sort_out(self, cells: pl.Series, values: np.ndarray) -> dict[str, np.ndarray]:
        unread = np.flatnonzero(np.isnan(values))
        blank = tidy(cells.gather(unread)).is_null().to_numpy()
        infinite = np.flatnonzero(np.isinf(values))
        return {MISSING: unread[blank], self.stray: unread[~blank], _INFINITE: infinite}

    def encode(self, cells: pl.Series, values: np.ndarray) -> Features:
        absent, faults = ~np.isfinite(values), {}
        if absent.any():
            faults = {
                what: rows
                for what, rows in self._sort_out(cells, values).items()
                if (self.gaps_are_faults if what == MISSING else self.strays_are_faults)
            }
            values = np.nan_to_num(values, nan=self.median, posinf=self.high, neginf=self.low)
        return self._expand(values) + ([absent] if self.marked else []), faults

    def describe(self, cells: pl.Series, similar: np.ndarray) -> list[str]:
        values = self.read(cells)
        absent = similar[:, :, -1:] > 0 if self.marked else np.zeros_like(similar[:, :, :1], bool)
        ordered = np.sort(np.where(absent, np.inf, similar), axis=1)
        last = np.maximum((~absent).sum(axis=1, keepdims=True) - 1, 0)
        lows, highs = (
            np.take_along_axis(ordered, rank, axis=1)[:, 0].tolist()
            for rank in (last // 10, last - last // 10)
        )
        oddities = {}
        for what, rows in self._sort_out(cells, values).items():
            for row, cell in zip(rows.tolist(), as_text(cells.gather(rows)), strict=True):
                oddities[row] = f'"{wording.short(cell)}" is {what}' if what == self.stray else what
        phrases = []
        mostly_absent = (absent.mean(axis=(1, 2)) > 0.9).tolist()
        fallback = [float(feature[0]) for feature in self._expand(np.array([self.median]))]
        for row, value in enumerate(values.tolist()):
            low, high = (fallback, fallback) if mostly_absent[row] else (lows[row], highs[row])
            shown, typical = self._phrase(self.median if row in oddities else value, low, high)
            typical = "typically missing" if mostly_absent[row] else f"typical {typical}"
            phrases.append(f"{oddities.get(row, shown)} ({typical})")
        return phrases


@dataclass(frozen=True)
class Number(Measure):
    decimal: str | None = None
    unit: str = ""
    origin: int = 0
    """Taken off integers too large for a float to tell apart."""
    other_units: tuple[str, ...] = added_field(())
    """Less common currencies or units."""
    rates: tuple[float, ...] = added_field(())
    """For each of those, the factor that brings its values to the size of those in `unit`."""
    magnitudes: bool = added_field(False)
    """Whether K, M and B multiply a number."""
    clock_fields: int = added_field(0)
    """For durations, which are read as seconds: 2 to show them as 24:39, or 3 as 0:24:39."""

    stray = "not a number"

    @property
    def stray_in_words(self) -> str:
        if self.clock_fields:
            return "not a duration"
        return f"{self.stray} in {self.units_in_words}" if self.unit else self.stray

    @property
    def units_in_words(self) -> str:
        return " or ".join(map(units.shown, self.units[:4])) + " or others" * (len(self.units) > 4)

    @property
    def units(self) -> tuple[str, ...]:
        return (self.unit, *self.other_units) if self.unit else ()

    def read(self, cells: pl.Series) -> np.ndarray:
        if cells.dtype in (pl.Duration, pl.Time):
            values = cells.cast(pl.Duration("us")).dt.total_microseconds() / 1e6
        elif cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            values = cells.cast(pl.Float64)
        else:
            values = self._parse(cells := as_text(cells))
        if self.rates and cells.dtype == pl.String:
            values = values * self.rates_of(cells)
        if self.origin:
            whole = cells.cast(pl.Int128, strict=False) - pl.Series([self.origin], dtype=pl.Int128)
            values = whole.cast(pl.Float64).fill_null(values - float(self.origin))
        return values.to_numpy()

    def units_of(self, cells: pl.Series) -> pl.Series:
        return units.unit_of_each(tidy(cells), self.units)

    def rates_of(self, cells: pl.Series) -> np.ndarray:
        rates = dict(zip(self.other_units, self.rates, strict=True))
        return self.units_of(cells).replace_strict(rates, default=1.0).to_numpy()

    def at_rates(self, rates: tuple[float, ...], cells: pl.Series) -> Self:
        converting = replace(self, rates=rates)
        return converting.fit(cells, converting.read(cells))

    def _parse(self, cells: pl.Series) -> pl.Series:
        if self.clock_fields:
            return parse_durations(tidy(cells)).fill_null(cells.cast(pl.Float64, strict=False))
        if self.decimal != ",":
            values = cells.cast(pl.Float64, strict=False)
            if values.null_count() == cells.null_count():
                return values
        decimal = settle_decimal(probe(cells), self.decimal)
        return parse_numbers(cells, decimal, self.units, self.magnitudes)

    def fit(self, cells: pl.Series, values: np.ndarray) -> Self:
        if self.other_units and not self.rates:
            written = self.units_of(cells).to_numpy()
            rates = (rate_between(self.unit, u, values, written) for u in self.other_units)
            return self.at_rates(tuple(rates), cells)
        fitted = super().fit(cells, values)
        if self.origin or not _EXACT_INTEGERS < abs(fitted.median) < 2**64:
            return fitted
        if cells.dtype.is_float() or cells.cast(pl.Int128, strict=False).is_null().all():
            return fitted
        shifted = replace(self, origin=int(fitted.median))
        return shifted.fit(cells, shifted.read(cells))

    def show(self, value: float, detail: float = 0.0) -> str:
        if self.clock_fields:
            return show_duration(value, self.clock_fields)
        if self.origin:
            return f"{self.origin + round(value):,}"
        years = 1800 <= self.low <= self.median <= 2100 and abs(value) < 10_000
        return wording.number(value, detail, grouped=not years)

    def show_cell(self, value: float, detail: float = 0.0) -> str:
        # The cell itself keeps its cents, so that it can be searched for.
        finest = min(detail or 0.1, 0.1) if round(value, 2) == value else detail
        return self.show(value, finest) + f" {units.shown(self.unit)}" * bool(self.unit)

    def describe(self, cells: pl.Series, similar: np.ndarray) -> list[str]:
        phrases = super().describe(cells, similar)
        if not self.other_units:
            return phrases
        return [
            phrase if unit == self.unit else f"{wording.short(cell)}, or about {phrase}"
            for phrase, unit, cell in zip(
                phrases, self.units_of(cells), as_text(cells), strict=True
            )
        ]

    def _phrase(self, value: float, low: list[float], high: list[float]) -> tuple[str, str]:
        spread = high[0] - low[0] or abs(value - low[0])
        typical = wording.span(self.show(low[0], spread), self.show(high[0], spread))
        return self.show_cell(value, spread), typical


@dataclass(frozen=True)
class Boolean(Measure):
    words: tuple[str, str] = ("false", "true")

    stray = "neither yes nor no"

    @property
    def nominal(self) -> list[bool]:
        return [True] * self.width

    def read(self, cells: pl.Series) -> np.ndarray:
        if cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64).to_numpy()
        cells = as_text(cells)
        distinct = cells.drop_nulls().unique()
        meanings = TRUTH | {"1": 1, "0": 0, "1.0": 1, "0.0": 0}
        truths = tidy(distinct).replace_strict(meanings, default=None, return_dtype=pl.Float64)
        return cells.replace_strict(distinct, truths, default=None).cast(pl.Float64).to_numpy()

    def show(self, value: float, detail: float = 0.0) -> str:
        return self.words[bool(value > 0)]

    def _phrase(self, value: float, low: list[float], high: list[float]) -> tuple[str, str]:
        return self.show(value), ", ".join(self.words[int(low[0]) : int(high[0]) + 1])
