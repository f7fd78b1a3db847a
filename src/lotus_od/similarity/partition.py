"""Cutting a cloud into cells of similar rows, whatever its rotation and the order of its rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

# Values closer than this, relative to their scale, differ by rounding alone.
TIE = 1e-7
POWER_ITERATIONS = 3


def partition(cloud: np.ndarray, shells: np.ndarray, n_cells: int, min_rows: int) -> np.ndarray:
    """Give each row of a centred cloud one of at most `n_cells` labels, rising with the norm.

    The cloud is cut into norm shells of the masses `shells`. Then the cell with most to gain is
    split in two, again and again. No cut leaves fewer than `min_rows` rows on a side.
    """
    cloud = cloud / (np.sqrt(np.square(cloud).sum(axis=1).mean()) or 1.0)
    order = _canonical_order(cloud)
    points = _lifted(cloud[order])
    edges = _shell_edges(len(cloud), shells, min_rows)
    cells = [_Cell.of(points, np.arange(*ends), min_rows) for ends in pairwise(edges)]
    while len(cells) < n_cells:
        cell = cells[first_largest(np.array([cell.gain for cell in cells]))]
        if cell.gain <= TIE:
            break
        cells.remove(cell)
        halves = cell.rows[: cell.cut], cell.rows[cell.cut :]
        cells += [_Cell.of(points, np.sort(rows), min_rows) for rows in halves]
    norms = np.square(cloud[order]).sum(axis=1)
    labels = np.empty(len(cloud), dtype=np.intp)
    for label, index in enumerate(
        steady_argsort(np.array([norms[cell.rows].mean() for cell in cells]))
    ):
        labels[order[cells[index].rows]] = label
    return labels


def mean_square_product(cloud: np.ndarray) -> float:
    """The mean of the squared inner product over all pairs of rows."""
    gram = cloud.T @ cloud if cloud.shape[1] <= len(cloud) else cloud @ cloud.T
    return float(np.square(gram / len(cloud)).sum())


@dataclass(frozen=True, eq=False)
class _Cell:
    """Rows in order along their main axis, where best to cut them, and the variance that gains."""

    rows: np.ndarray
    cut: int = 0
    gain: float = 0.0

    @classmethod
    def of(cls, points: np.ndarray, rows: np.ndarray, min_rows: int) -> "_Cell":
        size = len(rows)
        if size < 2 * min_rows:
            return cls(rows)
        centred = points[rows]
        centred -= centred.mean(axis=0)
        spread = np.einsum("ij,ij->i", centred, centred)
        if spread.max() <= TIE**2:
            return cls(rows)
        # Unlike an eigensolver, iteration from a row turns with the cloud even if axes are tied.
        axis = centred[first_largest(spread)]
        for _ in range(POWER_ITERATIONS):
            axis = centred @ axis @ centred
            axis /= np.sqrt(axis @ axis)
        positions = centred @ axis
        order = steady_argsort(positions)
        cuts = np.arange(min_rows, size - min_rows + 1)
        gains = positions[order].cumsum()[cuts - 1] ** 2 * size / (cuts * (size - cuts))
        best = first_largest(gains)
        return cls(rows[order], cuts[best], gains[best])


def _lifted(cloud: np.ndarray) -> np.ndarray:
    """Add the squared norm as a column, weighted as it counts in a cloud's cost to itself."""
    typical_variance = mean_square_product(cloud) or 1.0
    return np.column_stack([cloud, np.square(cloud).sum(axis=1) / np.sqrt(4 * typical_variance)])


def _shell_edges(n_rows: int, shells: np.ndarray, min_rows: int) -> list[int]:
    """Where the shells begin and end, from the tail inwards so that thin ones grow that way."""
    edges = [n_rows]
    for mass in shells.cumsum()[-2::-1]:
        edge = min(round(mass * n_rows), edges[-1] - min_rows)
        if edge >= min_rows:
            edges.append(edge)
    return [0, *reversed(edges)]


def _canonical_order(cloud: np.ndarray) -> np.ndarray:
    """Sort rows by norm, and rows of one norm by their angles to other rows."""
    ranks = _ranks(np.square(cloud).sum(axis=1))
    # Any fixed, irregular weights give a direction that depends on the cloud's shape alone.
    direction = np.cos(ranks) @ cloud / len(cloud)
    # Rows that a symmetry exchanges stay tied. Any of them serves to tell the others apart.
    for _ in range(min(cloud.shape) + 1):
        ranks = np.unique(ranks * len(cloud) + _ranks(cloud @ direction), return_inverse=True)[1]
        order = np.argsort(ranks, kind="stable")
        tied = np.flatnonzero(np.diff(ranks[order]) == 0)
        distinct = np.square(cloud[order[tied]] - cloud[order[tied + 1]]).sum(axis=1) > 10 * TIE
        if not distinct.any():
            break
        direction = cloud[order[tied[distinct][0]]]
    return order


def _ranks(values: np.ndarray) -> np.ndarray:
    """Dense ranks of values of order one, equal where they are tied."""
    order = values.argsort()
    rising = values[order]
    ranks = np.zeros(len(values), dtype=np.int64)
    ranks[order[1:]] = (rising[1:] - rising[:-1] > TIE).cumsum()
    return ranks


def steady_argsort(values: np.ndarray) -> np.ndarray:
    """Sort values of order one. Those that differ by rounding alone keep their order."""
    return (_ranks(values) * len(values) + np.arange(len(values))).argsort()


def first_largest(values: np.ndarray) -> int:
    """The first of the non-negative `values` that is the largest but for rounding."""
    return int((values >= values.max() * (1 - TIE)).argmax())
