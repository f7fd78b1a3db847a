"""What a team gains from its own labelled table: learn one half of it, and score the other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import lotus_od
from lotus_od.compute import content_key
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.errors import LotusError
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.learners import lotus_inputs
from lotus_od.evaluation.protocol import CHANCE, Detection, Fold, Protocol, leave_out, mark

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

Learn = Callable[[Sequence[LabelledTable], "KnowledgeBase"], "KnowledgeBase"]


def split(table: LabelledTable, seed: int) -> tuple[LabelledTable, LabelledTable]:
    """Deal the distinct rows, outliers first, into two halves. Copies of a row stay together."""
    _, copy_of = np.unique(table.X, axis=0, return_inverse=True)
    has_outlier = np.bincount(copy_of, weights=table.y) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(has_outlier)), ~has_outlier))
    first = (order.argsort() % 2 == 0)[copy_of]
    return (
        replace(table, X=table.X[first], y=table.y[first]),
        replace(table, X=table.X[~first], y=table.y[~first]),
    )


def score_other_halves(
    tables: Sequence[LabelledTable],
    knowledge: "KnowledgeBase",
    learn: Learn,
    protocol: Protocol,
    runner: Runner,
) -> pd.DataFrame:
    """ROC AUC on each table's second half, without and with the first in the knowledge base.

    Both knowledge bases hold the first halves of the other source groups, and no more of the
    table's own. The first seed is used.
    """
    seed = protocol.seeds[0]
    pairs, rows = [], []
    for table in tables:
        try:
            pairs.append(split(table.sample(protocol.max_rows, seed), seed))
        except LotusError:
            rows.append(
                {"table": table.name, "error": "Too few distinct rows of a class to split."}
            )
    names = {table.name for table in tables}
    others = knowledge.without_tables(*(t.name for t in knowledge.tables if t.name in names))
    learnt = learn([first for first, _ in pairs], others)
    jobs = []
    for _, second in pairs:
        related = {t.name for t in learnt.tables if t.source_group == second.source_group}
        without = Fold(second.name, leave_out(learnt, second, "group"))
        knowing = Fold(second.name, learnt.without_tables(*sorted(related - {second.name})))
        inputs = second.X, second.y, seed, lotus_inputs(without), lotus_inputs(knowing)
        work = partial(_compare, second, without, knowing, seed)
        jobs.append(Job(content_key("halves", *inputs), work))
    for (_, second), outcome in zip(pairs, runner.run(jobs, "Half tables"), strict=True):
        rows.append({"table": second.name, **(outcome.value or {}), "error": outcome.error})
    columns = ["table", "roc_auc_without", "roc_auc_with", "matched", "error"]
    return pd.DataFrame(rows, columns=columns)


def _compare(half: LabelledTable, without: Fold, knowing: Fold, seed: int) -> dict[str, Any]:
    before, after = (
        lotus_od.Lotus(knowledge=fold.knowledge, random_state=seed).fit(half.X)
        for fold in (without, knowing)
    )
    return {
        "roc_auc_without": mark(Detection(before.decision_scores_), half.y)["roc_auc"],
        "roc_auc_with": mark(Detection(after.decision_scores_), half.y)["roc_auc"],
        "matched": float(after.recommendation_.match == half.name),
    }


def summarise_halves(halves: pd.DataFrame) -> pd.DataFrame:
    """One row of means, in which a failure counts as chance and as no match."""
    without, knowing = halves[["roc_auc_without", "roc_auc_with"]].fillna(CHANCE).mean()
    means = {
        "roc_auc_without": without,
        "roc_auc_with": knowing,
        "gain": knowing - without,
        "matched": halves["matched"].fillna(0).mean(),
        "tables": len(halves),
        "failed_tables": int(halves["matched"].isna().sum()),
    }
    return pd.DataFrame([means])
