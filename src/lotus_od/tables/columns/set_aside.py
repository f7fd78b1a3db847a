"""The columns that go unscored whatever they hold."""

from collections.abc import Mapping, Sequence

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import level_keys
from lotus_od.tables.columns.kinds import CODERS, ColumnDecision
from lotus_od.tables.frames import Table, column_names, get_column
from lotus_od.tables.names import earlier_results, find_column, verdict_column
from lotus_od.tables.options import ColumnOptions


def asked_kinds(options: ColumnOptions, names: Sequence[str]) -> dict[str, str]:
    asked = {find_column(name, names): kind for name, kind in options.kinds.items()}
    for name in (find_column(name, names) for name in options.ignore):
        if asked.setdefault(name, "ignored") != "ignored":
            raise LotusError(
                f"Column {name!r} is set to be a {asked[name]}, but it is also ignored or the "
                "label. Leave out one of the two."
            )
    return asked


def set_aside(
    table: Table, asked: Mapping[str, str], index: Sequence[str], bare: bool
) -> dict[str, ColumnDecision]:
    """`index` are the columns of a pandas index. A `bare` table has only an array's names."""
    names = column_names(table)
    reasons = dict.fromkeys(earlier_results(names), "a result of an earlier run")
    reasons |= dict.fromkeys(index, "the index of a pandas frame")
    if bare and "y" in names:
        reasons["y"] = "the labels that go with x0, x1, ..."
    verdict = verdict_column(names)
    if verdict and holds_verdicts(get_column(table, names.index(verdict)), names):
        reasons[verdict] = "your verdicts on the rows"
    aside = {name: ColumnDecision(name, "ignored", why) for name, why in reasons.items()}
    aside |= {name: ColumnDecision(name, kind, "as you set") for name, kind in asked.items()}
    return {name: decision for name, decision in aside.items() if decision.kind not in CODERS}


def holds_verdicts(cells: pl.Series, names: Sequence[str]) -> bool:
    """Whether a column called `verdict` is a review, and not a table's own, such as a court's."""
    words, results = level_keys(cells), earlier_results(names)
    if set(words.unique()) - {""} <= {"outlier", "normal"}:
        return True
    added_at_end = results and names.index(cells.name) > names.index(results[-1])
    return bool(added_at_end or (results and (words == "").sum() > len(words) / 2))
