"""What the default learns from a knowledge base before it sees any new table."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lotus_od.detectors.spec import PipelineSpec
from lotus_od.knowledge import KnowledgeBase, KnownTable
from lotus_od.similarity.search import shell_cost_matrix

NEIGHBOURS = 16
# Fewer source groups cannot tell what works in general.
_MIN_GROUPS = 5
# A ROC AUC over a handful of outliers is mostly noise.
_OUTLIERS_FOR_HALF_WEIGHT = 20


@dataclass(frozen=True, eq=False)
class Experience:
    """`gains` is tables by pipelines: each one's ROC AUC over that of the safe choice, which is
    the mean of the best quarter of the pipelines.

    `trust` is the share of the neighbours' opinion that came true for the known tables, each
    judged without its own group. `horizon` is the distance within which 95% of them had one.
    """

    tables: list[KnownTable]
    pipelines: tuple[PipelineSpec, ...]
    gains: np.ndarray
    table_weights: np.ndarray
    trust: float
    horizon: float
    is_broad: bool


@lru_cache(maxsize=4)
def experience(knowledge: KnowledgeBase) -> Experience:
    tables, performance = knowledge.searched_tables("wide"), knowledge.performance("wide")
    tried = np.flatnonzero(np.isfinite(performance.roc_auc).any(axis=0))
    scores = performance.roc_auc[:, tried]
    gains = scores - np.nanmedian(scores, axis=1, keepdims=True)
    gains = np.where(np.isnan(gains), np.nanmean(gains, axis=0), gains)
    groups = np.array([table.source_group for table in tables])
    sizes = Counter(groups)
    outliers = np.array([table.provenance["outliers"] for table in tables])
    weights = outliers / (outliers + _OUTLIERS_FOR_HALF_WEIGHT) / [sizes[g] for g in groups]
    weights /= weights.sum()
    leaders = np.argsort(-weights @ gains, kind="stable")[: max(1, len(tried) // 4)]
    gains -= gains[:, leaders].mean(axis=1, keepdims=True)
    is_broad = len(sizes) >= _MIN_GROUPS
    trust, horizon = _validate(tables, gains, weights, groups) if is_broad else (0.0, np.inf)
    pipelines = tuple(performance.pipelines[at] for at in tried)
    return Experience(tables, pipelines, gains, weights, trust, horizon, is_broad)


def neighbour_weights(distances: np.ndarray, table_weights: np.ndarray) -> np.ndarray:
    """Weights that fall with the distance, to nothing just past the 16th nearest table."""
    nearest = np.argsort(distances, kind="stable")[:NEIGHBOURS]
    nearest = nearest[np.isfinite(distances[nearest])]
    reach = 1.1 * distances[nearest].max() + 1e-12
    weights = np.zeros(len(distances))
    weights[nearest] = table_weights[nearest] * (1 - np.sqrt(distances[nearest] / reach))
    return weights / weights.sum()


def _validate(
    tables: list[KnownTable], gains: np.ndarray, weights: np.ndarray, groups: np.ndarray
) -> tuple[float, float]:
    sketches = [table.sketches["ica"] for table in tables]
    # The closed form stands in for GW-LR here: every pair is needed, at every first use.
    distances = shell_cost_matrix(sketches)
    unrelated = groups[:, None] != groups
    distances[~unrelated] = np.inf
    overall = (unrelated * weights) @ gains / (unrelated @ weights)[:, None]
    opinion = np.array([neighbour_weights(row, weights) for row in distances]) @ gains - overall
    # Only the better half of the pipelines is ever in question.
    in_question = weights @ gains >= np.median(weights @ gains)
    opinion, outcome = opinion[:, in_question], (gains - overall)[:, in_question]
    slope = weights @ (opinion * outcome).sum(axis=1) / (weights @ (opinion**2).sum(axis=1) + 1e-12)
    return float(np.clip(slope, 0, 1)), float(np.quantile(distances.min(axis=1), 0.95))
