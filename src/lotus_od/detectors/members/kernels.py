"""Compiled loops. Each treats a row on its own, so a score never depends on the batch."""

import numpy as np
from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy")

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


@kernel
def l1_distances(row: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with the L1 distances from `row` to the points whose `columns` are given."""
    out[:] = 0
    in_fives = len(row) - len(row) % 5
    # Five columns a pass keep the sums in registers for longer.
    for j in range(0, in_fives, 5):
        a, b, c, d, e = row[j], row[j + 1], row[j + 2], row[j + 3], row[j + 4]
        for k in range(len(out)):
            out[k] += (
                (abs(a - columns[j, k]) + abs(b - columns[j + 1, k]))
                + (abs(c - columns[j + 2, k]) + abs(d - columns[j + 3, k]))
                + abs(e - columns[j + 4, k])
            )
    for j in range(in_fives, len(row)):
        a = row[j]
        for k in range(len(out)):
            out[k] += abs(a - columns[j, k])


@kernel
def _cut_below(bits: np.ndarray, k: int) -> np.int32:
    """A bound with `k` values at or below it, or more only where they tie at the bound.

    The bit patterns of non-negative floats sort as the floats do, so bisecting on them ends
    within 31 passes, and each pass is a count that vectorises.
    """
    low, high = bits[0], bits[0]
    for index in range(len(bits)):
        low, high = min(low, bits[index]), max(high, bits[index])
    while low < high:
        middle = np.int32(low + (high - low) // 2)
        count = np.int32(0)
        for index in range(len(bits)):
            count = np.int32(count + np.int32(bits[index] <= middle))
        if count == k:
            return middle
        if count > k:
            high = middle
        else:
            low = np.int32(middle + 1)
    return high


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz"})
def _sum_of_smallest(values: np.ndarray, bits: np.ndarray, k: int) -> float:
    limit = np.int32(_cut_below(bits, k)).view(np.float32)
    total, count = np.float32(0), np.int32(0)
    for index in range(len(values)):
        total += values[index] if values[index] < limit else np.float32(0)
        count = np.int32(count + np.int32(values[index] < limit))
    return total + (k - count) * np.float64(limit)


@kernel
def mean_neighbour_distance(rows: np.ndarray, columns: np.ndarray, k: int) -> np.ndarray:
    """Mean L1 distance to the `k` nearest points, not counting one exact match."""
    out = np.empty(len(rows))
    distances = np.empty(columns.shape[1], np.float32)
    bits = distances.view(np.int32)
    for i in range(len(rows)):
        l1_distances(rows[i], columns, distances)
        matches = np.int32(0)
        for index in range(len(bits)):
            matches = np.int32(matches + np.int32(bits[index] == 0))
        # A match adds nothing to the sum, so taking one more neighbour skips it.
        taken = k + int(matches > 0)
        out[i] = 0 if matches >= taken else _sum_of_smallest(distances, bits, taken) / k
    return out


@kernel
def nearest_points(rows: np.ndarray, columns: np.ndarray, k: int) -> np.ndarray:
    """The positions of each row's `k` nearest points by L1 distance, in no set order."""
    out = np.empty((len(rows), k), np.intp)
    distances = np.empty(columns.shape[1], np.float32)
    bits = distances.view(np.int32)
    for i in range(len(rows)):
        l1_distances(rows[i], columns, distances)
        cut, found = _cut_below(bits, k), 0
        for index in range(len(bits)):
            if bits[index] < cut:
                out[i, found] = index
                found += 1
        for index in range(len(bits)):
            if found == k:
                break
            if bits[index] == cut:
                out[i, found] = index
                found += 1
    return out


@kernel
def l1_matrix(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), columns.shape[1]), np.float32)
    for i in range(len(rows)):
        l1_distances(rows[i], columns, out[i])
    return out
