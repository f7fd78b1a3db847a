"""A labelled table, and the sample of it that every method is scored on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.tables.columns.features import Feature
from lotus_od.tables.names import array_names

MIN_OUTLIERS = 30


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """Finite float64 rows `X` with labels `y`, where 1 marks an outlier.

    Tables with one `source_group` share rows or a study: they are held out together.
    """

    name: str
    source_group: str
    X: np.ndarray
    y: np.ndarray
    described: tuple[Feature, ...] = ()
    """What each feature says of the user's columns, where the table came with names."""

    def __post_init__(self) -> None:
        if self.X.ndim != 2 or self.y.shape != (len(self.X),):
            raise LotusError(f"Table {self.name!r} needs a 2-D X and one label for each row.")
        labels = np.unique(self.y).tolist()
        if len(labels) < 2:
            raise LotusError(
                f"The labels of table {self.name!r} are all of one class; "
                "it needs both outliers (1) and normal rows (0)."
            )
        if labels != [0, 1]:
            raise LotusError(f"The labels of table {self.name!r} must be 0 or 1, not {labels[:5]}.")

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.described or tuple(map(Feature, array_names(self.X.shape[1])))

    @property
    def columns(self) -> tuple[str, ...]:
        """The column behind each feature."""
        return tuple(each.column for each in self.features)

    def sample(self, max_rows: int, seed: int) -> "LabelledTable":
        """Shuffle and keep at most `max_rows` rows in the table's class proportion.

        At least 30 outliers are kept where the table has them, so that the metrics are steady.
        """
        rng = np.random.default_rng(seed)
        outliers, normal = np.flatnonzero(self.y == 1), np.flatnonzero(self.y == 0)
        size = min(max_rows, len(self.y))
        floor = min(MIN_OUTLIERS, len(outliers), size // 2)
        n_outliers = min(max(round(size * len(outliers) / len(self.y)), floor), size - 1)
        rows = np.concatenate(
            [rng.permutation(outliers)[:n_outliers], rng.permutation(normal)[: size - n_outliers]]
        )
        rng.shuffle(rows)
        return replace(self, X=self.X[rows], y=self.y[rows])


def require_distinct_names(tables: Iterable[LabelledTable]) -> None:
    for name, count in Counter(table.name for table in tables).items():
        if count > 1:
            raise LotusError(f"Two tables are named {name!r}; rename one.")
