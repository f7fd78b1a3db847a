"""Finding the columns that are a sum or a product of others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from lotus_od.checks.support.deviations import spread_of
from lotus_od.checks.support.groups import SEARCH_ROWS
from lotus_od.checks.support.least_squares import (
    BLOCK_COLUMNS,
    Fit,
    associations,
    blocks_of,
    sparse_fit,
)
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.typed import Measured, TypedTable

_CANDIDATES, _TERMS, _DATES, _LEAST_GAIN = 16, 12, 4, 0.03
_MIN_ROWS, _TRIAL_ROWS = 20, 500
# An equation leaves at most this share of its result's spread, or else only rounding.
_TIGHT, _TIGHT_IF_ROUNDED = 0.01, 0.1
_NEARLY_ONE = 0.02


@dataclass(frozen=True, eq=False)
class Equation:
    """`weights @ columns + constant` is zero, for the values or, in a product, their logarithms.

    The first column is the result, and its weight is -1.
    """

    columns: tuple[str, ...]
    weights: np.ndarray
    constant: float
    is_product: bool
    tolerance: float

    @property
    def awkwardness(self) -> tuple[int, int, int, bool]:
        """Least for the plainest way to write it: few terms, no odd factors, no subtraction."""
        weights = self.weights[1:]
        odd_factors = np.abs(np.abs(weights) - 1) > _NEARLY_ONE
        return len(weights), int(odd_factors.sum()), int((weights < 0).sum()), self.is_product

    def spelt(self, table: TypedTable) -> str:
        """What the result should equal, such as `net + tax`."""
        terms = zip(self.weights[1:], self.columns[1:], strict=True)
        text = ""
        for weight, name in sorted(terms, key=lambda term: term[0] < 0):
            label, size = table.columns[name].label, f"{abs(weight):.3g}"
            plain = abs(abs(weight) - 1) < _NEARLY_ONE
            if self.is_product:
                text += f" {'*' if weight > 0 else '/'} {label}{'' if plain else '^' + size}"
            else:
                text += f" {'+' if weight > 0 else '-'} {'' if plain else size + ' * '}{label}"
        if self.is_product:
            factor = (
                "1"
                if abs(self.constant) < _NEARLY_ONE
                else f"{np.exp(min(self.constant, 700)):.3g}"
            )
            return (factor + text).removeprefix("1 * ")
        if abs(self.constant) > 3 * self.tolerance:
            text += f" {'+' if self.constant > 0 else '-'} {wording.number(abs(self.constant))}"
        return text.removeprefix(" +").strip()


def as_terms(values: np.ndarray, is_product: bool) -> np.ndarray:
    """A product says nothing of a row with a value at or below zero."""
    return np.log(np.where(values > 0, values, np.nan)) if is_product else values


def find_equations(table: TypedTable) -> list[Equation]:
    numbers = [each for each in table.quantities.values() if each.kind == "number"]
    dates = [each for each in table.quantities.values() if each.kind == "date"][:_DATES]
    found: dict[frozenset[str], Equation] = {}
    for block in blocks_of(numbers):
        positive = [each for each in block if each.scale.low > 0 and each.scale.pile != 0]
        candidates = [*_search(block, dates, False), *_search(positive, [], True)]
        for equation in sorted(candidates, key=lambda each: each.awkwardness):
            if not any(known <= set(equation.columns) for known in found):
                found[frozenset(equation.columns)] = equation
    return list(found.values())


def _search(numbers: list[Measured], dates: list[Measured], is_product: bool) -> Iterator[Equation]:
    # A term is a number, or the time from one date to another.
    terms = [{each.name: 1.0} for each in numbers]
    terms += [{a.name: 1.0, b.name: -1.0} for a, b in combinations(dates, 2)]
    if not numbers or len(terms) < 2:
        return
    values = {c.name: as_terms(c.values[:SEARCH_ROWS], is_product) for c in numbers + dates}
    with np.errstate(all="ignore"):
        raw = np.array([sum(values[name] * sign for name, sign in term.items()) for term in terms])
        centres = np.array([_middle(each) for each in raw])
        raw -= centres[:, None]
        units = np.array([spread_of(each) or spread_of(each[each != 0]) or 1.0 for each in raw])
        scaled = (raw / units[:, None]).clip(-1e6, 1e6)
    filled = np.nan_to_num(scaled)
    closeness, unexplained = associations(filled.clip(-4, 4))
    # Among many columns, most are largely explained by the rest without any equation.
    most_unexplained = 0.5 if len(numbers) < BLOCK_COLUMNS / 2 else 0.05
    for at, result in enumerate(numbers):
        rows = np.flatnonzero(~np.isnan(scaled[at]))
        if unexplained[at] > most_unexplained or len(rows) < _MIN_ROWS or not spread_of(scaled[at]):
            continue
        others = np.argsort(-closeness[at], kind="stable")[:_CANDIDATES]
        others = others[others != at]
        step = result.scale.step / (np.exp(centres[at]) if is_product else 1) / units[at]
        design, target = filled[others][:, rows], filled[at, rows]
        if not (fit := _tight_fit(design, target, max(_TIGHT, min(step / 2, _TIGHT_IF_ROUNDED)))):
            continue
        chosen, slopes = others[fit.terms], fit.weights * units[at] / units[others[fit.terms]]
        # A factor of 0.999 is 1, if that moves the result by less than the noise does.
        is_whole = (
            np.abs(np.round(slopes) - slopes) * units[chosen] < max(fit.spread, 2e-3) * units[at]
        )
        slopes = np.where(is_whole, np.round(slopes), slopes)
        weights = {result.name: -1.0}
        for term, slope in zip(chosen, slopes, strict=True):
            for name, sign in terms[term].items():
                weights[name] = weights.get(name, 0.0) + sign * slope
        weights = {name: weight for name, weight in weights.items() if weight}
        offset = np.median(target * units[at] - (slopes * units[chosen]) @ design[fit.terms])
        constant = float(centres[at] + offset - slopes @ centres[chosen])
        tolerance = float(max(fit.spread, 1e-3) * units[at])
        if len(weights) > 1:
            yield Equation(
                tuple(weights), np.array([*weights.values()]), constant, is_product, tolerance
            )


def _tight_fit(design: np.ndarray, target: np.ndarray, widest: float) -> Fit | None:
    trial = sparse_fit(design[:, :_TRIAL_ROWS], target[:_TRIAL_ROWS], _TERMS, _LEAST_GAIN)
    if trial.spread > 2 * _TIGHT_IF_ROUNDED:
        return None
    fit = sparse_fit(design, target, _TERMS, _LEAST_GAIN, rounds=4)
    # Forward selection may pick up a stand-in before it finds the real terms.
    needed = fit.terms[np.abs(fit.weights) > max(2 * fit.spread, 1e-6)]
    fit = sparse_fit(design[needed], target, _TERMS, _LEAST_GAIN, rounds=4)
    return (
        replace(fit, terms=needed[fit.terms]) if len(fit.terms) and fit.spread <= widest else None
    )


def _middle(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(np.partition(known, len(known) // 2)[len(known) // 2]) if len(known) else 0.0
