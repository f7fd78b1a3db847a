"""GW-LR's rank against its cost and time, beside ott-jax's default solver and full-rank GW."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from itertools import combinations

import numpy as np
import pandas as pd

from lotus_od import similarity
from lotus_od.compute import content_key, source_hash
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.evaluation.jobs import Job, Runner

PAPER_RANK = 6
FULL_RANK = "full rank"


def compare_solvers(
    tables: Sequence[LabelledTable], pairs: int, rows: int, ranks: Sequence[int], runner: Runner
) -> pd.DataFrame:
    """Each solver's cost on `pairs` random pairs of tables, each cut to `rows` ICA rows."""
    solvers: list[tuple[str, float, Callable[..., float]]] = [
        *(("ours", rank, partial(similarity.gw_lr_cost, rank=rank)) for rank in ranks),
        ("ott-jax default", PAPER_RANK, partial(similarity.library_default_cost, rank=PAPER_RANK)),
        (FULL_RANK, np.nan, similarity.full_rank_cost),
    ]
    candidates = list(combinations(tables, 2))
    code = source_hash("similarity"), version("ott-jax")
    cases, jobs = [], []
    for index in np.random.default_rng(0).permutation(len(candidates))[:pairs]:
        first, second = candidates[index]
        x, y = (similarity.featurize(table.X, "ica", max_rows=rows) for table in (first, second))
        for name, rank, solve in solvers:
            key, work = content_key("solver", name, rank, x, y, code), partial(solve, x, y)
            # Solvers compile for each shape, so every job is its own warm-up.
            jobs.append(Job(key, work, kind=key, warm_up=work))
            cases.append((first.name, second.name, name, rank))
    outcomes = runner.run(jobs, "Solvers")
    runs = pd.DataFrame(cases, columns=["table", "other", "solver", "rank"])
    runs["cost"] = np.array([outcome.value for outcome in outcomes], dtype=float)
    full_rank = runs["cost"].where(runs["solver"] == FULL_RANK)
    return runs.assign(
        cost_over_full_rank=runs["cost"]
        / full_rank.groupby([runs["table"], runs["other"]]).transform("max"),
        cpu_seconds=[outcome.cpu_seconds for outcome in outcomes],
        error=[outcome.error for outcome in outcomes],
    )
