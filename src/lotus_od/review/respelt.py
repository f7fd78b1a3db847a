"""Matching rows that a spreadsheet has saved in its own spelling.

A cell that reads as a number, a date or a truth value stands for the range of values that a
spreadsheet would write that way. Any other cell is compared as text.
"""

from dataclasses import dataclass
from decimal import Decimal
from itertools import product

import numpy as np
import polars as pl

from lotus_od.review.reading import Marked
from lotus_od.review.rows import unguarded
from lotus_od.tables import Encoder
from lotus_od.tables.columns.cells import TRUTH, by_vote, count_matches, level_keys, probe, tidy
from lotus_od.tables.columns.dates import look_like_dates, order_votes, parse_dates
from lotus_od.tables.columns.numbers import decimal_votes, parse_numbers
from lotus_od.tables.columns.units import find_units

# What a verdicts file leaves in doubt is read in each way. Two matches are then ambiguous.
_SPELLINGS = list(product(".,", ("dmy", "mdy")))
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Spelling:
    """How one file writes a column. `kind` is "number", "date" or "text"."""

    kind: str
    units: tuple[str, ...]
    decimal: str
    order: str

    def values(self, cells: pl.Series) -> np.ndarray:
        """The cells as floats, and NaN for those that are compared as text."""
        if self.kind == "text":
            return np.full(len(cells), np.nan)
        if self.kind == "date":
            return parse_dates(cells, self.order).to_numpy()
        values = parse_numbers(cells.str.strip_suffix("%"), self.decimal, self.units)
        if values.null_count() > cells.null_count():
            truths = tidy(cells).replace_strict(TRUTH, default=None, return_dtype=pl.Float64)
            values = values.fill_null(truths)
        numbers = values.to_numpy() / np.where(cells.str.ends_with("%").fill_null(False), 100, 1)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def ranges(self, cells: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the least and the greatest value that it may have been."""
        values = self.values(cells)
        if self.kind == "date":  # Spreadsheets drop the seconds, or else their fraction.
            return values - 0.501, values + np.where(values % 60 == 0, 59.9999, 0.9999)
        text, size = tidy(cells).fill_null(""), np.abs(values)
        scientific = text.str.contains(r"\de[-+]?\d").to_numpy()
        digits = text.str.replace_all(r"e[-+]?\d+|\D", "").str.strip_chars_start("0")
        with np.errstate(all="ignore"):
            last_place = 10 ** (np.floor(np.log10(size)) + 1 - digits.str.len_chars().to_numpy())
            # Excel's CSV keeps eleven characters of a number, and 12.5 was never 12.53.
            most = np.where(scientific, 0.005 * size, (5.1e-10 * size).clip(5.1e-10, 0.499))
            fifteen_digits = np.where((size < 1e15) & (size % 1 == 0), 0, 1e-14 * size)
            margin = np.maximum(np.minimum(0.501 * last_place, most), fifteen_digits)
            return values - margin, values + margin


class _Column:
    """One column of the marked rows, repeated for each of the `_SPELLINGS`."""

    def __init__(self, cells: pl.Series, written: pl.Series, table: Spelling) -> None:
        self._table = table
        decimal, order = _evident(written)
        spellings = [
            Spelling(table.kind, table.units, decimal or d, order or o) for d, o in _SPELLINGS
        ]
        ranges = {spelling: spelling.ranges(cells) for spelling in set(spellings)}
        self.low, self.high = np.hstack([ranges[spelling] for spelling in spellings])
        # Ranges that overlap form one group, so that groups can be matched as exact codes.
        valued = np.flatnonzero(~np.isnan(self.low))
        valued = valued[np.argsort(self.low[valued])]
        lows, reach = self.low[valued], np.maximum.accumulate(self.high[valued])
        opens = lows > np.append(-np.inf, reach[:-1])
        self._starts = np.append(-np.inf, lows[opens])
        self._ends = np.append(-np.inf, reach[np.roll(opens, -1)])
        self.codes, _ = self._encode(pl.concat([cells] * len(spellings)), self.low)
        self.distinct = np.unique(self.codes)

    def read(self, cells: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """The codes and the values of cells of the table."""
        return self._encode(cells, self._table.values(cells))

    def _encode(self, cells: pl.Series, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        groups = np.searchsorted(self._starts, values, side="right") - 1
        codes = np.where(values <= self._ends[groups], groups, 0).astype(np.uint64)
        words = np.flatnonzero(np.isnan(values))
        text = cells.gather(words).to_frame().select(unguarded(pl.first())).to_series()
        codes[words] = level_keys(text).hash().to_numpy()
        return codes, values


class RespeltMatcher:
    def __init__(self, marked: Marked, first_rows: pl.DataFrame, encoder: Encoder) -> None:
        """`first_rows` are the `text_cells` of the table's first chunk."""
        self._columns = []
        for at, name in enumerate(marked.columns):
            cells, own = marked.cells.to_series(at), probe(first_rows.to_series(at))
            written = pl.concat([probe(cells), probe(marked.context.to_series(at))])
            kind = "date" if look_like_dates(own) else "number"
            decimal, order = _evident(own)
            coder = encoder.coders.get(name)
            spelling = Spelling(
                kind="text" if _keeps_long_digits(written) else kind,
                units=tuple(find_units(own)[:1]),
                decimal=getattr(coder, "decimal", None) or decimal or encoder.decimal,
                order=getattr(coder, "order", None) or order or "dmy",
            )
            self._columns.append(_Column(cells, written, spelling))
        self._count = len(marked.cells)
        self._order = np.argsort([-len(column.distinct) for column in self._columns])
        signatures = np.zeros(self._count * len(_SPELLINGS), np.uint64)
        for at in self._order:
            signatures = _mixed(signatures, self._columns[at].codes)
        self._signatures = pl.DataFrame({"signature": signatures}).with_row_index("reading")

    def pairs(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Each `verdict` and each `row` of these `text_cells` that it may have been."""
        rows, signatures = np.arange(len(cells)), np.zeros(len(cells), np.uint64)
        seen = []
        for at in self._order:  # The most telling column first, which leaves few rows to read.
            if not len(rows):
                break
            column = self._columns[at]
            codes, values = column.read(cells.to_series(int(at)).gather(rows))
            kept = np.isin(codes, column.distinct)
            rows, signatures = rows[kept], _mixed(signatures[kept], codes[kept])
            seen.append((column, rows, values[kept]))
        pairs = pl.DataFrame({"row": rows, "signature": signatures}).join(
            self._signatures, on="signature"
        )
        reading, row = pairs["reading"].to_numpy(), pairs["row"].to_numpy()
        fits = np.ones(len(pairs), bool)
        for column, read_rows, values in seen:
            value = values[np.searchsorted(read_rows, row)]
            fits &= ~((value < column.low[reading]) | (value > column.high[reading]))
        return pl.DataFrame({"verdict": reading[fits] % self._count, "row": row[fits]}).unique()


def _mixed(signatures: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (signatures ^ (signatures >> np.uint64(29)) ^ codes) * _MIXER


def _evident(values: pl.Series) -> tuple[str | None, str | None]:
    """The decimal mark and the date order, if these tidy values show them."""
    return by_vote(decimal_votes(values), None), by_vote(order_votes(values), None)


def _keeps_long_digits(values: pl.Series) -> bool:
    """Whether these are whole numbers, some of which no float could have been written as."""
    if count_matches(values, r"^\d+$") < len(values):
        return False
    long = map(Decimal, values.filter(values.str.len_chars() > 15))
    return any(cell not in (float(cell), Decimal(repr(float(cell)))) for cell in long)
