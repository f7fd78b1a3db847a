"""Boosted trees as plain arrays, so that a file needs neither code nor scikit-learn to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lotus_od.compute.jit import kernel

ABSENT = 1e30
"""This, or its negative, stands for a feature that was not measured."""
_BATCH = 128


@dataclass(frozen=True, eq=False)
class Trees:
    """Full binary trees of one depth, a line for each. Node `n` has the children `2n + 1` and,
    for values above its threshold, `2n + 2`."""

    names: tuple[str, ...]
    features: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray
    baseline: float

    def __post_init__(self) -> None:
        # The compiled loop checks no bounds.
        trees, nodes = self.features.shape
        is_full = self.leaves.shape == (trees, nodes + 1) and (nodes + 1).bit_count() == 1
        known = self.features.dtype.kind == "u" and self.features.max() < len(self.names)
        if not (is_full and known and self.thresholds.shape == self.features.shape):
            raise ValueError("These arrays do not describe trees.")

    @classmethod
    def fit(
        cls,
        names: Sequence[str],
        matrix: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        **settings: Any,
    ) -> Self:
        """`settings` are those of `HistGradientBoostingClassifier`, and include `max_depth`."""
        from sklearn.ensemble import HistGradientBoostingClassifier

        booster = HistGradientBoostingClassifier(early_stopping=False, random_state=0, **settings)
        edges = [_edges(values, labels, booster.max_bins) for values in matrix.T]
        bins = np.column_stack(
            [np.searchsorted(*each) for each in zip(edges, matrix.T, strict=True)]
        )
        trees = cls.of(booster.fit(bins, labels, sample_weight=weights / weights.mean()), names)
        splits = np.isfinite(trees.thresholds)
        places = zip(trees.features[splits], trees.thresholds[splits].astype(int), strict=True)
        trees.thresholds[splits] = [edges[feature][last_bin] for feature, last_bin in places]
        return trees

    @classmethod
    def of(cls, booster: Any, names: Sequence[str]) -> Self:
        """scikit-learn shows its trees only through private attributes; a test compares the two."""
        inner, count = 2**booster.max_depth - 1, len(booster._predictors)
        features = np.zeros((count, inner), np.uint16)
        thresholds = np.full((count, inner), np.inf, np.float32)
        leaves = np.zeros((count, inner + 1), np.float32)
        for tree, [predictor] in enumerate(booster._predictors):
            waiting = [(0, 0)]
            while waiting:
                theirs, ours = waiting.pop()
                node = predictor.nodes[theirs]
                if ours >= inner:
                    leaves[tree, ours - inner] = node["value"]
                elif node["is_leaf"]:
                    waiting.append((theirs, 2 * ours + 1))
                else:
                    features[tree, ours] = node["feature_idx"]
                    thresholds[tree, ours] = _at_or_below(node["num_threshold"])
                    waiting += [(node["left"], 2 * ours + 1), (node["right"], 2 * ours + 2)]
        return cls(
            tuple(names), features, thresholds, leaves, float(booster._baseline_prediction.item())
        )

    def probabilities(self, matrix: np.ndarray) -> np.ndarray:
        """`matrix` is float32, with a column for each of `names`."""
        return 1 / (1 + np.exp(-self.log_odds(matrix)))

    def log_odds(self, matrix: np.ndarray) -> np.ndarray:
        matrix = np.ascontiguousarray(matrix)
        return self.baseline + _walk(matrix, self.features, self.thresholds, self.leaves)


def _edges(values: np.ndarray, labels: np.ndarray, bins: int) -> np.ndarray:
    """Quantiles of the measured values of each class. scikit-learn's own would nearly all fall on
    `ABSENT`, since most checks have nothing to say of most cells."""
    measured, levels = np.abs(values) < ABSENT / 2, np.linspace(0, 1, bins // 2 - 2)
    parts = [values[measured & (labels == label)] for label in (False, True)]
    quantiles = [np.quantile(part, levels, method="lower") for part in parts if len(part)]
    return np.unique(np.concatenate([[-ABSENT / 2, ABSENT / 2], *quantiles]).astype(np.float32))


def _at_or_below(threshold: np.float64) -> np.float32:
    rounded = np.float32(threshold)
    return rounded if rounded <= threshold else np.nextafter(rounded, np.float32(-np.inf))


@kernel
def _walk(
    matrix: np.ndarray, features: np.ndarray, thresholds: np.ndarray, leaves: np.ndarray
) -> np.ndarray:
    """A batch of rows goes down each tree a level at a time, so that no step waits for another."""
    total, nodes = np.zeros(len(matrix)), np.empty(_BATCH, np.uint32)
    inner = features.shape[1]
    for start in range(0, len(matrix), _BATCH):
        batch = matrix[start : start + _BATCH]
        for tree in range(len(features)):
            feature, threshold, level = features[tree], thresholds[tree], 1
            nodes[:] = 0
            while level <= inner:
                for row in range(len(batch)):
                    node = nodes[row]
                    nodes[row] = 2 * node + 1 + (batch[row, feature[node]] > threshold[node])
                level *= 2
            for row in range(len(batch)):
                total[start + row] += leaves[tree, np.uint32(nodes[row] - inner)]
    return total
