"""What the default learns from a knowledge base before it sees any new table."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lotus_od.detectors.spec import PipelineSpec
from lotus_od.knowledge import KnowledgeBase, KnownTable

# Fewer source groups cannot tell what works in general.
_MIN_GROUPS = 5
# A ROC AUC over a handful of outliers is mostly noise.
_OUTLIERS_FOR_HALF_WEIGHT = 20


@dataclass(frozen=True, eq=False)
class Experience:
    """`gains` is tables by pipelines: each one's ROC AUC over that of the safe choice, which is
    the mean of the best quarter of the pipelines."""

    tables: list[KnownTable]
    pipelines: tuple[PipelineSpec, ...]
    gains: np.ndarray
    table_weights: np.ndarray
    is_broad: bool


@lru_cache(maxsize=4)
def experience(knowledge: KnowledgeBase) -> Experience:
    tables, performance = knowledge.searched_tables("wide"), knowledge.performance("wide")
    tried = np.flatnonzero(np.isfinite(performance.roc_auc).any(axis=0))
    scores = performance.roc_auc[:, tried]
    gains = scores - np.nanmedian(scores, axis=1, keepdims=True)
    gains = np.where(np.isnan(gains), np.nanmean(gains, axis=0), gains)
    groups = [table.source_group for table in tables]
    sizes = Counter(groups)
    outliers = np.array([table.provenance["outliers"] for table in tables])
    weights = outliers / (outliers + _OUTLIERS_FOR_HALF_WEIGHT) / [sizes[g] for g in groups]
    weights /= weights.sum()
    leaders = np.argsort(-weights @ gains, kind="stable")[: max(1, len(tried) // 4)]
    gains -= gains[:, leaders].mean(axis=1, keepdims=True)
    pipelines = tuple(performance.pipelines[at] for at in tried)
    return Experience(tables, pipelines, gains, weights, len(sizes) >= _MIN_GROUPS)
