"""A column that is the sum or the product of others, or the time between two dates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Check, Evidence, Features, Wording
from lotus_od.checks.support.deviations import Tails
from lotus_od.checks.support.equations import Equation, as_terms, find_equations
from lotus_od.tables.columns.typed import TypedTable

_MOST_BROKEN = 0.16


@dataclass(frozen=True, eq=False)
class Formula(Check):
    equation: Equation
    tails: Tails

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for equation in find_equations(table):
            _, deviations = _deviations(equation, table)
            sizes = np.abs(deviations[~np.isnan(deviations)])
            if np.count_nonzero(sizes > SUSPECT) <= _MOST_BROKEN * len(sizes):
                yield cls(equation, Tails.fit(deviations))

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        errors, deviations = _deviations(self.equation, table)
        for place in range(len(self.equation.columns)):
            yield self._evidence(table, place, errors, deviations)

    def _evidence(
        self, table: TypedTable, place: int, errors: np.ndarray, deviations: np.ndarray
    ) -> Evidence:
        equation = self.equation
        column = table.measured[equation.columns[place]]

        def implied(rows: np.ndarray) -> np.ndarray:
            """The value that would mend the formula."""
            with np.errstate(all="ignore"):
                terms = as_terms(column.values[rows], equation.is_product)
                mended = terms - errors[rows] / equation.weights[place]
                return np.nan_to_num(np.exp(mended) if equation.is_product else mended, nan=np.nan)

        def measure(rows: np.ndarray) -> Features:
            mended, scaled = implied(rows), column.scaled[rows]
            power = np.log10(np.abs(mended / column.values[rows]))
            return self.tails.features(deviations[rows]) | {
                "residual": np.abs(scaled - column.scale.apply(mended)),
                "odder_than_implied": np.abs(scaled) - np.abs(column.scale.apply(mended)),
                "off_a_power_of_ten": np.abs(power - np.round(power)) + (np.round(power) == 0),
                "off_a_step": np.abs((mended / column.scale.step + 0.5) % 1 - 0.5),
                "is_result": place == 0,
                "terms": len(equation.columns),
            }

        def describe(rows: np.ndarray) -> Wording:
            mended, formula = implied(rows), equation.spelt(table)
            cells, expected = column.against(rows, mended, mended)
            result = table.columns[equation.columns[0]].label
            rule = f"{formula} is" if place == 0 else f"{result} = {formula} needs"
            reasons = [
                f"{column.label} {cell}; {rule} {value}"
                for cell, value in zip(cells, expected, strict=True)
            ]
            return Wording(expected, reasons, f"{result} is not {formula}")

        suspects = np.flatnonzero(np.abs(deviations) > SUSPECT)
        witnesses = tuple(name for name in equation.columns if name != column.name)
        return Evidence("formula", column.name, suspects, measure, describe, witnesses)


def _deviations(equation: Equation, table: TypedTable) -> tuple[np.ndarray, np.ndarray]:
    """By how much the result falls short, and that in units of what rounding may explain."""
    errors, rounding = np.full(table.n_rows, equation.constant), np.zeros(table.n_rows)
    with np.errstate(all="ignore"):
        for name, weight in zip(equation.columns, equation.weights, strict=True):
            column = table.measured[name]
            errors += weight * as_terms(column.unshifted, equation.is_product)
            # Whole numbers in a formula are counts, and exact. Only its result is rounded.
            if name == equation.columns[0] or column.scale.step < 0.99:
                step = min(column.scale.step, 1) / 4 * abs(weight)
                relative = np.minimum(step / np.abs(column.values), 0.3)
                rounding += relative if equation.is_product else step
        return errors, (errors / np.fmax(rounding, equation.tolerance)).clip(-1e9, 1e9)
