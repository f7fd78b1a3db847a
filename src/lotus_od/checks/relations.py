"""A value against what the other columns of its row predict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Check, Evidence, Features, Wording
from lotus_od.checks.support.deviations import Tails, deviation_features, spread_of
from lotus_od.checks.support.groups import SEARCH_ROWS, Groups, best_keys
from lotus_od.checks.support.least_squares import associations, blocks_of, search_matrix, sparse_fit
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.hashing import GAP
from lotus_od.tables.columns.typed import Column, Measured, TypedTable

_CANDIDATES, _CURVED, _CATEGORIES, _LEVELS, _TERMS = 12, 5, 3, 6, 12
_BENDS = (-1.0, -0.35, 0.35, 1.0)
# A fit is kept if it narrows the spread to this share.
_NARROWING, _NARROWING_OF_DATES = 0.85, 0.2
# In a table of more quantities than this, only close relations are worth their time.
_WIDE, _CLOSE_IF_WIDE = 300, 0.9
_BANDS, _BAND_ROWS = 8, 60


@dataclass(frozen=True)
class Term:
    """A column's scaled value, or how far it lies past a `bend`, or whether it has a `level`."""

    column: str
    bend: float | None = None
    level: int | None = None

    def of(self, table: TypedTable, rows: slice = slice(None)) -> np.ndarray:
        if self.level is not None:
            levels = table.columns[self.column].levels
            return (levels.keys == np.uint64(self.level))[levels.codes[rows]].astype(float)
        scaled = table.measured[self.column].scaled[rows]
        if self.bend is None:
            return scaled
        return (
            np.maximum(scaled - self.bend, 0)
            if self.bend > 0
            else np.minimum(scaled - self.bend, 0)
        )


