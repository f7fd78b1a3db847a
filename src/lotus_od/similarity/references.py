"""Other ways to solve Gromov-Wasserstein transport, to compare with. They work on all rows."""

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.similarity.cells import require_rank
from lotus_od.similarity.couplings import overlap
from lotus_od.similarity.features import as_cloud

# Each step on a dense plan takes cubic time.
MAX_DENSE_ROWS = 2000
MAX_DENSE_STEPS = 50


def library_default_cost(x: np.ndarray, y: np.ndarray, rank: int = 6) -> float:
    """The cost that ott-jax's low-rank solver reports with all its settings untouched."""
    import jax.numpy as jnp
    from ott.geometry.pointcloud import PointCloud
    from ott.problems.quadratic.quadratic_problem import QuadraticProblem
    from ott.solvers.quadratic.gromov_wasserstein_lr import LRGromovWasserstein

    require_rank(rank)
    problem = QuadraticProblem(*(PointCloud(jnp.asarray(as_cloud(cloud))) for cloud in (x, y)))
    return float(LRGromovWasserstein(rank=rank)(problem).primal_cost)


def full_rank_cost(x: np.ndarray, y: np.ndarray) -> float:
    """Equation 2 with no limit on the rank, for small clouds.

    Frank-Wolfe steps, each an exact linear transport, run from the rows matched in order of norm
    and from the low-rank plan. The cost is concave, so every step is a whole one.
    """
    from scipy.spatial.distance import cdist

    from lotus_od.similarity.solver import gw_lr

    x, y = as_cloud(x), as_cloud(y)
    if max(len(x), len(y)) > MAX_DENSE_ROWS:
        raise LotusError(f"Full-rank transport takes at most {MAX_DENSE_ROWS:,} rows: sample them.")
    x, y = (cloud[np.square(cloud - cloud.mean(axis=0)).sum(axis=1).argsort()] for cloud in (x, y))
    A, B = cdist(x, x, "sqeuclidean"), cdist(y, y, "sqeuclidean")
    low_rank = gw_lr(x, y)
    by_norm = overlap(np.full(len(x), 1 / len(x)), np.full(len(y), 1 / len(y)))
    plans = by_norm, low_rank.q / low_rank.g @ low_rank.r.T
    agreement = max(_largest_agreement(A, B, plan) for plan in plans)
    return max(float(np.square(A).mean() + np.square(B).mean() - 2 * agreement), 0.0)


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
    left, right = (overlap(np.full(n, 1 / n), np.full(size, 1 / size)) for n in gains.shape)
    _, partners = linear_sum_assignment(left.T @ gains @ right, maximize=True)
    return size * left @ right[:, partners].T
