"""Further suites of tables, which check that the findings hold beyond the main corpus."""

from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from lotus_od.corpus.suites import Suites, held_out_tables
from lotus_od.evaluation.jobs import Runner
from lotus_od.evaluation.methods import LOTUS, select
from lotus_od.evaluation.protocol import Protocol
from lotus_od.evaluation.statistics import mean_over_groups
from lotus_od.evaluation.summaries import over_seeds
from lotus_od.evaluation.trials import Result, run_trials

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

SUITE_METHODS = (LOTUS, "LOTUS without the ranker", "IForest", "ADEngine.detect")
_METRICS = ("roc_auc", "average_precision")


def run_suites(
    suites: Suites, knowledge: "KnowledgeBase", protocol: Protocol, runner: Runner
) -> pd.DataFrame:
    """The results of the main contenders on each suite's held-out groups, with the first seed.

    The ranker has seen the labels of the other groups.
    """
    methods = select(SUITE_METHODS)
    protocol = replace(protocol, folds=["group"], seeds=protocol.seeds[:1])
    results = [
        run_trials(tables, knowledge, methods, protocol, runner).assign(suite=suite)
        for suite, tables in held_out_tables(suites).items()
        if tables
    ]
    columns = ["suite", *(field.name for field in fields(Result))]
    return pd.concat(results)[columns] if results else pd.DataFrame(columns=columns)


def summarise_suites(results: pd.DataFrame) -> pd.DataFrame:
    """Means with each source group weighing one, and LOTUS's lead with its standard error."""
    rows = []
    for suite, runs in results.groupby("suite", sort=False):
        tables = over_seeds(runs).set_index(["method", "table"]).sort_index()
        ours = tables.loc[LOTUS]
        for method in runs["method"].unique():
            theirs = tables.loc[method]
            mean = partial(mean_over_groups, groups=ours["source_group"])
            figures = [(mean(theirs[m])[0], *mean(ours[m] - theirs[m])) for m in _METRICS]
            counts = len(theirs), ours["source_group"].nunique(), int((theirs["failed"] > 0).sum())
            rows.append((suite, method, *figures[0], *figures[1], *counts))
    figures_named = [f"{m}{part}" for m in _METRICS for part in ("", "_lead", "_lead_error")]
    return pd.DataFrame(
        rows, columns=["suite", "method", *figures_named, "tables", "groups", "failed_tables"]
    )
