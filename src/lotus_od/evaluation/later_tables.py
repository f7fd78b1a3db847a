"""How a team's later table may differ from the one that it labelled."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lotus_od.corpus.labelled import LabelledTable

Change = Callable[[LabelledTable, np.random.Generator], LabelledTable]
_NEW_SHARE, _TURNED_NORMAL = 0.03, 0.3


def split(table: LabelledTable, seed: int) -> tuple[LabelledTable, LabelledTable]:
    """Deal the distinct rows, outliers first, into two halves. Copies of a row stay together."""
    _, copy_of = np.unique(table.X, axis=0, return_inverse=True)
    has_outlier = np.bincount(copy_of, weights=table.y) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(has_outlier)), ~has_outlier))
    first = (order.argsort() % 2 == 0)[copy_of]
    return (
        replace(table, X=table.X[first], y=table.y[first]),
        replace(table, X=table.X[~first], y=table.y[~first]),
    )


def disguised(table: LabelledTable, rng: np.random.Generator) -> LabelledTable:
    """A bare array, with the columns in another order and each in another unit."""
    width = table.X.shape[1]
    X = table.X[:, rng.permutation(width)] * 10 ** rng.uniform(-2, 2, width)
    return replace(table, X=X + rng.normal(0, 10, width), described=())


def reshaped(table: LabelledTable, rng: np.random.Generator) -> LabelledTable:
    """Disguised, after a tenth of the columns is lost, and as many or at least one is added."""
    rows, width = table.X.shape
    kept = table.X[:, rng.permutation(width)[width // 10 :]]
    added = rng.lognormal(size=(rows, max(width // 10, 1)))
    return disguised(replace(table, X=np.hstack([kept, added])), rng)


def with_other_outliers(table: LabelledTable, rng: np.random.Generator) -> LabelledTable:
    """The known kind is gone. A few normal rows get extreme values in a third of their cells."""
    X = table.X[table.y == 0]
    y = np.arange(len(X)) < max(1, round(_NEW_SHARE * len(X)))
    cells = rng.random((y.sum(), X.shape[1])).argsort(axis=1) < max(1, X.shape[1] // 3)
    X[y] = np.where(
        cells, X.mean(axis=0) + 3 * X.std(axis=0) * rng.choice([-1, 1], cells.shape), X[y]
    )
    return replace(table, X=X, y=y.astype(int))


def turned_normal(table: LabelledTable, rng: np.random.Generator) -> LabelledTable:
    """With other outliers, and with many normal rows of the kind that used to be the outliers."""
    later, old = with_other_outliers(table, rng), table.X[table.y == 1]
    rows = (later.y == 0) & (rng.random(len(later.y)) < _TURNED_NORMAL)
    later.X[rows] = old[rng.integers(len(old), size=rows.sum())]
    return later


SAME = "the same"
CHANGES: dict[str, Change] = {
    SAME: lambda table, _: table,
    "disguised": disguised,
    "disguised, columns added and lost": reshaped,
    "other outliers": with_other_outliers,
    "old outliers now normal": turned_normal,
}
