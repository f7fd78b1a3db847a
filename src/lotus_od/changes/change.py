"""One way in which a file has changed, and the tests that it must pass to count."""

from dataclasses import dataclass
from math import asin, exp, lgamma, log, sqrt
from typing import ClassVar

import numpy as np


@dataclass(frozen=True)
class Bar:
    """A share of the rows, or the strength of a relation, in the fitted file and in the new."""

    label: str
    before: float
    after: float


@dataclass(frozen=True)
class Change:
    """`column` is None for the rows as a whole. `related` has the other columns of a relation."""

    column: str | None
    kind: str
    reason: str
    bars: tuple[Bar, ...]
    related: tuple[str, ...] = ()

    TOLD: ClassVar = ("column", "kind", "reason")

    def told(self) -> dict[str, str | None]:
        return {name: getattr(self, name) for name in self.TOLD}


@dataclass(frozen=True)
class Share:
    count: float
    total: float

    @property
    def value(self) -> float:
        return self.count / max(self.total, 1)

    def __str__(self) -> str:
        """No share but 0 or 1 reads as 0% or 100%."""
        if 0 < self.value < 0.01:
            return "under 1%"
        return "over 99%" if 0.99 < self.value < 1 else f"{self.value:.0%}"


@dataclass(frozen=True)
class Tests:
    """`level` is the chance that one test finds a change in two samples of the same table."""

    level: float

    def has_risen(self, before: Share, after: Share, least: float) -> bool:
        """By Fisher's exact test, and by a step as large as that from 0 to the share `least`.

        Steps are measured as Cohen's h, for which 0 to 5% is as large as 20% to 40%.
        """
        step = asin(sqrt(after.value)) - asin(sqrt(before.value))
        return step >= asin(sqrt(least)) and _chance_of_as_many(before, after) < self.level

    def least_distance(self, first: int, second: int) -> float:
        """Of two samples' distribution functions, by Kolmogorov and Smirnov's test."""
        return sqrt(-log(self.level / 2) / 2 * (1 / max(first, 1) + 1 / max(second, 1)))


def _chance_of_as_many(before: Share, after: Share) -> float:
    """The upper tail of the hypergeometric distribution, bounded by a geometric series."""
    a, b, m, n = before.count, after.count, before.total, after.total

    def choices(total: float, count: float) -> float:
        return lgamma(total + 1) - lgamma(count + 1) - lgamma(total - count + 1)

    ratio = a * (n - b) / ((b + 1) * (m - a + 1))
    return exp(choices(m, a) + choices(n, b) - choices(m + n, a + b)) / (1 - ratio)


def distance(before: np.ndarray, after: np.ndarray) -> float:
    """The largest difference of two sorted samples' distribution functions; below 0 if it is where
    `after` has more low values."""
    if not (len(before) and len(after)):
        return 0.0
    points = np.concatenate([before, after])
    first, second = (np.searchsorted(each, points, "right") / len(each) for each in (before, after))
    return float((first - second)[np.abs(first - second).argmax()])
