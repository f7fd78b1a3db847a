"""What a table's incidents were like: extremely randomised trees, as plain arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lotus_od.compute.jit import kernel
from lotus_od.storage.codec import require

_SETTINGS = {"max_leaf_nodes": 64, "min_samples_leaf": 2, "max_features": 0.5, "random_state": 0}
_TREES, _FOLDS = 96, 3
# Added to a likeness before its logarithm is taken, as a share of the incidents' own share.
_FLOOR = 0.3
_BEYOND_CHANCE = 1.64  # Standard errors, for a one-sided test at 5%.

Nodes = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Forest:
    """A row's *likeness* is the mean share of incidents in the leaves that it reaches.

    A node sends values above its threshold to `right` and the rest to `left`. A leaf has no
    children, and holds its share in place of a threshold. `among_normal` and `among_incidents` are
    the mean likeness of rows that were left out of the fit, and `slope` and `intercept` turn their
    `evidence` into log-odds.
    """

    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    left: np.ndarray
    right: np.ndarray
    share: float
    among_normal: float
    among_incidents: float
    slope: float
    intercept: float

    def __post_init__(self) -> None:
        # The compiled loop checks no bounds, and would not leave a cycle.
        nodes = np.arange(len(self.thresholds))
        require(self.features.shape == self.left.shape == self.right.shape == nodes.shape, "nodes")
        inner = self.left > 0
        children = np.array([self.left[inner], self.right[inner]])
        require(((nodes[inner] < children) & (children < len(nodes))).all(), "trees")
        require(0 <= self.roots.min() <= self.roots.max() < len(nodes), "roots")

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray) -> Self:
        from sklearn.linear_model import LogisticRegression

        unseen, folds = np.zeros(len(y)), np.argsort(y, kind="stable").argsort() % _FOLDS
        for left_out in (folds == fold for fold in range(_FOLDS)):
            if y[~left_out].any() and left_out.any():
                nodes = _nodes(extra_trees(_TREES // _FOLDS).fit(X[~left_out], y[~left_out]))
                unseen[left_out] = _walk(np.ascontiguousarray(X[left_out], np.float32), *nodes)
        share = float(y.mean())
        line = LogisticRegression().fit(_evidence(unseen, share)[:, None], y)
        normal, incidents = (float(unseen[y == label].mean()) for label in (0, 1))
        chance = unseen.std() / np.sqrt(len(y) * share * (1 - share))
        slope = line.coef_.item() if incidents - normal > _BEYOND_CHANCE * chance else 0.0
        intercept = line.intercept_.item()
        return cls(
            *_nodes(extra_trees(_TREES).fit(X, y)), share, normal, incidents, slope, intercept
        )

    @property
    def is_telling(self) -> bool:
        """Whether it told the incidents that were left out of its fit from the other rows."""
        return self.slope > 0

    def likeness(self, X: np.ndarray) -> np.ndarray:
        nodes = self.roots, self.features, self.thresholds, self.left, self.right
        return _walk(np.ascontiguousarray(X, np.float32), *nodes)

    def evidence(self, likeness: np.ndarray) -> np.ndarray:
        """0 for a row that is like no incident."""
        return _evidence(likeness, self.share)

    def probability(self, likeness: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-self.slope * self.evidence(likeness) - self.intercept))

    def share_of_incidents(self, likeness: np.ndarray) -> float:
        """An estimate for the table that these rows come from (Forman's adjusted count, 2005)."""
        apart = self.among_incidents - self.among_normal
        return float((likeness.mean() - self.among_normal) / apart)


def extra_trees(count: int) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier

    return ExtraTreesClassifier(count, **_SETTINGS)


def _evidence(likeness: np.ndarray, share: float) -> np.ndarray:
    return np.log1p(likeness / (_FLOOR * share))


def _nodes(forest: Any) -> Nodes:
    trees = [each.tree_ for each in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    parts = [
        (
            tree.feature.clip(0).astype(np.uint16),
            np.where(tree.feature < 0, tree.value[:, 0, -1], tree.threshold).astype(np.float32),
            *(
                np.where(c < 0, 0, c + root).astype(np.uint16)
                for c in (tree.children_left, tree.children_right)
            ),
        )
        for root, tree in zip(roots, trees, strict=True)
    ]
    features, thresholds, left, right = map(np.concatenate, zip(*parts, strict=True))
    return roots, features, thresholds, left, right


@kernel
def _walk(
    X: np.ndarray,
    roots: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
) -> np.ndarray:
    total = np.zeros(len(X))
    for root in roots:
        for row in range(len(X)):
            node = root
            while left[node]:
                node = right[node] if X[row, features[node]] > thresholds[node] else left[node]
            total[row] += thresholds[node]
    return total / len(roots)
