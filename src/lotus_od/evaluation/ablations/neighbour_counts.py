"""What the distance is worth. Nothing is fitted: each figure is a look-up in the meta-data."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lotus_od.detectors.spaces import SPACES
from lotus_od.evaluation.protocol import CHANCE

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

DISTANCES = {"raw": "cost", "debiased": "debiased"}
RANDOM_DRAWS = 200


def compare_neighbours(
    knowledge: "KnowledgeBase", distances: pd.DataFrame, counts: Sequence[int]
) -> pd.DataFrame:
    """Mean ROC AUC of the pipeline that does best on each table's `counts` nearest tables.

    Neighbours come from other source groups. Random ones are averaged over many draws.
    """
    group_of = {table.name: table.source_group for table in knowledge.tables}
    rows = []
    for space in SPACES:
        known = knowledge.performance(space)
        roc_auc = pd.DataFrame(known.roc_auc, index=list(known.tables)).fillna(CHANCE)
        roc_auc = roc_auc[roc_auc.index.isin(distances["table"])]
        if roc_auc.empty:
            continue
        groups = roc_auc.index.map(group_of).to_numpy()
        related = groups[:, None] == groups
        for feature_map, distance, costs in _cost_matrices(distances, roc_auc.index):
            found = reached(roc_auc.to_numpy(), costs, related, counts).mean(axis=1)
            rows += [(space, feature_map, distance, *at) for at in zip(counts, found, strict=True)]
    columns = ["space", "feature_map", "distance", "neighbours"]
    draws = pd.DataFrame(rows, columns=[*columns, "roc_auc"])
    means = draws.groupby(columns, sort=False, as_index=False)["roc_auc"].mean()
    random = means["roc_auc"].where(means["distance"] == "random")
    random = random.groupby([means["space"], means["neighbours"]]).transform("max")
    return means.assign(gain_over_random=means["roc_auc"] - random)


def _cost_matrices(
    distances: pd.DataFrame, tables: pd.Index
) -> Iterator[tuple[str, str, np.ndarray]]:
    for (feature_map, pairs), distance in product(distances.groupby("feature_map"), DISTANCES):
        costs = pairs.pivot(index="table", columns="other", values=DISTANCES[distance])
        yield str(feature_map), distance, costs.loc[tables, tables].to_numpy()
    for costs in np.random.default_rng(0).random((RANDOM_DRAWS, len(tables), len(tables))):
        yield "any", "random", costs


def reached(
    roc_auc: np.ndarray, costs: np.ndarray, related: np.ndarray, counts: Sequence[int]
) -> np.ndarray:
    """For each count and table, the ROC AUC of the pipeline that did best on its neighbours."""
    places = np.where(related, np.inf, costs).argsort(axis=1, kind="stable").argsort(axis=1)
    choices = [(((places < count) & ~related) @ roc_auc).argmax(axis=1) for count in counts]
    return roc_auc[np.arange(len(roc_auc)), choices]
