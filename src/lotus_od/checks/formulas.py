"""A column that is the sum or the product of others, or the time between two dates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Self

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Check, Evidence, Features, Wording
from lotus_od.checks.support.deviations import Tails, spread_of
from lotus_od.checks.support.groups import SEARCH_ROWS
from lotus_od.checks.support.least_squares import BLOCK_COLUMNS, associations, blocks_of, sparse_fit
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.typed import Measured, TypedTable

_CANDIDATES, _TERMS, _DATES = 16, 12, 4
# A formula leaves at most this share of its result's spread, or else only rounding.
_TIGHT, _TIGHT_IF_ROUNDED = 0.01, 0.1
_MIN_ROWS, _MOST_BROKEN = 20, 0.16


@dataclass(frozen=True, eq=False)
class Formula(Check):
    """`weights @ columns + constant` is zero, for the values or, in a product, their logarithms.

    The first column is the result, and its weight is -1.
    """

    columns: tuple[str, ...]
    weights: np.ndarray
    constant: float
    is_product: bool
    tolerance: float
    tails: Tails

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        numbers = [each for each in table.quantities.values() if each.kind == "number"]
        dates = [each for each in table.quantities.values() if each.kind == "date"][:_DATES]
        found: dict[frozenset[str], Self] = {}
        for block in blocks_of(numbers):
            positive = [each for each in block if each.scale.low > 0 and each.scale.pile != 0]
            candidates = [*cls._search(block, dates, False), *cls._search(positive, [], True)]
            # Of the ways to write one formula, the plainest: no subtraction, no odd factors.
            candidates.sort(key=lambda each: (len(each.columns), each._awkwardness))
            for formula in candidates:
                if not any(known <= set(formula.columns) for known in found):
                    found[frozenset(formula.columns)] = formula
        for formula in found.values():
            deviations = formula._deviations(table)[1]
            if np.count_nonzero(np.abs(deviations) > SUSPECT) <= _MOST_BROKEN * np.count_nonzero(
                ~np.isnan(deviations)
            ):
                yield replace(formula, tails=Tails.fit(deviations))

    @classmethod
    def _search(
        cls, numbers: list[Measured], dates: list[Measured], is_product: bool
    ) -> Iterator[Self]:
        lines = [{each.name: 1.0} for each in numbers]
        lines += [{a.name: 1.0, b.name: -1.0} for a, b in permutations(dates, 2) if a.name < b.name]
        if not numbers or len(lines) < 2:
            return
        by_name = {
            each.name: _terms(each.values[:SEARCH_ROWS], is_product) for each in numbers + dates
        }
        with np.errstate(all="ignore"):
            raw = np.array(
                [sum(by_name[name] * sign for name, sign in line.items()) for line in lines]
            )
            centres = np.array([_middle(each) for each in raw])
            raw -= centres[:, None]
            units = np.array([spread_of(each) or spread_of(each[each != 0]) or 1.0 for each in raw])
            scaled = (raw / units[:, None]).clip(-1e6, 1e6)
        filled = np.nan_to_num(scaled)
        closeness, unexplained = associations(filled.clip(-4, 4))
        for at, result in enumerate(numbers):
            rows = np.flatnonzero(~np.isnan(scaled[at]))
            if (
                unexplained[at] > (0.5 if len(numbers) < BLOCK_COLUMNS / 2 else 0.05)
                or len(rows) < _MIN_ROWS
                or not spread_of(scaled[at])
            ):
                continue
            others = np.argsort(-closeness[at], kind="stable")[:_CANDIDATES]
            others = others[others != at]
            design, target = filled[others][:, rows], filled[at, rows]
            if (
                sparse_fit(design[:, :500], target[:500], _TERMS, 0.03, 3).spread
                > 2 * _TIGHT_IF_ROUNDED
            ):
                continue
            fit = sparse_fit(design, target, _TERMS, least_gain=0.03, rounds=4)
            # Forward selection may pick up a stand-in before it finds the real terms.
            needed = fit.terms[np.abs(fit.weights) > max(2 * fit.spread, 1e-6)]
            fit = sparse_fit(design[needed], target, _TERMS, least_gain=0.03, rounds=4)
            step = result.scale.step / (np.exp(centres[at]) if is_product else 1) / units[at]
            if not len(fit.terms) or fit.spread > max(_TIGHT, min(step / 2, _TIGHT_IF_ROUNDED)):
                continue
            chosen = others[needed[fit.terms]]
            slopes = fit.weights * units[at] / units[chosen]
            # A factor of 0.999 is 1, if that moves the result by less than the noise does.
            whole = np.round(slopes)
            slopes = np.where(
                np.abs(whole - slopes) * units[chosen] < max(fit.spread, 2e-3) * units[at],
                whole,
                slopes,
            )
            weights = {result.name: -1.0}
            for line, slope in zip(chosen, slopes, strict=True):
                for name, sign in lines[line].items():
                    weights[name] = weights.get(name, 0.0) + sign * slope
            offset = np.median(
                target * units[at] - (slopes * units[chosen]) @ filled[chosen][:, rows]
            )
            constant = centres[at] + offset - slopes @ centres[chosen]
            tolerance = max(fit.spread, 1e-3) * units[at]
            no_tails = Tails.fit(np.empty(0))
            yield cls(
                tuple(weights),
                np.array([*weights.values()]),
                float(constant),
                is_product,
                float(tolerance),
                no_tails,
            )

    @property
    def _awkwardness(self) -> tuple[int, int, bool]:
        weights = self.weights[1:]
        return (
            int((np.abs(np.abs(weights) - 1) > 0.02).sum()),
            int((weights < 0).sum()),
            self.is_product,
        )

    def _deviations(self, table: TypedTable) -> tuple[np.ndarray, np.ndarray]:
        """By how much the result falls short, and that in units of what rounding may explain."""
        errors, rounding = np.full(table.n_rows, self.constant), np.zeros(table.n_rows)
        with np.errstate(all="ignore"):
            for name, weight in zip(self.columns, self.weights, strict=True):
                column = table.measured[name]
                errors += weight * _terms(column.values, self.is_product)
                # Whole numbers in a formula are counts, and exact. Only its result is rounded.
                if name == self.columns[0] or column.scale.step < 0.99:
                    step = min(column.scale.step, 1) / 4 * abs(weight)
                    rounding += (
                        np.minimum(step / np.abs(column.values), 0.3) if self.is_product else step
                    )
            return errors, (errors / np.fmax(rounding, self.tolerance)).clip(-1e9, 1e9)

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        errors, deviations = self._deviations(table)
        suspects = np.flatnonzero(np.abs(deviations) > SUSPECT)
        for place in range(len(self.columns)):
            yield self._evidence(table, place, errors, deviations, suspects)

    def _evidence(
        self,
        table: TypedTable,
        place: int,
        errors: np.ndarray,
        deviations: np.ndarray,
        suspects: np.ndarray,
    ) -> Evidence:
        column = table.measured[self.columns[place]]

        def implied(rows: np.ndarray) -> np.ndarray:
            """The value that would mend the formula."""
            with np.errstate(all="ignore"):
                terms = _terms(column.values[rows], self.is_product)
                mended = terms - errors[rows] / self.weights[place]
                return np.nan_to_num(np.exp(mended) if self.is_product else mended, nan=np.nan)

        def measure(rows: np.ndarray) -> Features:
            mended, scaled = implied(rows), column.scaled[rows]
            with np.errstate(all="ignore"):
                power = np.log10(np.abs(mended / column.values[rows]))
                off_a_power = np.abs(power - np.round(power)) + (np.round(power) == 0)
                off_a_step = np.abs((mended / column.scale.step + 0.5) % 1 - 0.5)
            return self.tails.features(deviations[rows]) | {
                "residual": np.abs(scaled - column.scale.apply(mended)),
                "odder_than_implied": np.abs(scaled) - np.abs(column.scale.apply(mended)),
                "off_a_power_of_ten": off_a_power,
                "off_a_step": off_a_step,
                "is_result": place == 0,
                "terms": len(self.columns),
            }

        def describe(rows: np.ndarray) -> Wording:
            mended, formula = implied(rows), self._spelt(table)
            cells, expected = column.against(rows, mended, mended)
            result = table.columns[self.columns[0]].label
            rule = f"{formula} is" if place == 0 else f"{result} = {formula} needs"
            reasons = [
                f"{column.label} {cell}; {rule} {value}"
                for cell, value in zip(cells, expected, strict=True)
            ]
            return Wording(expected, reasons, f"{result} is not {formula}")

        witnesses = tuple(name for name in self.columns if name != column.name)
        return Evidence("formula", column.name, suspects, measure, describe, witnesses)

    def _spelt(self, table: TypedTable) -> str:
        parts = sorted(
            zip(self.weights[1:], self.columns[1:], strict=True), key=lambda part: part[0] < 0
        )
        text = ""
        for weight, name in parts:
            label, size = table.columns[name].label, f"{abs(weight):.3g}"
            plain = abs(abs(weight) - 1) < 0.02
            if self.is_product:
                text += f" {'*' if weight > 0 else '/'} {label}{'' if plain else '^' + size}"
            else:
                text += f" {'+' if weight > 0 else '-'} {'' if plain else size + ' * '}{label}"
        if self.is_product:
            factor = wording.number(np.exp(min(self.constant, 700)))
            return (
                text.removeprefix(" * ")
                if abs(self.constant) < 0.02 and parts[0][0] > 0
                else factor + text
            )
        if abs(self.constant) > SUSPECT * self.tolerance:
            text += f" {'+' if self.constant > 0 else '-'} {wording.number(abs(self.constant))}"
        return text.removeprefix(" +").strip()


def _terms(values: np.ndarray, is_product: bool) -> np.ndarray:
    """A product says nothing of a row with a value at or below zero."""
    return np.log(np.where(values > 0, values, np.nan)) if is_product else values


def _middle(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(np.partition(known, len(known) // 2)[len(known) // 2]) if len(known) else 0.0
