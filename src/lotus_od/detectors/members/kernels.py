"""Compiled loops. Each treats a row on its own, so a score never depends on the batch."""

import numpy as np

from lotus_od.compute.jit import kernel

# Far beyond any real spread, and small enough that float32 sums of squares stay finite.
FARTHEST = 1e12


@kernel
def rescale(X: np.ndarray, centre: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """`(X - centre) / unit` as float32. Halving first keeps values near 1e308 finite."""
    out = np.empty(X.shape, np.float32)
    half_centre, half_unit = centre / 2, unit / 2
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            value = (X[i, j] / 2 - half_centre[j]) / half_unit[j]
            out[i, j] = min(max(value, -FARTHEST), FARTHEST)
    return out


@kernel
def scale_and_tame(rows: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Scale the columns; beyond about four spreads, values grow only as a square root."""
    out = np.empty(rows.shape, np.float32)
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            out[i, j] = (rows[i, j] - centre[j]) / spread[j]
    flat = out.reshape(-1)
    for cell in range(len(flat)):
        z = min(max(flat[cell], np.float32(-FARTHEST)), np.float32(FARTHEST))
        flat[cell] = z / np.sqrt(np.sqrt(np.float32(1) + z * z * np.float32(1 / 16)))
    return out


@kernel
def project(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`. BLAS would round a row differently in batches of different sizes."""
    columns = np.ascontiguousarray(rows.T)
    out = np.zeros((matrix.shape[1], len(rows)), np.float32)
    for k in range(matrix.shape[1]):
        total = out[k]
        for j in range(matrix.shape[0]):
            column, weight = columns[j], matrix[j, k]
            for i in range(len(total)):
                total[i] += column[i] * weight
    return np.ascontiguousarray(out.T)


@kernel
def squared_distances(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Squared Euclidean distances, with one row of the result for each point."""
    columns = np.ascontiguousarray(rows.T)
    out = np.zeros((len(points), len(rows)), np.float32)
    for k in range(len(points)):
        total = out[k]
        for j in range(len(columns)):
            column, value = columns[j], points[k, j]
            for i in range(len(total)):
                total[i] += (column[i] - value) * (column[i] - value)
    return out


@kernel
def count_below(rows: np.ndarray, ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many of a column's `ordered` values lie below each cell, and how many at or below."""
    n_rows, size = len(rows), ordered.shape[1]
    below = np.zeros((rows.shape[1], n_rows), np.int32)
    at_or_below = np.zeros((rows.shape[1], n_rows), np.int32)
    for j in range(rows.shape[1]):
        values, cells = ordered[j], rows[:, j].copy()
        # Bisect for all rows at once: no branch to mispredict, and the loads overlap.
        position, left = below[j], size
        while left > 1:
            half = left // 2
            for i in range(n_rows):
                position[i] += half * (values[np.uint32(position[i] + half - 1)] < cells[i])
            left -= half
        run_end = np.searchsorted(values, values, side="right")
        for i in range(n_rows):
            at = position[i] + (values[position[i]] < cells[i])
            position[i] = at
            at_or_below[j, i] = run_end[at] if at < size and values[at] == cells[i] else at
    return np.ascontiguousarray(below.T), np.ascontiguousarray(at_or_below.T)
