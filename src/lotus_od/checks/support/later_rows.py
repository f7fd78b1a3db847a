"""Rules about time that were learnt in one period say nothing of the rows of another."""

from dataclasses import replace

import numpy as np

from lotus_od.checks.evidence import Evidence
from lotus_od.tables.columns.periods import is_named_for_calendar
from lotus_od.tables.columns.typed import TypedTable

# The others, such as an order of two dates or a formula, hold in any period.
_OF_THEIR_PERIOD = ("rare", "spelling", "dependency", "group", "relation")


def within_period(evidence: list[Evidence], table: TypedTable) -> list[Evidence]:
    """`evidence` without what such rules say of the rows of another period."""
    is_other, moving = np.zeros(table.n_rows, bool), set()
    for name, column in table.measured.items():
        if column.of_other_period is not None:
            is_other |= column.of_other_period | bool(column.shift)
            moving.add(name)
    if not is_other.any():
        return evidence
    return [
        replace(each, suspects=each.suspects[~is_other[each.suspects]])
        if each.kind in _OF_THEIR_PERIOD
        and (is_named_for_calendar(each.column) or moving & {each.column, *each.witnesses})
        else each
        for each in evidence
    ]
