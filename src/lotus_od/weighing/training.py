"""Fitting the weigher to tables with planted errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lotus_od.checks.support.deviations import Tails
from lotus_od.errors import LotusError
from lotus_od.weighing.suspects import absent_values, as_matrix
from lotus_od.weighing.trees import Trees
from lotus_od.weighing.weigher import Weigher, row_features

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Features, whether each line is wrong, and its weight."""

_SMALL_TREES = {"max_iter": 80, "max_depth": 3, "learning_rate": 0.1, "max_bins": 255}
_CELL_TREES = {"max_iter": 350, "max_depth": 6, "learning_rate": 0.1, "max_bins": 63}
_QUICK_TREES = _CELL_TREES | {"max_iter": 40, "learning_rate": 0.3}
_STEADY = {"min_samples_leaf": 20, "l2_regularization": 5.0, "max_leaf_nodes": 40}
_OWN_ERROR, _FEW_OWN_ERRORS = 0.15, 0.01
# More of these must never clear a cell or a row, however the planted errors happened to fall.
_RISING = {"strength", "weakest", "lead", "gap", "over_1_percent", "over_5_percent", "stretch"}
_RISING |= {"widths_outside", "outside", "outside_share", "over_local", "edges", "regularity"}
_RISING |= {"rarer_than_chance", "mirrored", "named_so", "others_agree", "rarest", "crowding"}
_RISING |= {"misfit_share", "lone_slips", "next_level", "likeliest_cell", "all_cells"}
# And more of these must never condemn one.
_FALLING = {"near_copies", "copies", "alike", "half_as_long", "repeat_chance", "repeats"}
_FALLING |= {"exceptions", "lone_pairs", "edited_share", "rivals", "over_lone_slips"}
_FALLING |= {"left_share", "widths_mended", "time_gap", "value_share_elsewhere", "jumps"}
_FALLING |= {"singles", "together"}


@dataclass(frozen=True, eq=False)
class Lesson:
    """The suspect cells of one table with planted errors, and which cells and rows are wrong.

    Most rows are healthy, and a sample of them teaches as much: `stands_for` is the number of rows
    that each stands for, and 0 for those left out. `stretches` has the features of each suspect
    stretch, and whether it was planted.
    """

    table: str
    is_real: bool
    names: tuple[str, ...]
    matrix: np.ndarray
    rows: np.ndarray
    cell_is_wrong: np.ndarray
    row_is_wrong: np.ndarray
    stands_for: np.ndarray
    stretches: list[tuple[dict[str, float], bool]]
    oddness: np.ndarray
    tails: Tails
    shape: dict[str, float]

    @property
    def weights(self) -> np.ndarray:
        """A table with many errors must not drown the others. Only in a generated table is it
        certain which cells are healthy."""
        return (
            self.stands_for * (self.row_is_wrong.sum() + 10.0) ** -0.85 * (1 if self.is_real else 2)
        )

    def aligned(self, names: Sequence[str]) -> np.ndarray:
        lines = dict(zip(self.names, self.matrix.T, strict=True))
        absent = np.broadcast_to(absent_values(names)[:, None], (len(names), len(self.matrix)))
        pairs = zip(names, absent, strict=True)
        return np.column_stack([lines.get(name, line) for name, line in pairs])


def fit_weigher(lessons: Sequence[Lesson]) -> Weigher:
    if not any(lesson.cell_is_wrong.any() for lesson in lessons):
        raise LotusError("No error could be planted in these tables, so there is nothing to learn.")
    lessons = _without_own_errors(lessons)
    cells = _fit_cells(lessons, _CELL_TREES)
    tables = tuple(dict.fromkeys(lesson.table for lesson in lessons))
    return Weigher(cells, _fit_stretches(lessons), _fit_rows(lessons, cells), tables)


def _without_own_errors(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Real tables have errors of their own, which must not be learnt as healthy.

    So the unspoilt rows that trees from other tables score as wrong are left out, but only a few:
    many such rows are more likely something that the trees have yet to learn.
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
                likeliest = np.zeros(len(lesson.oddness))
                np.maximum.at(
                    likeliest, lesson.rows, trees.probabilities(lesson.aligned(trees.names))
                )
                rows = np.flatnonzero((likeliest > _OWN_ERROR) & ~lesson.row_is_wrong)
                rows = rows[np.argsort(-likeliest[rows], kind="stable")]
                stands_for = lesson.stands_for.copy()
                stands_for[
                    rows[stands_for[rows].cumsum() <= 2 + _FEW_OWN_ERRORS * len(likeliest)]
                ] = 0
                kept[at] = replace(lesson, stands_for=stands_for)
    return kept


def _fit_cells(lessons: Sequence[Lesson], settings: dict[str, float]) -> Trees:
    names = sorted({name for lesson in lessons for name in lesson.names})
    parts = [(each.aligned(names), each.cell_is_wrong, each.weights[each.rows]) for each in lessons]
    return _fit(names, parts, settings | {"max_features": 0.2})


def _fit_stretches(lessons: Sequence[Lesson]) -> Trees | None:
    """Each stretch counts once, however long it is, and less in a table that has many."""
    found = [
        (*each, len(lesson.stretches) ** -0.5) for lesson in lessons for each in lesson.stretches
    ]
    if len({is_wrong for _, is_wrong, _ in found}) < 2:
        return None
    names = sorted({name for features, _, _ in found for name in features})
    parts = [
        (as_matrix(features, names, 1), np.array([wrong]), np.array([weight]))
        for features, wrong, weight in found
    ]
    return _fit(names, parts, _SMALL_TREES)


def _fit_rows(lessons: Sequence[Lesson], cells: Trees) -> Trees:
    parts = []
    for each in lessons:
        matrix = each.aligned(cells.names)
        of_cells = cells.probabilities(matrix), dict(zip(cells.names, matrix.T, strict=True))
        rows, features = row_features(each.rows, *of_cells, each.oddness, each.tails, each.shape)
        names = list(features)
        parts.append(
            (as_matrix(features, names, len(rows)), each.row_is_wrong[rows], each.weights[rows])
        )
    return _fit(names, parts, _SMALL_TREES)


def _fit(names: list[str], parts: list[Examples], settings: dict[str, float]) -> Trees:
    kept = ([each[part[2] > 0] for each in part] for part in parts)
    matrix, labels, weights = map(np.concatenate, zip(*kept, strict=True))
    features = ["" if "witnesses" in name else name.split(".")[-1] for name in names]
    rising = [(feature in _RISING) - (feature in _FALLING) for feature in features]
    return Trees.fit(names, matrix, labels, weights, monotonic_cst=rising, **settings, **_STEADY)
