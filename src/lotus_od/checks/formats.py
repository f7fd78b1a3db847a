"""A code or a date that is not written like the rest of its column."""

from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_letters, digits
from typing import Self

import numpy as np
import polars as pl

from lotus_od.checks.evidence import Check, Evidence, Wording, only_at, strength_of
from lotus_od.checks.support.whole_table import WholeTable
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.cells import as_text
from lotus_od.tables.columns.hashing import GAP, places, word_keys
from lotus_od.tables.columns.typed import Column, Levels, Measured, TypedTable

# A shape has A for each letter and 9 for each digit. All bytes beyond ASCII count as letters.
_LETTERS = ascii_letters.encode() + bytes(range(128, 256))
_SHAPES = bytes.maketrans(_LETTERS + digits.encode(), b"A" * len(_LETTERS) + b"9" * 10)
_MOST_ODD, _MOST_ALIKE, _COMMON = 0.25, 0.15, 0.02
_FEW_WORDS = 20


@dataclass(frozen=True, eq=False)
class Format(Check):
    """The shapes of a column's cells: `exact`, or without regard to the length of each run."""

    column: str
    exact: bool
    keys: np.ndarray
    counts: np.ndarray
    usual: str
    levels: int

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for column in table.words.values():
            yield from cls.of(column, exact=False)
            yield from cls.of(column, exact=True)

    @classmethod
    def of(cls, column: Column, exact: bool) -> Iterator[Self]:
        shapes = Levels.of(_shapes(column, exact))
        kept = np.flatnonzero(shapes.counts)
        kept = kept[np.argsort(shapes.keys[kept])]
        counts = shapes.counts[kept]
        if counts[counts > _COMMON * counts.sum()].sum() <= (1 - _MOST_ODD) * counts.sum():
            return
        [example] = column.written(shapes.first[kept[[counts.argmax()]]])
        usual = wording.short(example.strip().encode().translate(_SHAPES).decode())
        # A few plain words have no format: that one is longer than the rest means nothing.
        if (levels := len(column.levels.keys)) > _FEW_WORDS or "9" in usual:
            yield cls(column.name, exact, shapes.keys[kept], counts, usual, levels)

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        if (column := table.columns.get(self.column)) is None:
            return
        shapes, total = Levels.of(_shapes(column, self.exact)), self.counts.sum()
        counts, ordered = (
            np.append(self.counts, 1)[places(self.keys, shapes.keys)],
            np.sort(self.counts),
        )
        as_rare = np.append(0, np.cumsum(ordered))[np.searchsorted(ordered, counts, "right")].clip(
            1
        )
        odd = (as_rare <= _MOST_ODD * total) & (shapes.keys != GAP)
        suspects = np.flatnonzero((odd & (counts <= _MOST_ALIKE * total + 1))[shapes.codes])
        if not len(suspects):
            return
        codes = shapes.codes[suspects]
        features = {
            "strength": strength_of(as_rare[codes] / total),
            "count": counts[codes],
            "usual_share": ordered[-1] / total,
            "common_shapes": np.count_nonzero(self.counts > _COMMON * total),
            "is_date": column.kind == "date",
            "has_digits": "9" in self.usual,
            "levels": self.levels,
        }

        def describe(rows: np.ndarray) -> Wording:
            reasons = [
                f'{column.label} "{wording.short(cell)}" breaks the format {self.usual}'
                for cell in column.written(rows)
            ]
            return Wording(self.usual, reasons, f"{column.label} breaks the format {self.usual}")

        variant = "exact" if self.exact else ""
        yield Evidence(
            "format", self.column, suspects, only_at(suspects, features), describe, variant=variant
        )


def date_formats(whole: WholeTable) -> Iterator[Evidence]:
    """Dates are held to their own file's format, since another may spell them all otherwise."""
    for column in whole.table.quantities.values():
        if column.kind == "date" and column.cells is not None and column.cells.dtype == pl.String:
            # 1/2/2024 and 12/12/2024 are one format.
            for check in Format.of(column, exact=False):
                yield from check.examine(whole.table)


def _shapes(column: Column, exact: bool) -> np.ndarray:
    assert column.cells is not None
    text = as_text(column.cells).fill_null("").str.strip_chars()
    # pandas turns 1234 into 1234.0 as soon as the column has a gap.
    if text.str.contains_any([".0", "  "]).any():
        text = text.str.replace(r"^(\d+)\.0$", "${1}").str.replace_all(" +", " ")
    keys = word_keys(text, _SHAPES, collapse_repeats=not exact)
    if isinstance(column, Measured):
        return np.where(np.isnan(column.values), GAP, keys)
    return np.where((column.levels.keys == GAP)[column.levels.codes], GAP, keys)
