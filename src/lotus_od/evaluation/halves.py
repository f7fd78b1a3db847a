"""What a team gains from its own labelled table: learn one half of it, and score the other."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lotus_od.compute import content_key, source_hash
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.corpus.suites import MACRODATA, Suites, held_out_tables
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.later_tables import CHANGES, split
from lotus_od.evaluation.learners import lotus_inputs
from lotus_od.evaluation.protocol import Detection, Fold, Protocol, leave_out, mark
from lotus_od.evaluation.statistics import mean_over_groups
from lotus_od.knowledge import KnowledgeBase, KnownTable
from lotus_od.learning import remember
from lotus_od.model.fitted import Model
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.recognition import find_matches
from lotus_od.selection.default import recommend_for_any_table
from lotus_od.similarity.signature import Signature
from lotus_od.tables import ColumnOptions
from lotus_od.tables.columns.features import features_of

_COLUMNS = [
    "suite",
    "table",
    "source_group",
    "change",
    "roc_auc_without",
    "roc_auc_with",
    "matched",
]
_CODE = (
    "evaluation/halves.py",
    "evaluation/later_tables.py",
    "evaluation/protocol.py",
    "learning.py",
)


def score_other_halves(
    corpus: Sequence[LabelledTable],
    suites: Suites,
    knowledge: KnowledgeBase,
    protocol: Protocol,
    runner: Runner,
) -> pd.DataFrame:
    """ROC AUC on each table's second half, as it is and changed, without and with the first half
    in the knowledge base. The rest of its source group is left out. The first seed is used."""
    seed, cases, jobs = protocol.seeds[0], [], []
    tables = {"corpus": corpus, MACRODATA: held_out_tables(suites).get(MACRODATA, ())}
    for suite, table in ((name, each) for name in tables for each in tables[name]):
        sample, fold = (
            table.sample(protocol.max_rows, seed),
            Fold(table.name, leave_out(knowledge, table, "group")),
        )
        key = content_key(
            "halves", sample.X, sample.y, seed, lotus_inputs(fold), source_hash(*_CODE)
        )
        jobs.append(Job(key, partial(_compare, sample, fold.knowledge, seed)))
        cases.append({"suite": suite, "table": table.name, "source_group": table.source_group})
    rows = [
        case | figures | {"error": outcome.error}
        for case, outcome in zip(cases, runner.run(jobs, "Half tables"), strict=True)
        for figures in outcome.value or [{"change": change} for change in CHANGES]
    ]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "error"])


def _compare(table: LabelledTable, knowledge: KnowledgeBase, seed: int) -> list[dict[str, Any]]:
    first, second = split(table, seed)
    signature = Signature.of(first.X, first.columns, knowledge.sketch_settings())
    known = KnownTable(
        table.name, table.source_group, signature, (), np.empty((0, 3)), {}, remember(first, seed)
    )
    knowing, figures = knowledge.with_tables([known]), []
    for name, change in CHANGES.items():
        half = change(second, np.random.default_rng(seed))
        sample = FitSample.of(half.X, ColumnOptions(), seed)
        matches = find_matches(
            sample.matrix, features_of(sample.encoder), knowing.memories, [table.name]
        )
        plain = recommend_for_any_table(knowledge, sample.matrix.shape[1])
        choices = [plain, plain.recognising(matches)] if matches else [plain]
        scans = (
            Model.fit(half.X, sample, each, knowing, Settings(seed=seed))[1] for each in choices
        )
        roc_auc = [mark(Detection(scan.scores), half.y)["roc_auc"] for scan in scans]
        figures.append(
            dict(
                zip(
                    _COLUMNS[3:], (name, roc_auc[0], roc_auc[-1], float(bool(matches))), strict=True
                )
            )
        )
    return figures


def summarise_halves(halves: pd.DataFrame) -> pd.DataFrame:
    """Means over source groups. A table that cannot be split, or fails, is counted apart."""
    rows = []
    for (suite, change), runs in halves.groupby(["suite", "change"], sort=False):
        done = runs.dropna(subset="matched")
        mean = partial(mean_over_groups, groups=done["source_group"])
        without, knowing = done["roc_auc_without"], done["roc_auc_with"]
        figures = (
            mean(without)[0],
            mean(knowing)[0],
            *mean(knowing - without),
            mean(done["matched"])[0],
        )
        rows.append((suite, change, *figures, len(runs), len(runs) - len(done)))
    figures_named = ["roc_auc_without", "roc_auc_with", "gain", "gain_error", "matched"]
    return pd.DataFrame(
        rows, columns=["suite", "change", *figures_named, "tables", "failed_tables"]
    )
