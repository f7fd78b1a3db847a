"""What a check hands to the weigher."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.storage.codec import Variant
from lotus_od.tables.columns.hashing import places
from lotus_od.tables.columns.typed import TypedTable

SUSPECT = 3.0
"""The strength from which a cell is worth weighing. It saves time, and decides nothing."""

Features = Mapping[str, np.ndarray | float]
"""Numbers about some cells. "strength" is how far each is from what was expected, roughly in
standard deviations, or NaN where the check has nothing to say of it."""


@dataclass(frozen=True)
class Wording:
    """For each of some cells: what was expected, the reason, and the cause that it shares with
    others. A single string stands for all of them."""

    expected: Sequence[str] | str
    reason: Sequence[str] | str
    cause: Sequence[str] | str


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one rule says about one column, or about whole rows if `column` is "".

    `measure` takes any rows, since it may clear a cell that another check suspects. `describe`
    takes only `suspects`. `witnesses` are the columns that the rule relies on: an error in one of
    them would raise the same suspicion. Rules of one `kind` share their features' meaning,
    unless they differ in `variant`.
    """

    kind: str
    column: str
    suspects: np.ndarray
    measure: Callable[[np.ndarray], Features]
    describe: Callable[[np.ndarray], Wording]
    witnesses: tuple[str, ...] = ()
    variant: str = ""
    in_stretches: bool = False
    """Whether its suspects stand or fall together, in stretches of the feature "length"."""
    probability: float = 0.0
    """That a suspect is wrong, from a rule whose findings the weigher cannot have learnt."""

    @property
    def name(self) -> str:
        """What its features are known by."""
        return f"{self.kind}_{self.variant}" if self.variant else self.kind

    def within(self, start: int, stop: int) -> "Evidence":
        """The evidence on these rows, counted from the first of them."""
        first, end = np.searchsorted(self.suspects, [start, stop])
        return replace(
            self,
            suspects=self.suspects[first:end] - start,
            measure=lambda rows: self.measure(rows + start),
            describe=lambda rows: self.describe(rows + start),
        )


def only_at(suspects: np.ndarray, features: Features) -> Callable[[np.ndarray], Features]:
    """A `measure` for a check that has `features` of its sorted `suspects` alone."""

    def measure(rows: np.ndarray) -> Features:
        at = places(suspects, rows)
        return {
            name: np.where(at >= 0, np.broadcast_to(values, suspects.shape)[at], np.nan)
            for name, values in features.items()
        }

    return measure


def strength_of(chance: np.ndarray | float) -> np.ndarray:
    """A small probability as about the number of standard deviations that is as rare."""
    return np.sqrt(-2 * np.log(np.clip(chance, 1e-300, 1)))


class Check(Variant):
    """A rule that is learnt from the fitted rows, stored with the model, and judges each row on
    its own. Subclasses are dataclasses."""

    @classmethod
    def fit(cls, table: TypedTable) -> Iterable[Self]:
        """The rules of this kind that hold in `table`, whose rows are in a random order."""
        raise NotImplementedError

    def examine(self, table: TypedTable) -> Iterable[Evidence]:
        """A new table may lack an identifier, text or constant column that was fitted."""
        raise NotImplementedError
