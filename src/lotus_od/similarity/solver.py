"""Low-rank Gromov-Wasserstein transport (Scetbon, Peyré and Cuturi, 2022) between clouds."""

from collections.abc import Sequence

import numpy as np

from lotus_od.similarity.cells import Cells, require_rank, shell_masses, summarise
from lotus_od.similarity.couplings import (
    Coupling,
    best_shell_masses,
    cluster_factor,
    couple,
    repaired,
    shell_start,
)
from lotus_od.similarity.partition import TIE

# Mirror descent multiplies masses, so it can move only those that the start leaves above zero.
BLUR = 0.7
# Clouds that are at hand are cut finer than a stored sketch, down to single rows in the tail.
FINE_CELLS = 128


def gw_lr(x: np.ndarray, y: np.ndarray, rank: int = 6) -> Coupling:
    """Couple the rows of two clouds, which may differ in rows and columns, at a low cost."""
    require_rank(rank)
    n_cells = max(FINE_CELLS, 4 * rank)
    x_cells, x_labels = summarise(x, rank, n_cells, min_rows=1)
    y_cells, y_labels = summarise(y, rank, n_cells, min_rows=1)
    (best,) = solve(x_cells, [y_cells], rank)
    return Coupling(_by_row(best.q, x_labels), _by_row(best.r, y_labels), best.g, best.cost)


def gw_lr_cost(x: np.ndarray, y: np.ndarray, rank: int = 6) -> float:
    """Equation 4 of the paper for two clouds: squared Euclidean, and not debiased."""
    return gw_lr(x, y, rank).cost


def solve(x: Cells, others: Sequence[Cells], rank: int) -> list[Coupling]:
    """The cheapest coupling found from `x` to each of `others`.

    The problem is not convex, so the solver starts twice: from shells, which suit heavy tails,
    and from clusters, which suit light ones. The starts compete with what it makes of them.
    """
    from lotus_od.similarity.compiled import descend_all

    x_clusters = cluster_factor(x, rank)
    starts = [
        (
            shell_start(x, y, best_shell_masses(x, y, rank)),
            couple(x, y, x_clusters, cluster_factor(y, rank)),
        )
        for y in others
    ]
    problems = [
        (_side(x, start.q), _side(y, start.r))
        for y, pair in zip(others, starts, strict=True)
        for start in pair
    ]
    factors = iter(descend_all(problems))
    with np.errstate(all="ignore"):  # a descent that fails has no finite cost, and loses
        ends = [[repaired(x, y, *next(factors)) for _ in range(2)] for y in others]
    return [
        min([shell_start(x, y, shell_masses(rank)), *started, *ended], key=lambda one: one.cost)
        for y, started, ended in zip(others, starts, ends, strict=True)
    ]


def _side(cells: Cells, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One cloud as the solver takes it. Shifting and scaling costs leaves the best plan as is."""
    masses, costs = cells.masses, cells.costs
    mean = masses @ costs @ masses
    costs = (costs / (mean or 1.0) - 1) * np.outer(masses > 0, masses > 0)
    costs /= np.sqrt(np.square(costs) @ masses).max() + TIE
    return masses, costs, (1 - BLUR) * factor + BLUR * np.outer(masses, factor.sum(axis=0))


def _by_row(factor: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return factor[labels] / np.bincount(labels)[labels, None]
