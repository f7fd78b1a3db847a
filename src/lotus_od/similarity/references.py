"""Other ways to solve Gromov-Wasserstein transport, to compare with. They work on all rows."""

from functools import cache
from typing import Any

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.similarity.cells import require_rank
from lotus_od.similarity.couplings import overlap
from lotus_od.similarity.features import as_cloud
from lotus_od.similarity.solver import gw_lr

# Each step on a dense plan takes cubic time.
MAX_DENSE_ROWS = 2000
MAX_DENSE_STEPS = 50


def library_default_cost(x: np.ndarray, y: np.ndarray, rank: int = 6) -> float:
    """The cost that ott-jax's low-rank solver reports with all its settings untouched."""
    require_rank(rank)
    return float(library_default_solver(rank)(as_cloud(x), as_cloud(y)))


@cache
def library_default_solver(rank: int) -> Any:
    """The jitted function behind `library_default_cost`. It compiles for each pair of shapes."""
    import jax
    from ott.geometry.pointcloud import PointCloud
    from ott.problems.quadratic.quadratic_problem import QuadraticProblem
    from ott.solvers.quadratic.gromov_wasserstein_lr import LRGromovWasserstein

    solver = LRGromovWasserstein(rank=rank)
    return jax.jit(lambda x, y: solver(QuadraticProblem(PointCloud(x), PointCloud(y))).primal_cost)


def full_rank_cost(x: np.ndarray, y: np.ndarray) -> float:
    """Equation 2 with no limit on the rank, for small clouds.

    Frank-Wolfe steps run from the low-rank plan, and from the rows matched in three orders.
    The cost is concave, so every step is a whole one.
    """
    from scipy.spatial.distance import cdist

    x, y = as_cloud(x), as_cloud(y)
    if max(len(x), len(y)) > MAX_DENSE_ROWS:
        raise LotusError(f"Full-rank transport takes at most {MAX_DENSE_ROWS:,} rows: sample them.")
    A, B = cdist(x, x, "sqeuclidean"), cdist(y, y, "sqeuclidean")
    low_rank = gw_lr(x, y)
    # Distances from the outermost row order a cloud from one end to the other.
    x_along, y_along = A[A.sum(axis=1).argmax()], B[B.sum(axis=1).argmax()]
    plans = (
        low_rank.q / low_rank.g @ low_rank.r.T,
        _matched_in_order(A.sum(axis=1), B.sum(axis=1)),
        _matched_in_order(x_along, y_along),
        _matched_in_order(x_along, -y_along),
    )
    agreement = max(_largest_agreement(A, B, plan) for plan in plans)
    return max(float(np.square(A).mean() + np.square(B).mean() - 2 * agreement), 0.0)


def _matched_in_order(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    plan = _even_overlap(len(first), len(second))
    return plan[np.ix_(first.argsort().argsort(), second.argsort().argsort())]


def _even_overlap(n_rows: int, n_columns: int) -> np.ndarray:
    return overlap(np.full(n_rows, 1 / n_rows), np.full(n_columns, 1 / n_columns))


def _largest_agreement(A: np.ndarray, B: np.ndarray, plan: np.ndarray) -> float:
    best = 0.0
    for _ in range(MAX_DENSE_STEPS):
        gains = A @ plan @ B
        agreement = float((gains * plan).sum())
        if agreement <= best * (1 + 1e-6):
            break
        best, plan = agreement, _best_plan(gains)
    return best


def _best_plan(gains: np.ndarray) -> np.ndarray:
    """Match equal slices of the two clouds' masses one to one. Exact if their rows are as many."""
    from scipy.optimize import linear_sum_assignment

    size = max(gains.shape)
    left, right = (_even_overlap(n, size) for n in gains.shape)
    _, partners = linear_sum_assignment(left.T @ gains @ right, maximize=True)
    return size * left @ right[:, partners].T
