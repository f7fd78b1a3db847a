"""All checks. To add one, write its file, give it a line here, and learn the weigher again."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.checks.constants import Constant
from lotus_od.checks.dependencies import Dependency
from lotus_od.checks.duplicates import duplicates
from lotus_od.checks.durations import Duration
from lotus_od.checks.evidence import Check, Evidence
from lotus_od.checks.formats import Format, date_formats
from lotus_od.checks.formulas import Formula
from lotus_od.checks.free_text import misspelt_text
from lotus_od.checks.groups import Group
from lotus_od.checks.orders import Order
from lotus_od.checks.ranges import Range
from lotus_od.checks.rarity import Rarity
from lotus_od.checks.relations import Relation
from lotus_od.checks.sentinels import Sentinel
from lotus_od.checks.spelling import Spelling
from lotus_od.checks.spikes import spikes
from lotus_od.checks.stuck import stuck_values
from lotus_od.checks.support.later_rows import within_period
from lotus_od.checks.support.whole_table import WholeTable
from lotus_od.checks.swaps import Swap
from lotus_od.checks.units import other_units
from lotus_od.checks.unreadable import Missing, Unreadable
from lotus_od.tables.columns.hashing import mixed
from lotus_od.tables.columns.scale import Scale
from lotus_od.tables.columns.typed import TypedTable

ROW_CHECKS: list[type[Check]] = [
    Unreadable,
    Missing,
    Range,
    Group,
    Relation,
    Formula,
    Order,
    Duration,
    Swap,
    Rarity,
    Spelling,
    Format,
    Dependency,
]
TABLE_CHECKS: list[Callable[[WholeTable], Iterable[Evidence]]] = [
    duplicates,
    misspelt_text,
    date_formats,
    spikes,
    stuck_values,
    other_units,
]


@dataclass(frozen=True, eq=False)
class Checks:
    """The rules that hold in a table. Sentinels come first, since they would bend all the rest."""

    sentinels: tuple[Sentinel, ...]
    scales: Mapping[str, Scale]
    rules: tuple[Check, ...]

    @classmethod
    def fit(cls, table: TypedTable) -> Self:
        draft = cls(tuple(Sentinel.fit(table)), {}, ())
        table = draft.prepare(table)
        draft = replace(draft, scales={name: each.scale for name, each in table.measured.items()})
        table = draft.prepare(table.take(_shuffled(table)))
        varied = {name: each for name, each in table.columns.items() if each.kind != "constant"}
        without_constants = replace(table, columns=varied)
        rules = [rule for check in ROW_CHECKS for rule in check.fit(without_constants)]
        return replace(draft, rules=(*rules, *Constant.fit(table)))

    def prepare(self, table: TypedTable) -> TypedTable:
        """`table` on the fitted scales, and without its sentinels."""
        hidden: dict[str, tuple[float, ...]] = dict.fromkeys(table.measured, ())
        for sentinel in self.sentinels:
            hidden[sentinel.column] += (sentinel.value,) * sentinel.hides
        columns = {
            name: replace(column, hidden=hidden[name], known_scale=self.scales.get(name))
            for name, column in table.measured.items()
        }
        return table.replacing(columns)

    def examine(self, table: TypedTable) -> list[Evidence]:
        """The evidence on each row of a prepared table, taken on its own."""
        rules = (*self.sentinels, *self.rules)
        return within_period([each for rule in rules for each in rule.examine(table)], table)


def _shuffled(table: TypedTable) -> np.ndarray:
    """An order that is as good as random, and yet the same however the file was sorted."""
    order = np.argsort(table.fingerprints)
    ordered = table.fingerprints[order]
    # Equal rows must not stay together, or they would look like a rule.
    copy_numbers = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return order[np.argsort(mixed(ordered + copy_numbers.astype(np.uint64)))]


def examine_whole(whole: WholeTable) -> list[Evidence]:
    """The evidence that comes from comparing the rows of a prepared table."""
    return [each for check in TABLE_CHECKS for each in check(whole)]
