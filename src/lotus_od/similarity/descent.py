"""ott-jax's low-rank mirror descent on a batch of problems. Only compiling imports this module."""

import jax
from ott.geometry.geometry import Geometry
from ott.problems.quadratic.quadratic_problem import QuadraticProblem
from ott.solvers.quadratic.gromov_wasserstein_lr import LRGromovWasserstein

# The costs are scaled so that no gradient exceeds 4, hence one step size suits all tables and
# the kernels stay within double precision without logarithms.
STEP_SIZE = 20.0
# Fixed numbers of steps keep each result independent of the rest of its batch.
STEPS = 40
PROJECTION_STEPS = 10


@jax.vmap
def descend(*sides: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Improve two factors. Each side is its cells' masses, their costs and the factor to start."""
    a, x_costs, q, b, y_costs, r = sides
    solver = LRGromovWasserstein(
        rank=q.shape[1],
        gamma=STEP_SIZE,
        gamma_rescale=False,
        lse_mode=False,
        min_iterations=STEPS,
        max_iterations=STEPS,
        inner_iterations=STEPS,
        kwargs_dys=dict.fromkeys(("min_iter", "max_iter", "inner_iter"), PROJECTION_STEPS),
    )
    problem = QuadraticProblem(Geometry(x_costs), Geometry(y_costs), a=a, b=b)
    solution = solver(problem, init=(q, r, q.sum(axis=0)))
    return solution.q, solution.r
