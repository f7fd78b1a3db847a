"""What sets apart a row that no check explains, in the user's own columns.

A column is a reason to the extent that the model's score falls when the row's cell is replaced
by what similar rows have. Rows are similar in the other columns, above all in those that go
with this one, so a value can be odd for its row though common in its column.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.members.kernels import project
from lotus_od.detectors.members.l1 import nearest_points
from lotus_od.detectors.members.scaling import apply_scaling
from lotus_od.model.sample import FitSample
from lotus_od.tables import Encoded, Table
from lotus_od.tables.frames import get_column

_TRIM = 0.05
_SIMILAR_ROWS = 30
_SUSPECTS = 4
_MAX_REASONS = 3
# A further reason must lower the score by this share of what the first does.
_MIN_SHARE = 0.3
_RIDGE = 0.05
_GUIDES = 16
_BATCH_CELLS = 1_000_000


class Explainer:
    def __init__(self, sample: FitSample) -> None:
        self._encoder = sample.encoder
        self._reference = reference = sample.reference()
        trim = max(_TRIM, 1 / len(reference.rows))
        self._scaling = reference.scaling("standard", trim)
        ordinary = reference.positions[reference.ordinary(trim)[: reference.detector_rows]]
        self._ordinary = sample.matrix[ordinary]
        self._scaled = self._scale(self._ordinary)
        self._mean = self._scaled.mean(axis=0)
        centred = (self._scaled - self._mean).astype(np.float64)
        self._unit_columns = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
        # The precision matrix, in a form that stays small for a table wider than it is long.
        _, singular, axes = np.linalg.svd(centred / np.sqrt(len(centred)), full_matrices=False)
        shrunk = axes * (singular**2 / (singular**2 + _RIDGE))[:, None]
        self._axes, self._shrunk = (np.ascontiguousarray(m, np.float32) for m in (axes.T, shrunk))
        self._leftover = np.sqrt(_RIDGE * (1 - (axes * shrunk).sum(axis=0)).clip(1e-9))

    def explain(
        self, table: Table, score: Callable[[np.ndarray], np.ndarray]
    ) -> list[dict[str, str]]:
        """For each row, the columns that set it apart, foremost first, with a phrase for each."""
        size = max(1, _BATCH_CELLS // self._ordinary.shape[1])
        batches = (table[start : start + size] for start in range(0, len(table), size))
        return [reason for batch in batches for reason in self._explain(batch, score)]

    def _explain(
        self, table: Table, score: Callable[[np.ndarray], np.ndarray]
    ) -> list[dict[str, str]]:
        encoded = self._encoder.transform(table)
        matrix, scaled = encoded.matrix, self._scale(encoded.matrix)
        columns = list(self._encoder.features.items())
        faulty = self._faulty_cells(encoded)
        suspicion = np.where(faulty, np.inf, self._suspicion(scaled))
        suspects = np.argsort(-suspicion, axis=1, kind="stable")[:, :_SUSPECTS]

        similar, mended = {}, np.repeat(matrix[:, None], suspects.shape[1], axis=1)
        atypical = np.take_along_axis(faulty, suspects, axis=1)
        for column in np.unique(suspects):
            (rows, slots), features = np.nonzero(suspects == column), columns[column][1]
            near = self._ordinary[:, features][self._similar(scaled[rows], features)]
            last = near.shape[1] - 1
            low, middle, high = np.sort(near, axis=1).swapaxes(0, 1)[
                [last // 10, last // 2, last - last // 10]
            ]
            cells = matrix[rows, features]
            atypical[rows, slots] |= ((cells < low) | (cells > high)).any(axis=1)
            mended[rows, slots, features] = middle
            similar[column] = rows, slots, near
        after = score(mended.reshape(-1, matrix.shape[1])).reshape(suspects.shape)
        drops = score(matrix)[:, None] / 2 - after / 2
        drops[np.take_along_axis(faulty, suspects, axis=1)] = np.finfo(float).max
        drops[~atypical] = -np.inf  # A value within its typical range is no reason.
        order = np.argsort(-drops, axis=1, kind="stable")
        places = np.argsort(order, axis=1)
        strong = (drops > 0) & (drops >= _MIN_SHARE * drops.max(axis=1, keepdims=True))
        told = atypical & ((places == 0) | (strong & (places < _MAX_REASONS)))

        phrases = np.full(suspects.shape, "", dtype=object)
        positions = self._encoder.positions(table)
        for column, (rows, slots, near) in similar.items():
            name, kept = columns[column][0], told[rows, slots]
            cells = get_column(table, positions[name]).gather(rows[kept])
            said = self._encoder.describe_many(name, cells, near[kept])
            phrases[rows[kept], slots[kept]] = [
                each.replace("(typical ", "(similar rows have ") for each in said
            ]
        in_order = (np.take_along_axis(each, order, axis=1) for each in (suspects, phrases))
        return [
            {columns[column][0]: phrase for column, phrase in zip(*row, strict=True) if phrase}
            for row in zip(*in_order, strict=True)
        ]

    def _scale(self, matrix: np.ndarray) -> np.ndarray:
        return apply_scaling(self._scaling, self._reference.units.apply(matrix))

    def _faulty_cells(self, encoded: Encoded) -> np.ndarray:
        place = {name: at for at, name in enumerate(self._encoder.features)}
        faulty = np.zeros((len(encoded.matrix), len(place)), bool)
        faulty[encoded.faults.rows, [place[name] for name in encoded.faults.columns]] = True
        return faulty

    def _suspicion(self, scaled: np.ndarray) -> np.ndarray:
        """For each column, how far the cell is from its mean or from what the others predict."""
        offsets = scaled - self._mean
        unexplained = offsets - project(project(offsets, self._axes), self._shrunk)
        by_feature = np.maximum(np.abs(offsets), np.abs(unexplained) / self._leftover)
        starts = [features.start for features in self._encoder.features.values()]
        return np.maximum.reduceat(by_feature, starts, axis=1)

    def _similar(self, scaled: np.ndarray, features: slice) -> np.ndarray:
        """Positions of the ordinary rows nearest in the columns that go with `features`."""
        ties = ((self._unit_columns[:, features].T @ self._unit_columns) ** 2).max(axis=0)
        ties[features] = 0
        guides = np.argsort(-ties, kind="stable")[:_GUIDES]
        weights = ties[guides].astype(np.float32)
        points = np.ascontiguousarray((self._scaled[:, guides] * weights).T)
        k = min(_SIMILAR_ROWS, max(len(self._scaled) // 3, min(5, len(self._scaled))))
        search = partial(nearest_points, columns=points, k=k)
        return by_blocks(search, np.ascontiguousarray(scaled[:, guides] * weights))
