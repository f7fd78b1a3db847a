"""ott-jax's fused Gromov-Wasserstein solver on one problem. Only compiling imports this module."""

import jax
from ott.geometry.geometry import Geometry
from ott.problems.quadratic.quadratic_problem import QuadraticProblem
from ott.solvers.linear.sinkhorn import Sinkhorn
from ott.solvers.quadratic.gromov_wasserstein import GromovWasserstein

_EPSILON, _STEPS, _SINKHORN_STEPS = 1.0, 20, 20


def solve(x_costs: jax.Array, y_costs: jax.Array, between: jax.Array) -> tuple[jax.Array]:
    """The plan between equal masses that best keeps the costs within, and is cheapest `between`."""
    sinkhorn = Sinkhorn(min_iterations=_SINKHORN_STEPS, max_iterations=_SINKHORN_STEPS)
    solver = GromovWasserstein(
        sinkhorn, _EPSILON, warm_start=True, min_iterations=_STEPS, max_iterations=_STEPS
    )
    problem = QuadraticProblem(Geometry(x_costs), Geometry(y_costs), Geometry(between))
    return (solver(problem).matrix,)
