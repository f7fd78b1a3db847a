"""A value against those of its group: the same vendor, account or country."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Check, Evidence, Features, Wording
from lotus_od.checks.support.deviations import Tails, deviation_features
from lotus_od.checks.support.groups import Groups, best_keys
from lotus_od.tables.columns.typed import Measured, TypedTable

_KEYS_PER_COLUMN = 2


@dataclass(frozen=True, eq=False)
class Group(Check):
    column: str
    key: str
    groups: Groups
    tails: Tails

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for name, keys in best_keys(table).items():
            column = table.measured[name]
            for key in keys[:_KEYS_PER_COLUMN]:
                levels = table.columns[key].levels
                groups = Groups.fit(levels, column.scaled)
                at = groups.of_rows(levels)
                deviations = (column.scaled - groups.centres[at]) / _spreads(groups, column)[at]
                yield cls(name, key, groups, Tails.fit(deviations))

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        if self.key not in table.columns:
            return
        column, key, groups = table.measured[self.column], table.columns[self.key], self.groups
        group_of, spreads = groups.of_rows(key.levels), _spreads(groups, column)
        low, high = groups.centres + np.outer([-SUSPECT, SUSPECT], spreads)
        suspects = np.flatnonzero(
            (column.scaled < low[group_of]) | (column.scaled > high[group_of])
        )

        def measure(rows: np.ndarray) -> Features:
            at, scaled = group_of[rows], column.scaled[rows]
            start, end = groups.ends[at].T
            return deviation_features(column, rows, groups.centres[at], spreads[at], self.tails) | {
                "size": groups.sizes[at],
                "spread": spreads[at],
                "widths_outside": np.maximum(scaled - end, start - scaled)
                / (end - start + spreads[at]),
                "key_is_number": isinstance(key, Measured),
            }

        def describe(rows: np.ndarray) -> Wording:
            at = group_of[rows]
            # Errors may hold a group's ends, if they are many.
            reach = np.outer(spreads[at], [-2, 2]) + groups.centres[at, None]
            ends = groups.ends[at].clip(reach[:, :1], reach[:, 1:])
            cells, ranges = column.against(rows, *column.as_rounded(ends).T)
            reasons = [
                f"{column.label} {cell}; {key.label} {group} usually has {usual}"
                for cell, group, usual in zip(cells, key.shown(rows), ranges, strict=True)
            ]
            return Wording(ranges, reasons, f"{column.label} does not fit its {key.label}")

        yield Evidence("group", self.column, suspects, measure, describe, (self.key,))


def _spreads(groups: Groups, column: Measured) -> np.ndarray:
    return np.maximum(groups.spreads, column.scale.resolution(groups.centres))
