"""Low-rank couplings between cells: their cost, where the solver starts, and their repair."""

from dataclasses import dataclass

import numpy as np

from lotus_od.similarity.cells import Cells, shell_masses
from lotus_od.similarity.partition import POWER_ITERATIONS, TIE, first_largest, steady_argsort


@dataclass(frozen=True, eq=False)
class Coupling:
    """The transport plan `q @ diag(1 / g) @ r.T` and its Gromov-Wasserstein cost."""

    q: np.ndarray
    r: np.ndarray
    g: np.ndarray
    cost: float


def couple(x: Cells, y: Cells, q: np.ndarray, r: np.ndarray) -> Coupling:
    """Price two factors that have the cells' masses as row sums, and equal column sums."""
    g = q.sum(axis=0)
    agreement = g @ (x.costs_between(q) * y.costs_between(r)) @ g
    cost = x.mean_square_cost + y.mean_square_cost - 2 * agreement
    return Coupling(q, r, g, float(np.maximum(cost, 0.0)))


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The plan that matches two sequences of masses in order."""
    ends, other_ends = first.cumsum()[:, None], second.cumsum()
    starts = np.maximum(ends - first[:, None], other_ends - second)
    return np.maximum(np.minimum(ends, other_ends) - starts, 0.0)


def shell_start(x: Cells, y: Cells, masses: np.ndarray) -> Coupling:
    """Cut both clouds into norm shells of these masses, and match shell to shell."""
    return couple(x, y, overlap(x.masses, masses), overlap(y.masses, masses))


def best_shell_masses(x: Cells, y: Cells, rank: int) -> np.ndarray:
    """The shells whose squared norms covary most between the clouds, by dynamic programming."""
    ends = [masses.cumsum() for masses in (x.masses, y.masses, shell_masses(rank))]
    edges = np.unique(np.concatenate([[0.0], *ends]).round(12))
    widths = edges - edges[:, None]
    is_shell = widths > TIE
    gains = 1 / np.where(is_shell, widths, 1.0)
    for cells in (x, y):
        shares = cells.masses * cells.norms / (cells.masses @ cells.norms or 1.0)
        inside = np.interp(edges, np.r_[0, cells.masses.cumsum()], np.r_[0, shares.cumsum()])
        gains *= inside - inside[:, None]
    gains[~is_shell] = -np.inf
    best, inner_edges = gains[0], []
    for _ in range(rank - 1):
        totals = best[:, None] + gains
        best = totals.max(axis=0)
        inner_edges.append((totals >= best * (1 - TIE)).argmax(axis=0))
    path = [len(edges) - 1]
    for inner_edge in reversed(inner_edges):
        path.append(inner_edge[path[-1]])
    return np.diff(edges[[0, *reversed(path)]])


def cluster_factor(cells: Cells, rank: int) -> np.ndarray:
    """Halve the cloud along its main axis, then each half, until there are `rank` clusters."""
    clusters = [cells.masses]
    products = cells.products / (cells.masses @ cells.norms or 1.0)
    while len(clusters) < rank:
        cluster = clusters.pop(0)
        shares = cluster / cluster.sum()
        to_mean = products @ shares
        centred = products - to_mean - to_mean[:, None] + to_mean @ shares
        positions = centred[first_largest(np.abs(centred.diagonal()) * shares)]
        for _ in range(POWER_ITERATIONS):
            positions = centred @ (shares * positions)
            positions /= np.abs(positions).max() + TIE
        order = steady_argsort(positions)
        halves = np.empty((2, len(cluster)))
        halves[:, order] = overlap(cluster[order], np.full(2, cluster.sum() / 2)).T
        clusters += list(halves)
    return np.column_stack(clusters)


def repaired(x: Cells, y: Cells, q: np.ndarray, r: np.ndarray) -> Coupling:
    """Give the solver's factors exact marginals.

    With heavy tails a slightly wrong mass is a very wrong cost. The surplus of a component moves
    to its neighbour in norm, where it does least harm.
    """
    q, r = _with_row_sums(q, x.masses), _with_row_sums(r, y.masses)
    norms = x.norms @ q / q.sum(axis=0)
    order = steady_argsort(norms / (norms.max() or 1.0))
    q, r = q[:, order], r[:, order]
    g = (q.sum(axis=0) + r.sum(axis=0)) / 2
    return couple(x, y, _with_column_sums(q, g), _with_column_sums(r, g))


def _with_row_sums(factor: np.ndarray, masses: np.ndarray) -> np.ndarray:
    return factor * (masses / np.where(masses > 0, factor.sum(axis=1), 1.0))[:, None]


def _with_column_sums(factor: np.ndarray, g: np.ndarray) -> np.ndarray:
    sums = factor.sum(axis=0)
    return factor / sums @ overlap(sums, g)
