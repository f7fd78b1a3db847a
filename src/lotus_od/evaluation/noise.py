"""How many rows a method flags where there is nothing to find."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lotus_od.compute import content_key
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.protocol import Detection, Fold, Method

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase


def flagged_noise(
    knowledge: "KnowledgeBase",
    methods: Mapping[str, Method],
    shapes: Sequence[tuple[int, int]],
    seeds: Sequence[int],
    runner: Runner,
) -> pd.DataFrame:
    """The share of standard normal rows that each method labels as outliers, over the seeds."""
    fold = Fold("noise", knowledge)
    cases = list(product(methods, shapes, seeds))
    jobs = [
        Job(
            content_key("noise", name, shape, seed, methods[name].depends_on(fold)),
            partial(_flagged_share, methods[name], fold, shape, seed),
        )
        for name, shape, seed in cases
    ]
    runs = pd.DataFrame(
        [(name, *shape) for name, shape, _ in cases], columns=["method", "rows", "columns"]
    )
    runs["share"] = np.array([outcome.value for outcome in runner.run(jobs, "Noise")], dtype=float)
    shares = runs.groupby(["method", "rows", "columns"], sort=False)["share"]
    return shares.agg(
        flagged_share="mean", largest_share="max", failed_runs=lambda share: share.isna().sum()
    ).reset_index()


def _flagged_share(method: Method, fold: Fold, shape: tuple[int, int], seed: int) -> float:
    found = method.run(np.random.default_rng(seed).standard_normal(shape), fold, seed)
    if not isinstance(found, Detection) or found.labels is None:
        raise TypeError("The method gives no labels.")
    return float(found.labels.mean())
