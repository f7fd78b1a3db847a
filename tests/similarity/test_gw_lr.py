from itertools import permutations, product

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from lotus_od.errors import LotusError
from lotus_od.similarity import (
    full_rank_cost,
    gw_lr,
    gw_lr_cost,
    library_default_cost,
    shell_costs,
    sketch,
    solver,
    transport_costs,
)

RNG = np.random.default_rng(0)
CLOUDS = {
    "heavy": RNG.standard_t(3, (400, 6)),
    "uniform": RNG.random((300, 2)) * 4,
    "counts": RNG.poisson(0.7, (500, 3)).astype(float),
    "cube": np.array(list(product([-1.0, 1.0], repeat=7))),
    "grid": np.array(list(product(np.arange(15.0), repeat=2))),
    "one-hot": np.eye(6)[np.arange(300) % 6] * 3,
}
OTHER = RNG.normal(size=(200, 3))


def dense_cost(x, y, plan):
    A, B = cdist(x, x, "sqeuclidean"), cdist(y, y, "sqeuclidean")
    return np.square(A).mean() + np.square(B).mean() - 2 * np.sum(A @ plan @ B * plan)


def shell_plan(x, y):
    masses = np.array([0.4, 0.3, 0.17, 0.09, 0.03, 0.01])
    factors = []
    for cloud in (x, y):
        ranks = np.linalg.norm(cloud - cloud.mean(axis=0), axis=1).argsort().argsort()
        shells = np.repeat(np.arange(6), np.rint(masses * len(cloud)).astype(int))
        factors.append(np.eye(6)[shells[ranks]] / len(cloud))
    return factors[0] / masses @ factors[1].T


@pytest.mark.parametrize(
    ("rows", "other_rows", "rank"),
    [(1, 1, 6), (1, 9, 6), (2, 3, 6), (25, 12, 1), (150, 20, 6), (30, 31, 6), (8, 14, 11)],
)
def test_cost_is_equation_2_of_a_plan_with_uniform_marginals(rows, other_rows, rank):
    x, y = CLOUDS["heavy"][:rows] + 50, OTHER[:other_rows]
    coupling = gw_lr(x, y, rank)
    plan = coupling.q / coupling.g @ coupling.r.T
    A, B = cdist(x, x, "sqeuclidean"), cdist(y, y, "sqeuclidean")
    losses = np.square(A[:, :, None, None] - B)
    assert coupling.cost == pytest.approx(np.einsum("ikjl,ij,kl", losses, plan, plan))
    assert coupling.g.shape == (rank,)
    assert min(coupling.q.min(), coupling.r.min()) >= 0
    np.testing.assert_allclose(plan.sum(axis=1), 1 / rows)
    np.testing.assert_allclose(plan.sum(axis=0), 1 / other_rows)


@pytest.mark.parametrize("seed", range(6))
def test_costs_beat_the_shell_start_whose_closed_form_is_right(seed):
    rng = np.random.default_rng(seed)
    x, y = (rng.standard_t(rng.uniform(3, 20), (500, rng.integers(2, 15))) for _ in range(2))
    start = dense_cost(x, y, shell_plan(x, y))
    query, known = sketch(x), [sketch(y)]
    assert shell_costs(query, known)[0] == pytest.approx(start, rel=1e-4)
    assert transport_costs(query, known)[0] <= shell_costs(query, known)[0] * (1 + 1e-12)
    assert gw_lr_cost(x, y) < start


def test_the_descent_improves_on_its_starts(monkeypatch):
    solved = gw_lr_cost(CLOUDS["uniform"], CLOUDS["grid"] / 4)
    monkeypatch.setattr(solver, "repaired", lambda *_: solver.Coupling(None, None, None, np.nan))
    assert solved < 0.95 * gw_lr_cost(CLOUDS["uniform"], CLOUDS["grid"] / 4)


@pytest.mark.parametrize("name", CLOUDS)
@pytest.mark.parametrize("seed", range(3))
def test_rotation_shift_and_row_order_do_not_matter(name, seed):
    x = CLOUDS[name]
    moved = np.random.default_rng(seed).permutation(x) @ ortho_group.rvs(x.shape[1], 1, seed) + 7
    assert gw_lr_cost(moved, OTHER) == pytest.approx(gw_lr_cost(x, OTHER), rel=1e-6)
    first, second = sketch(x), sketch(moved)
    np.testing.assert_array_equal(first.counts, second.counts)
    np.testing.assert_array_equal(first.products, second.products)
    assert first.self_cost == pytest.approx(second.self_cost, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_cost_scales_with_the_fourth_power(scale):
    x = CLOUDS["uniform"]
    assert gw_lr_cost(x * scale, OTHER * scale) / scale**4 == pytest.approx(gw_lr_cost(x, OTHER))


def test_full_rank_finds_the_best_permutation_and_beats_low_rank():
    x, y = CLOUDS["heavy"][:5, :1], OTHER[:5, :1]
    best = min(dense_cost(x, y, np.eye(5)[list(order)] / 5) for order in permutations(range(5)))
    assert full_rank_cost(x, y) == pytest.approx(best)
    assert full_rank_cost(OTHER, -OTHER[::-1]) == pytest.approx(0, abs=1e-9)
    assert full_rank_cost(CLOUDS["uniform"], OTHER) < gw_lr_cost(CLOUDS["uniform"], OTHER)


def test_the_library_default_stays_near_the_independent_coupling():
    x, y = 3 * CLOUDS["heavy"][:30], 3 * OTHER[:20]
    independent = dense_cost(x, y, np.full((30, 20), 1 / 600))
    assert library_default_cost(x, y) == pytest.approx(independent, rel=0.02)
    assert gw_lr_cost(x, y) < 0.95 * independent


@pytest.mark.parametrize(
    ("x", "rank", "message"),
    [(OTHER, 0, "rank"), (OTHER, 2.5, "rank"), (OTHER * 1e200, 6, "scale them down")],
)
def test_bad_input_names_its_cause(x, rank, message):
    with pytest.raises(LotusError, match=message):
        gw_lr_cost(x, OTHER, rank)
