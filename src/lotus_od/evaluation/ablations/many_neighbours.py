"""What the distance is worth among all the labelled tables, of every suite."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from lotus_od.compute import content_key, source_hash
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.corpus.suites import Suites
from lotus_od.detectors.members import score_members
from lotus_od.detectors.spaces import WIDE, grid
from lotus_od.evaluation.ablations.neighbour_counts import reached
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.protocol import CHANCE
from lotus_od.evaluation.statistics import mean_over_groups
from lotus_od.similarity import featurize, sketch

# A tenth of the wide space, of every family, keeps a thousand tables to minutes.
CANDIDATES = grid(WIDE)[::9]
_MAX_ROWS, _RANDOM_DRAWS = 2000, 20


def compare_many_neighbours(
    corpus: Sequence[LabelledTable], suites: Suites, counts: Sequence[int], runner: Runner
) -> pd.DataFrame:
    """ROC AUC of the candidate that does best on each table's nearest ones, and on random ones.

    Near is by the debiased shell cost, the closed form that shortlists tables for GW-LR.
    """
    from scipy.spatial.distance import cdist

    tables = [t.sample(_MAX_ROWS, 0) for suite in (corpus, *suites.values()) for t in suite]
    code = source_hash("detectors", "similarity", "evaluation/ablations/many_neighbours.py")
    jobs = [Job(content_key("many", t.X, t.y, code), partial(_measure, t)) for t in tables]
    outcomes = zip(tables, runner.run(jobs, "Neighbours among all tables"), strict=True)
    measured = [
        (table.source_group, *outcome.value) for table, outcome in outcomes if outcome.value
    ]
    groups, roc_auc, profiles = map(np.array, zip(*measured, strict=True))
    related, counts = groups[:, None] == groups, [*counts, len(groups)]
    nearest = reached(roc_auc, cdist(profiles, profiles, "sqeuclidean"), related, counts)
    draws = (np.random.default_rng(seed).random(related.shape) for seed in range(_RANDOM_DRAWS))
    random = np.mean([reached(roc_auc, costs, related, counts) for costs in draws], axis=0)
    rows = [
        (
            count,
            len(groups),
            mean_over_groups(near, groups)[0],
            mean_over_groups(chance, groups)[0],
            *mean_over_groups(near - chance, groups),
        )
        for count, near, chance in zip(counts, nearest, random, strict=True)
    ]
    return pd.DataFrame(
        rows, columns=["neighbours", "tables", "nearest", "random", "gain", "gain_error"]
    )


def _measure(table: LabelledTable) -> tuple[list[float], list[float]]:
    from sklearn.metrics import roc_auc_score

    roc_auc = [
        CHANCE if isinstance(scores, Exception) else float(roc_auc_score(table.y, scores))
        for _, scores in score_members(CANDIDATES, table.X, seed=0)
    ]
    return roc_auc, sketch(featurize(table.X)).shell_profile.tolist()