@dataclass(frozen=True, eq=False)
class Relation(Check):
    """An additive fit, with an offset for each group of `key` if there is one.

    The spread depends on the prediction: `spreads` has one for each band between the `edges`,
    and a last one for rows in which a predictor is missing.
    """

    column: str
    terms: tuple[Term, ...]
    weights: np.ndarray
    intercept: float
    key: str | None
    groups: Groups | None
    edges: np.ndarray
    spreads: np.ndarray
    tails: Tails

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        keys = best_keys(table)
        for block in blocks_of(list(table.measured.values())):
            closeness, _ = associations(search_matrix(block).clip(-3, 3))
            for column, close in zip(block, closeness, strict=True):
                if column.name not in keys or np.count_nonzero(~np.isnan(column.scaled)) < 30:
                    continue
                nearest = np.argsort(-close, kind="stable")[:_CANDIDATES]
                least = max(0.1, 3 / np.sqrt(table.n_rows))
                others = [block[at] for at in nearest if close[at] > least]
                if len(keys) > _WIDE and close.max() < _CLOSE_IF_WIDE:
                    others = []
                grouping = [table.columns[name] for name in keys[column.name]]
                terms = _candidate_terms(others, grouping)
                for key in (None, *grouping[:1]) if terms else ():
                    yield from cls._fit(table, column, terms, key)

    @classmethod
    def _fit(
        cls, table: TypedTable, column: Measured, terms: list[Term], key: Column | None
    ) -> Iterator[Self]:
        terms = [term for term in terms if key is None or term.column != key.name]
        first = slice(SEARCH_ROWS if key is None else SEARCH_ROWS + 4 * len(key.levels.keys))
        rows = np.flatnonzero(~np.isnan(column.scaled[first]))
        if not terms or len(rows) < 30:
            return
        design = np.nan_to_num([term.of(table, first)[rows] for term in terms])
        target = column.scaled[rows]
        if key is not None:
            design, target = _within_groups(key.levels.codes[rows], design, target)
        if len(target) < 30:
            return
        fit = sparse_fit(design, target, _TERMS, least_gain=0.02)
        narrowing = _NARROWING_OF_DATES if column.kind == "date" else _NARROWING
        if fit.spread >= narrowing * spread_of(target - np.median(target)):
            return
        chosen, nothing = tuple(terms[at] for at in fit.terms), np.empty(0)
        draft = cls(
            column.name,
            chosen,
            fit.weights,
            fit.intercept,
            None,
            None,
            nothing,
            nothing,
            Tails.fit(nothing),
        )
        if key is not None:
            groups = Groups.fit(key.levels, column.scaled - draft._predict(table)[0])
            draft = replace(draft, key=key.name, groups=groups)
        yield draft._calibrated(table)

    def _calibrated(self, table: TypedTable) -> Self:
        column = table.measured[self.column]
        centre, incomplete = self._predict(table)
        residuals = column.scaled - centre
        known = ~np.isnan(residuals)
        usable = centre[known & ~incomplete][: 4 * SEARCH_ROWS]
        count = np.clip(len(usable) // _BAND_ROWS, 1, _BANDS)
        edges = (
            np.unique(np.quantile(usable, np.arange(1, count) / count))
            if count > 1
            else np.empty(0)
        )
        bands = replace(self, edges=edges)._bands(centre, incomplete)
        overall = spread_of(residuals)
        spreads = [spread_of(residuals[bands == band]) for band in range(len(edges) + 1)]
        spreads = [*np.maximum(spreads, overall / 3), max(spread_of(residuals[incomplete]), 1.0)]
        fitted = replace(self, edges=edges, spreads=np.array(spreads))
        return replace(fitted, tails=Tails.fit(residuals / fitted._spread(column, centre, bands)))

    def _predict(self, table: TypedTable) -> tuple[np.ndarray, np.ndarray]:
        """Each row's prediction, and whether it lacks a predictor."""
        centre, incomplete = np.full(table.n_rows, self.intercept), np.zeros(table.n_rows, bool)
        for term, weight in zip(self.terms, self.weights, strict=True):
            values = term.of(table) * weight
            if (gaps := np.isnan(values)).any():
                values[gaps] = 0
                incomplete |= gaps
            centre += values
        if self.key is not None and self.groups is not None:
            centre += self.groups.centres[self.groups.of_rows(table.columns[self.key].levels)]
        return centre, incomplete

    def _bands(self, centre: np.ndarray, incomplete: np.ndarray) -> np.ndarray:
        bands = np.zeros(len(centre), np.int8)
        for edge in self.edges:
            bands += centre > edge + 1e-9
        bands[incomplete] = len(self.edges) + 1
        return bands

    def _spread(self, column: Measured, centre: np.ndarray, bands: np.ndarray) -> np.ndarray:
        return np.maximum(self.spreads[bands], column.scale.resolution(centre))

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        names = [self.key, *(term.column for term in self.terms)]
        witnesses = tuple(dict.fromkeys(name for name in names if name is not None))
        if not set(witnesses) <= set(table.columns):
            return
        column = table.measured[self.column]
        centre, incomplete = self._predict(table)
        bands, residuals = self._bands(centre, incomplete), np.abs(column.scaled - centre)
        far = np.flatnonzero(residuals > (SUSPECT * self.spreads)[bands])
        suspects = far[residuals[far] > SUSPECT * self._spread(column, centre[far], bands[far])]

        def measure(rows: np.ndarray) -> Features:
            spread = self._spread(column, centre[rows], bands[rows])
            features = deviation_features(column, rows, centre[rows], spread, self.tails)
            if self.key is not None and self.groups is not None:
                at = self.groups.of_rows(table.columns[self.key].levels, rows)
                features["group_spreads"] = residuals[rows] / np.maximum(
                    self.groups.spreads[at], spread / 2
                )
                features["size"] = self.groups.sizes[at]
            return features | {
                "spread": spread,
                # An error in a predictor makes the prediction odder than the value.
                "odder_than_predicted": np.abs(column.scaled[rows]) - np.abs(centre[rows]),
                "incomplete": incomplete[rows],
            }

        def describe(rows: np.ndarray) -> Wording:
            reach = 2 * self._spread(column, centre[rows], bands[rows])
            ends = column.as_rounded(np.array([centre[rows] - reach, centre[rows] + reach]))
            cells, ranges = column.against(rows, *ends)
            named = [table.columns[name] for name in witnesses[:2]]
            given = zip(
                *([f"{c.label} {cell}" for cell in c.shown(rows)] for c in named), strict=True
            )
            more = ["the like"][: len(witnesses) - len(named)]
            reasons = [
                f"{column.label} {cell}; "
                f"rows with {wording.listed([*others, *more])} usually have {usual}"
                for cell, others, usual in zip(cells, given, ranges, strict=True)
            ]
            labels = wording.listed([each.label for each in named])
            return Wording(ranges, reasons, f"{column.label} does not fit {labels}")

        variant = "" if self.key is None else "grouped"
        yield Evidence("relation", self.column, suspects, measure, describe, witnesses, variant)


def _candidate_terms(others: list[Measured], grouping: list[Column]) -> list[Term]:
    terms = [Term(column.name) for column in others]
    for column in others[:_CURVED]:
        terms += [Term(column.name, bend) for bend in _BENDS if column.kind != "boolean"]
    for key in [key for key in grouping if key.kind == "category"][:_CATEGORIES]:
        levels = key.levels
        common = np.lexsort([levels.keys, -levels.counts])[:_LEVELS]
        terms += [Term(key.name, level=int(each)) for each in levels.keys[common] if each != GAP]
    return terms


def _within_groups(
    codes: np.ndarray, design: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Differences between rows of one group, from which the group's offset drops out."""
    rows = np.argsort(codes, kind="stable")
    pairs = np.flatnonzero(codes[rows[1:]] == codes[rows[:-1]])[:SEARCH_ROWS]
    first, second = rows[pairs], rows[pairs + 1]
    return design[:, first] - design[:, second], target[first] - target[second]
