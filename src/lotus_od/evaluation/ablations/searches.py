"""GAMAOD's searches, replayed against the finished grid so that no detector is fitted."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lotus_od.compute import content_key, source_hash
from lotus_od.errors import LotusError, require_extra
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.protocol import CHANCE

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

SEARCHES = ("evolution", "random", "asha")


def compare_searches(
    knowledge: "KnowledgeBase", budgets: Sequence[int], seeds: Sequence[int], runner: Runner
) -> pd.DataFrame:
    """The best ROC AUC in the paper's space that each search finds with each budget."""
    require_extra("gama", "search")
    known = knowledge.performance("paper")
    grids = pd.DataFrame(known.roc_auc, columns=list(map(str, known.pipelines))).fillna(CHANCE)
    cases = list(product(SEARCHES, budgets))
    inputs = grids.to_numpy(), list(grids), seeds, source_hash("gamaod")
    jobs = [
        Job(content_key("search", case, *inputs), partial(_mean_best, grids, *case, seeds))
        for case in cases
    ]
    outcomes = runner.run(jobs, "Searches")
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise LotusError(f"A search could not be replayed. {errors[0]}")
    return pd.DataFrame(cases, columns=["search", "evaluations"]).assign(
        best_roc_auc=[outcome.value for outcome in outcomes], grid_roc_auc=grids.max(axis=1).mean()
    )


def _mean_best(grids: pd.DataFrame, search: str, budget: int, seeds: Sequence[int]) -> float:
    from lotus_od.gamaod import SearchSettings, replay_search
    from lotus_od.gamaod.evaluation import best_evaluation

    def best(scores: dict[str, float], seed: int) -> float:
        settings = SearchSettings(search=search, max_evaluations=budget, seed=seed)
        tried = replay_search(lambda spec: scores.get(spec.key, CHANCE), settings)
        return best_evaluation(tried, "roc_auc").roc_auc

    # Each table has its own seeds, or every random search would try the same pipelines.
    runs = product(enumerate(grids.to_dict("records")), seeds)
    return float(np.mean([best(scores, seed * len(grids) + i) for (i, scores), seed in runs]))
