"""A value that another column settles, and pairs of values that never occur."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lotus_od.checks.evidence import Check, Evidence, Features, Wording, strength_of
from lotus_od.checks.support.pairing import Key, settling_keys
from lotus_od.tables.columns.hashing import GAP, places
from lotus_od.tables.columns.typed import Column, Levels, Measured, TypedTable


@dataclass(frozen=True, eq=False)
class Dependency(Check):
    """How often each value of `column` occurs with each level of `key`.

    `groups` and `values` are sorted hashes. `pairs` number their combinations, group first.
    `names` spells the values, unless the column is private.
    """

    column: str
    key: Key
    groups: np.ndarray
    values: np.ndarray
    pairs: np.ndarray
    counts: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for column, key in settling_keys(table):
            by, levels = key.levels(table), column.levels
            groups, values = (
                np.sort(by.keys[by.counts > 2]),
                np.sort(levels.keys[levels.counts > 1]),
            )
            group, value = (
                places(groups, by.keys)[by.codes],
                places(values, levels.keys)[levels.codes],
            )
            rows = (group >= 0) & (levels.keys != GAP)[levels.codes]
            if not (rows & (value >= 0)).any():
                continue
            # Values that occur once share the last number.
            numbers = group[rows] * (len(values) + 1) + value[rows] % (len(values) + 1)
            first = np.empty(len(values), int)
            first[places(values, levels.keys[levels.counts > 1])] = levels.first[levels.counts > 1]
            names = tuple(column.shown(first)) if column.kind == "category" else ()
            yield cls(
                column.name, key, groups, values, *np.unique(numbers, return_counts=True), names
            )

    @cached_property
    def _margins(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each group's size, commonest value and its count; and each value's share of the rows."""
        group, value = np.divmod(self.pairs, len(self.values) + 1)
        sizes = np.bincount(group, self.counts, len(self.groups) + 1)
        order = np.argsort(self.counts, kind="stable")
        order = order[value[order] < len(self.values)]
        usual, usual_counts = np.full(len(sizes), -1), np.zeros(len(sizes))
        usual[group[order]], usual_counts[group[order]] = value[order], self.counts[order]
        totals = np.bincount(value, self.counts, len(self.values) + 1)
        totals[-1] = 1
        return sizes, usual, usual_counts, totals / sizes.sum()

    @cached_property
    def _overall(self) -> dict[str, float]:
        sizes, _, usual_counts, shares = self._margins
        return {
            "exceptions": 1 - usual_counts.sum() / sizes.sum(),
            "exceptions_by_chance": 1 - shares.max(),
            "lone_pairs": max(np.count_nonzero(self.counts == 1), 1) / sizes.sum(),
            "pure_groups": np.mean((usual_counts == sizes)[sizes > 0]),
            "key_levels": len(self.groups),
            "key_is_binned": len(self.key.edges) > 0,
        }

    def _together(self, group: np.ndarray, value: np.ndarray) -> np.ndarray:
        """The fitted rows with each pair, counting the row itself."""
        at = places(self.pairs, group * (len(self.values) + 1) + value)
        return np.where((at >= 0) & (value >= 0), self.counts[at], 1)

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        if not {self.column, self.key.column} <= set(table.columns):
            return
        column, by = table.columns[self.column], self.key.levels(table)
        sizes, usual, usual_counts, shares = self._margins
        group_of, value_of = places(self.groups, by.keys), places(self.values, column.levels.keys)
        is_gap = column.levels.keys == GAP

        def is_suspect(key_codes: np.ndarray, codes: np.ndarray) -> np.ndarray:
            group, value = group_of[key_codes], value_of[codes]
            together, size = self._together(group, value), sizes[group]
            outvoted = (usual_counts[group] >= 0.6 * size) & (together <= usual_counts[group] / 2)
            unheard_of = together * 4 < size * shares[value]
            rare_there = together <= np.maximum(0.2 * size, 1)
            return (
                (size > 2)
                & (value != usual[group])
                & ~is_gap[codes]
                & (outvoted & rare_there | unheard_of)
            )

        suspects = np.flatnonzero(_for_each_row(is_suspect, by, column.levels))

        def measure(rows: np.ndarray) -> Features:
            codes = column.levels.codes[rows]
            group, value = group_of[by.codes[rows]], value_of[codes]
            together, size = self._together(group, value), sizes[group].clip(1)
            # The chance of this value in this group, judged by the other rows.
            prior = min(self._overall["lone_pairs"] * sizes.sum() / len(self.groups), 2)
            chance = (together - 1 + prior * shares[value]) / (size - 1 + prior)
            return self._overall | {
                "strength": np.where(
                    (sizes[group] > 2) & ~is_gap[codes], strength_of(chance), np.nan
                ),
                "together": together,
                "agrees": np.where(value == usual[group], usual_counts[group] / size, 0),
                "size": size,
                "usual_share": usual_counts[group] / size,
                "others_agree": usual_counts[group] / np.maximum(size - together, 1),
                "expected": size * shares[value] / together,
                "value_share": shares[value],
            }

        def describe(rows: np.ndarray) -> Wording:
            group = group_of[by.codes[rows]]
            names, key = self._names(column, usual[group]), table.columns[self.key.column]
            together = self._together(group, value_of[column.levels.codes[rows]])
            settled = usual_counts[group] >= 0.6 * sizes[group]
            near = "near " * (len(self.key.edges) > 0)
            reasons = [
                f"{column.label} {cell}; {key.label} {near}{level} "
                + (f"usually has {name}" if sure else f"has that in {count:,} of {size:,.0f} rows")
                for cell, level, name, sure, count, size in zip(
                    column.shown(rows),
                    key.shown(rows),
                    names,
                    settled,
                    together,
                    sizes[group],
                    strict=True,
                )
            ]
            expected = np.where(settled, names, "").tolist()
            return Wording(expected, reasons, f"{column.label} does not go with {key.label}")

        yield Evidence("dependency", self.column, suspects, measure, describe, (self.key.column,))

    def _names(self, column: Column, values: np.ndarray) -> list[str]:
        if self.names:
            return [self.names[at] for at in values]
        if isinstance(column, Measured):
            return [column.show(value) for value in self.values[values].view(float)]
        order = np.argsort(column.levels.keys)
        at = places(column.levels.keys[order], self.values[values])
        cells = column.shown(column.levels.first[order[at]])
        return np.where(at >= 0, cells, "another value").tolist()


def _for_each_row(
    function: Callable[[np.ndarray, np.ndarray], np.ndarray], first: Levels, second: Levels
) -> np.ndarray:
    """`function` of each row's two codes, worked out once for each pair where pairs are few."""
    width, pairs = len(second.keys), len(first.keys) * len(second.keys)
    if pairs > len(first.codes):
        return function(first.codes, second.codes)
    return function(*np.divmod(np.arange(pairs), width))[first.codes * width + second.codes]
