"""Another value in a column that had only one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from lotus_od.checks.evidence import Check, Evidence, Wording, only_at, strength_of
from lotus_od.tables.columns.cells import tidy
from lotus_od.tables.columns.dates import look_like_dates
from lotus_od.tables.columns.hashing import number_keys
from lotus_od.tables.columns.identifiers import name_words
from lotus_od.tables.columns.periods import is_named_for_calendar
from lotus_od.tables.columns.typed import TypedTable, Words

_MIN_ROWS = 20
_OF_THE_FILE = {"date", "time", "timestamp", "batch", "run", "file", "filename", "export", "load"}


@dataclass(frozen=True, eq=False)
class Constant(Check):
    """The value is known by its `key` alone."""

    column: str
    key: np.ndarray
    rows: int

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for column in table.words.values() if table.n_rows >= _MIN_ROWS else ():
            if column.kind == "constant" and not names_the_file(column):
                yield cls(column.name, value_keys(column)[:1], table.n_rows)

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        if (column := table.words.get(self.column)) is None:
            return
        suspects = np.flatnonzero(value_keys(column) != self.key)
        if not len(suspects):
            return

        def describe(rows: np.ndarray) -> Wording:
            before = f"it was the same in all {self.rows:,} fitted rows"
            reasons = [f"{column.label} is {cell}; {before}" for cell in column.shown(rows)]
            return Wording("", reasons, f"{column.label} is no longer constant")

        # No fitted table has such a cell for the weigher to learn from. By the rule of three, a
        # healthy row differs with a chance of at most 3 in as many as were seen.
        chance = 3 / self.rows
        measure = only_at(suspects, {"strength": max(float(strength_of(chance)), 3.0)})
        yield Evidence("constant", self.column, suspects, measure, describe, probability=1 - chance)


def names_the_file(column: Words) -> bool:
    """Whether a constant is expected to differ in the next file, as the date of an export does."""
    is_date = column.cells.dtype.is_temporal() or look_like_dates(
        tidy(column.text[:1]).drop_nulls()
    )
    words = name_words(column.name)
    is_named = is_named_for_calendar(column.name) or bool(_OF_THE_FILE & {*words[:1], *words[-1:]})
    return is_date or is_named


def value_keys(column: Words) -> np.ndarray:
    """A key for each cell, which is the same for 1.5, `1.50` and `1,5`."""
    numbers = column.words.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    keys = np.where(np.isnan(numbers), column.levels.keys, number_keys(numbers))
    return keys[column.levels.codes]
