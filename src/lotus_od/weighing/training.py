"""Fitting the weigher to tables with planted errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lotus_od.checks.support.deviations import Tails
from lotus_od.errors import LotusError
from lotus_od.weighing.suspects import absent_values, as_matrix
from lotus_od.weighing.trees import Trees
from lotus_od.weighing.weigher import Weigher, row_features

_CELL_TREES = {
    "max_iter": 250,
    "max_depth": 6,
    "learning_rate": 0.12,
    "max_features": 0.2,
    "max_bins": 63,
}
_QUICK_TREES = _CELL_TREES | {"max_iter": 50, "learning_rate": 0.3}
_OWN_ERROR, _FEW_OWN_ERRORS = 0.3, 0.006
_ROW_TREES = {"max_iter": 80, "max_depth": 3, "learning_rate": 0.1}
_STEADY = {"min_samples_leaf": 30, "l2_regularization": 8.0, "max_leaf_nodes": 40}
# More of these must never clear a cell or a row, however the planted errors happened to fall.
_RISING = {"strength", "weakest", "lead", "gap", "over_1_percent", "over_5_percent", "stretch"}
_RISING |= {"widths_outside", "outside", "outside_share", "over_local", "edges", "misfit_share"}
_RISING |= {"rarer_than_chance", "mirrored", "named_so", "others_agree", "rarest", "crowding"}
_RISING |= {"likeliest_cell", "all_cells"}
# And more of these must never condemn one.
_FALLING = {
    "near_copies",
    "copies",
    "alike",
    "half_as_long",
    "repeat_chance",
    "repeats",
    "time_gap",
}
_FALLING |= {"exceptions", "lone_pairs", "edited_share", "rivals", "over_lone_slips"}
_FALLING |= {"left_share", "widths_mended"}


@dataclass(frozen=True, eq=False)
class Lesson:
    """The suspect cells of one table with planted errors, and which cells and rows are wrong.

    Most rows are healthy, and a sample of them teaches as much: `stands_for` is the number of rows
    that each stands for, and 0 for those left out.
    """

    table: str
    is_real: bool
    names: tuple[str, ...]
    matrix: np.ndarray
    rows: np.ndarray
    cell_is_wrong: np.ndarray
    row_is_wrong: np.ndarray
    stands_for: np.ndarray
    oddness: np.ndarray
    tails: Tails
    shape: dict[str, float]

    @property
    def weights(self) -> np.ndarray:
        """A table with many errors must not drown the others."""
        return self.stands_for * (self.row_is_wrong.sum() + 10.0) ** -0.7

    def aligned(self, names: Sequence[str]) -> np.ndarray:
        lines = dict(zip(self.names, self.matrix.T, strict=True))
        absent = np.broadcast_to(absent_values(names)[:, None], (len(names), len(self.matrix)))
        return np.column_stack(
            [lines.get(name, line) for name, line in zip(names, absent, strict=True)]
        )


def fit_weigher(lessons: Sequence[Lesson]) -> Weigher:
    if not any(lesson.cell_is_wrong.any() for lesson in lessons):
        raise LotusError("No error could be planted in these tables, so there is nothing to learn.")
    lessons = _without_own_errors(lessons)
    cells = _fit_cells(lessons, _CELL_TREES)
    tables = tuple(dict.fromkeys(lesson.table for lesson in lessons))
    return Weigher(cells, _fit_rows(lessons, cells), tables)


def _without_own_errors(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Real tables have errors of their own, which must not be learnt as healthy.

    Where trees that have not seen a table find a few of its unspoilt rows probably wrong, those
    rows are left out. Many such rows are more likely something that the trees have yet to learn.
    """
    real = sorted({lesson.table for lesson in lessons if lesson.is_real})
    kept = list(lessons)
    for half in filter(None, (real[::2], real[1::2])):
        others = [lesson for lesson in lessons if lesson.table not in half]
        if not any(lesson.cell_is_wrong.any() for lesson in others):
            continue
        trees = _fit_cells(others, _QUICK_TREES)
        for at, lesson in enumerate(lessons):
            if lesson.table in half:
                likely = trees.probabilities(lesson.aligned(trees.names)) > _OWN_ERROR
                rows = np.setdiff1d(lesson.rows[likely], np.flatnonzero(lesson.row_is_wrong))
                if lesson.stands_for[rows].sum() <= 2 + _FEW_OWN_ERRORS * len(lesson.oddness):
                    stands_for = lesson.stands_for.copy()
                    stands_for[rows] = 0
                    kept[at] = replace(lesson, stands_for=stands_for)
    return kept


def _fit_cells(lessons: Sequence[Lesson], settings: dict[str, float]) -> Trees:
    names = sorted({name for lesson in lessons for name in lesson.names})
    parts = [(each.aligned(names), each.cell_is_wrong, each.weights[each.rows]) for each in lessons]
    return _fit(names, parts, settings)


def _fit_rows(lessons: Sequence[Lesson], cells: Trees) -> Trees:
    parts = []
    for lesson in lessons:
        matrix = lesson.aligned(cells.names)
        of_cells = dict(zip(cells.names, matrix.T, strict=True)) | {
            "probability": cells.probabilities(matrix)
        }
        rows, features = row_features(
            lesson.rows, of_cells, lesson.oddness, lesson.tails, lesson.shape
        )
        names = list(features)
        parts.append(
            (as_matrix(features, names, len(rows)), lesson.row_is_wrong[rows], lesson.weights[rows])
        )
    return _fit(names, parts, _ROW_TREES)


def _fit(
    names: list[str],
    parts: list[tuple[np.ndarray, np.ndarray, np.ndarray]],
    settings: dict[str, float],
) -> Trees:
    matrix, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    kept = weights > 0
    matrix, labels, weights = (
        (matrix, labels, weights) if kept.all() else (matrix[kept], labels[kept], weights[kept])
    )
    features = [name.split(".")[-1] if "witnesses" not in name else "" for name in names]
    rising = [(feature in _RISING) - (feature in _FALLING) for feature in features]
    return Trees.fit(names, matrix, labels, weights, monotonic_cst=rising, **settings, **_STEADY)
