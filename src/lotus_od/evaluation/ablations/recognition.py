"""Which distance finds a table's other half among many tables, and how often a stranger passes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lotus_od.compute import content_key, source_hash
from lotus_od.corpus.held_out import is_held_out
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.corpus.suites import MACRODATA, Suites
from lotus_od.errors import LotusError
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.later_tables import CHANGES, split
from lotus_od.recognition import Memory
from lotus_od.recognition.matching import SHORTLIST, NewTable
from lotus_od.similarity import featurize, shell_costs, sketch, transport_costs

_MAX_ROWS = 2000
_CHANGES = tuple(CHANGES)[:3]
_FIGURES = ["first_by_shell_cost", "first_by_gw_lr", "on_gw_lr_shortlist", "first_by_columns"]
_FIGURES += ["matched", "stranger_matched"]


def recognise_halves(
    corpus: Sequence[LabelledTable], suites: Suites, size: int, runner: Runner
) -> pd.DataFrame:
    """Shares of the second halves, in a base of the first halves of `size` tables.

    With MacrOData, only its held-out groups are looked for: the limits were set on the others.
    """
    macrodata = sorted(suites.get(MACRODATA, ()), key=lambda t: not is_held_out(t.source_group))
    tables = [table.sample(_MAX_ROWS, 0) for table in (macrodata or corpus)[:size]]
    sought = [t.name for t in tables if not macrodata or is_held_out(t.source_group)]
    code = source_hash(
        "recognition",
        "similarity",
        "evaluation/ablations/recognition.py",
        "evaluation/later_tables.py",
    )
    key = content_key("recognition", [(t.X, t.y, t.source_group) for t in tables], sought, code)
    patient = replace(runner, timeout=runner.timeout * len(tables))  # One job does all the tables.
    [outcome] = patient.run([Job(key, partial(_search, tables, sought))], "Recognition")
    if outcome.error:
        raise LotusError(f"The recognition ablation failed. {outcome.error}")
    runs = pd.DataFrame(outcome.value, columns=["change", "base", *_FIGURES])
    by_change = runs.groupby(["change", "base"], sort=False)
    return by_change.mean().assign(tables=by_change.size()).reset_index()


def _search(tables: Sequence[LabelledTable], sought: Sequence[str]) -> list[dict[str, Any]]:
    memories, sketches, seconds = {}, {}, {}
    for table in tables:
        with suppress(LotusError):  # Too few distinct rows of a class to split.
            first, second = split(table, 0)
            if memory := Memory.of(first.X, first.y, first.features):
                memories[table.name], seconds[table.name] = memory, second
                sketches[table.name] = sketch(featurize(first.X))
    rows = []
    for name, change in ((n, change) for n in sought if n in seconds for change in _CHANGES):
        half = CHANGES[change](seconds[name], np.random.default_rng(0))
        # Its relatives are no strangers, and finding one would be no mistake.
        names = [name, *(n for n in memories if seconds[n].source_group != half.source_group)]
        query, known = sketch(featurize(half.X)), [sketches[each] for each in names]
        costs = transport_costs(query, known, debiased=True, shortlist=SHORTLIST)
        near = {each for each, cost in zip(names, costs, strict=True) if cost < np.inf}
        later = NewTable(half.X, half.features)
        shortlist = later.shortlist({each: memories[each] for each in names}, near)
        mismatch = {each: later.compared_with(each, memories[each]).mismatch for each in shortlist}
        own = mismatch.pop(name, np.inf)
        stranger = min(mismatch.values(), default=np.inf)
        found = (
            shell_costs(query, known, debiased=True).argmin() == 0,
            costs[0] < costs[1:].min(initial=np.inf),
            name in near,
            own < stranger,
            own < 1,
            stranger < 1,
        )
        rows.append(
            {
                "change": change,
                "base": len(memories),
                **dict(zip(_FIGURES, map(float, found), strict=True)),
            }
        )
    return rows
