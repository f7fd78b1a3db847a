"""Exact nearest neighbours by L1 distance. The points come transposed, as `columns`."""

import numpy as np

from lotus_od.compute.jit import kernel

_FIXED_ONE = 2**30


@kernel
def _distances_of_pair(rows: np.ndarray, at: int, columns: np.ndarray, out: np.ndarray) -> int:
    """Fill `out` with the distances of the rows `at` and `at + 1`; return how many there were.

    Reading the points is the bottleneck, so each read serves two rows, four columns at a time.
    """
    first, second = rows[at], rows[min(at + 1, len(rows) - 1)]
    to_first, to_second = out[0], out[1]
    out[:] = 0
    in_fours = len(first) - len(first) % 4
    for j in range(0, in_fours, 4):
        a, b, c, d = first[j], first[j + 1], first[j + 2], first[j + 3]
        e, f, g, h = second[j], second[j + 1], second[j + 2], second[j + 3]
        for k in range(len(to_first)):
            w, x, y, z = columns[j, k], columns[j + 1, k], columns[j + 2, k], columns[j + 3, k]
            to_first[k] += (abs(a - w) + abs(b - x)) + (abs(c - y) + abs(d - z))
            to_second[k] += (abs(e - w) + abs(f - x)) + (abs(g - y) + abs(h - z))
    for j in range(in_fours, len(first)):
        a, e = first[j], second[j]
        for k in range(len(to_first)):
            w = columns[j, k]
            to_first[k] += abs(a - w)
            to_second[k] += abs(e - w)
    return min(2, len(rows) - at)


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


@kernel
def _sum_of_smallest(values: np.ndarray, bits: np.ndarray, k: int) -> float:
    """Summed in fixed point: integers vectorise, and give one result in any order of adding."""
    limit = np.int32(_cut_below(bits, k)).view(np.float32)
    scale = np.float32(_FIXED_ONE / max(float(limit), 1e-25))
    # Every value counts as the limit at most, and the surplus ones are taken off again.
    total = np.int64(k - len(values)) * np.int32(limit * scale)
    for index in range(len(values)):
        total += np.int32(min(values[index], limit) * scale)
    return total / np.float64(scale)


@kernel
def l1_matrix(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows) + 1, columns.shape[1]), np.float32)
    for at in range(0, len(rows), 2):
        _distances_of_pair(rows, at, columns, out[at : at + 2])
    return out[:-1]


@kernel
def mean_neighbour_distance(rows: np.ndarray, columns: np.ndarray, k: int) -> np.ndarray:
    """The mean distance to the `k` nearest points, not counting one exact match."""
    out, pair = np.zeros(len(rows)), np.empty((2, columns.shape[1]), np.float32)
    pair_bits = pair.view(np.int32)
    for at in range(0, len(rows), 2):
        for which in range(_distances_of_pair(rows, at, columns, pair)):
            bits, matches = pair_bits[which], np.int32(0)
            for index in range(len(bits)):
                matches = np.int32(matches + np.int32(bits[index] == 0))
            # A match adds nothing to the sum, so taking one more neighbour skips it.
            taken = k + int(matches > 0)
            if matches < taken:
                out[at + which] = _sum_of_smallest(pair[which], bits, taken) / k
    return out


@kernel
def nearest_points(rows: np.ndarray, columns: np.ndarray, k: int) -> np.ndarray:
    """The positions of each row's `k` nearest points, in no set order."""
    out = np.empty((len(rows), k), np.intp)
    for at, bits in enumerate(l1_matrix(rows, columns).view(np.int32)):
        cut, found = _cut_below(bits, k), 0
        for index in range(len(bits)):
            if bits[index] < cut:
                out[at, found] = index
                found += 1
        for index in range(len(bits)):
            if found == k:
                break
            if bits[index] == cut:
                out[at, found] = index
                found += 1
    return out
