"""Methods that are fitted on half of the normal rows, and score all the others."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lotus_od.compute import content_key, source_hash
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.estimator import Lotus
from lotus_od.evaluation.baselines import pyod_version
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.learners import lotus_inputs
from lotus_od.evaluation.protocol import CHANCE, Detection, Fold, Protocol, leave_out, mark
from lotus_od.evaluation.statistics import mean_over_groups

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

_ALL_ROWS, _DISTINCT_ROWS = "all", "without duplicates"
_CLEAN = "LOTUS (clean)"


def _lotus(clean: bool, fold: Fold, seed: int) -> Any:
    return Lotus(knowledge=fold.knowledge, clean=clean, random_state=seed)


def _iforest(_: Fold, seed: int) -> Any:
    from pyod.models.iforest import IForest

    return IForest(random_state=seed)


_METHODS: dict[str, Callable[[Fold, int], Any]] = {
    _CLEAN: partial(_lotus, True),
    "LOTUS": partial(_lotus, False),
    "IForest": _iforest,
}


def fit_on_normal_rows(
    corpus: Sequence[LabelledTable], knowledge: "KnowledgeBase", protocol: Protocol, runner: Runner
) -> pd.DataFrame:
    """Means over tables, and the clean fit's lead over groups. A failure counts as chance."""
    seed, code = protocol.seeds[0], source_hash("evaluation/clean_fit.py", "evaluation/protocol.py")
    cases, jobs = [], []
    for table in corpus:
        sample = table.sample(protocol.max_rows, seed)
        fold = Fold(table.name, leave_out(knowledge, table, "group"))
        inputs = sample.X, sample.y, seed, code, lotus_inputs(fold), pyod_version(fold)
        for rows, method in product((_ALL_ROWS, _DISTINCT_ROWS), _METHODS):
            kept = np.arange(len(sample.y))
            if rows == _DISTINCT_ROWS:
                kept = np.sort(np.unique(sample.X, axis=0, return_index=True)[1])
            work = partial(_trial, method, sample.X[kept], sample.y[kept], fold, seed)
            jobs.append(Job(content_key("clean", method, kept, *inputs), work))
            cases.append(
                {"rows": rows, "method": method, "table": table.name, "group": table.source_group}
            )
    outcomes = zip(cases, runner.run(jobs, "Fitted on normal rows"), strict=True)
    failure = {"roc_auc": CHANCE, "average_precision": np.nan, "flagged_normal": np.nan}
    runs = pd.DataFrame([c | (o.value or failure) | {"failed": bool(o.error)} for c, o in outcomes])
    lines = []
    for (rows, method), ours in runs.groupby(["rows", "method"], sort=False):
        clean = runs[(runs["rows"] == rows) & (runs["method"] == _CLEAN)]
        lead = clean["roc_auc"].to_numpy() - ours["roc_auc"]
        means = ours[list(failure)].mean()
        lines.append(
            (rows, method, *means, *mean_over_groups(lead, ours["group"]), ours["failed"].sum())
        )
    return pd.DataFrame(
        lines, columns=["rows", "method", *failure, "lead", "lead_error", "failed_tables"]
    )


def _trial(method: str, X: np.ndarray, y: np.ndarray, fold: Fold, seed: int) -> dict[str, float]:
    normal = np.flatnonzero(y == 0)
    fitted = normal[: len(normal) // 2]
    model, y = _METHODS[method](fold, seed).fit(X[fitted]), np.delete(y, fitted)
    scores = model.decision_function(np.delete(X, fitted, axis=0))
    marks = mark(Detection(scores), y)
    flagged = float(np.mean(scores[y == 0] > model.threshold_))
    return {name: marks[name] for name in ("roc_auc", "average_precision")} | {
        "flagged_normal": flagged
    }
