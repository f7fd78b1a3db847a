"""A cell that holds no value: a word among numbers, an impossible date, or a rare gap."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks.evidence import Check, Evidence, Features, Wording, only_at, strength_of
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.hashing import GAP, places
from lotus_od.tables.columns.typed import Column, Measured, TypedTable

# Gaps in more of a column than this are part of what the column is.
_MOST_GAPS = 0.15


@dataclass(frozen=True, eq=False)
class Unreadable(Check):
    """`keys` and `counts` are those of the fitted cells that could not be read."""

    column: str
    n_rows: int
    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for column in table.measured.values():
            _, keys = column.unread
            yield cls(column.name, table.n_rows, *np.unique(keys[keys != GAP], return_counts=True))

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        column = table.measured[self.column]
        rows, keys = column.unread
        suspects, keys = rows[keys != GAP], keys[keys != GAP]
        if not len(suspects):
            return
        total = max(self.counts.sum(), 1)
        alike = np.append(self.counts, 1)[places(self.keys, keys)]
        features = {
            "strength": strength_of(alike / self.n_rows),
            "share": total / self.n_rows,
            "alike": alike,
            "kinds": max(len(self.keys), 1),
        }

        def describe(rows: np.ndarray) -> Wording:
            faults = np.where(np.isinf(column.read[rows]), "infinite", column.coder.stray_in_words)
            reasons = [
                f'{column.label} "{wording.short(cell)}" is {fault}'
                for cell, fault in zip(column.written(rows), faults, strict=True)
            ]
            usual = column.span(column.scale.low, column.scale.high)
            return Wording(usual, reasons, [f"{column.label} is {fault}" for fault in faults])

        yield Evidence("unreadable", self.column, suspects, only_at(suspects, features), describe)


@dataclass(frozen=True, eq=False)
class Missing(Check):
    """Gaps in the columns that seldom have one. `counts` are the fitted gaps of each."""

    columns: tuple[str, ...]
    counts: np.ndarray
    n_rows: int

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        counts = {name: len(_gaps(column)) for name, column in table.columns.items()}
        rare = {name: count for name, count in counts.items() if count <= _MOST_GAPS * table.n_rows}
        yield cls(tuple(rare), np.array([*rare.values()], int), table.n_rows)

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        gaps = {name: _gaps(table.columns[name]) for name in self.columns if name in table.columns}
        in_row = np.zeros(table.n_rows)
        for rows in gaps.values():
            in_row[rows] += 1
        for name, count in zip(self.columns, self.counts.clip(1), strict=True):
            if len(suspects := gaps.get(name, np.empty(0, int))):
                features = {
                    "strength": strength_of(count / self.n_rows),
                    "count": count,
                    "in_row": in_row[suspects],
                    "other_columns": (self.counts > 0).mean(),
                }
                yield self._evidence(table.columns[name], suspects, features)

    @staticmethod
    def _evidence(column: Column, suspects: np.ndarray, features: Features) -> Evidence:
        said = Wording("a value", f"{column.label} is missing", f"{column.label} is missing")
        return Evidence(
            "missing", column.name, suspects, only_at(suspects, features), lambda _: said
        )


def _gaps(column: Column) -> np.ndarray:
    if isinstance(column, Measured):
        rows, keys = column.unread
        return rows[keys == GAP]
    return np.flatnonzero((column.levels.keys == GAP)[column.levels.codes])
