"""Further suites of tables, which check that the findings hold beyond the main corpus."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING

import pandas as pd

from lotus_od.corpus.held_out import is_held_out
from lotus_od.corpus.suites import Suites
from lotus_od.evaluation.jobs import Runner
from lotus_od.evaluation.methods import LOTUS, RANDOM_NEIGHBOURS, select
from lotus_od.evaluation.protocol import Protocol
from lotus_od.evaluation.summaries import summary
from lotus_od.evaluation.trials import Result, run_trials

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

SUITE_METHODS = (LOTUS, RANDOM_NEIGHBOURS, "IForest", "ADEngine.detect")
_SUMMARY = ["method", "roc_auc_by_group", "roc_auc", "average_precision", "tables", "failed_tables"]


def run_suites(
    suites: Suites, knowledge: "KnowledgeBase", protocol: Protocol, runner: Runner
) -> pd.DataFrame:
    """The results of the main contenders on each suite, leaving one group out."""
    methods, protocol = select(SUITE_METHODS), replace(protocol, folds=["group"])
    results = [
        run_trials(tables, knowledge, methods, protocol, runner).assign(suite=suite)
        for suite, tables in suites.items()
    ]
    columns = ["suite", *(field.name for field in fields(Result))]
    return pd.concat(results)[columns] if results else pd.DataFrame(columns=columns)


def summarise_suites(results: pd.DataFrame) -> pd.DataFrame:
    """Means with each source group weighing one, for all groups and for the held-out ones apart."""
    parts = []
    for suite, rows in results.groupby("suite", sort=False):
        held_out = rows["source_group"].map(is_held_out)
        subsets = {"all": rows, "development": rows[~held_out], "held out": rows[held_out]}
        for groups, subset in subsets.items():
            if not subset.empty:
                means = summary(subset).set_index("method", drop=False)
                gain = means["roc_auc_by_group"] - means.at["IForest", "roc_auc_by_group"]
                parts.append(means.assign(suite=suite, groups=groups, gain_over_iforest=gain))
    columns = ["suite", "groups", *_SUMMARY[:2], "gain_over_iforest", *_SUMMARY[2:]]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)
