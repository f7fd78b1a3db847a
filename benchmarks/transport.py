"""GW-LR beside ott-jax on 2,000-row clouds, and a search of 1,000 known tables.

Compilation is left out of every time.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import jax
import numpy as np
from ott.geometry.pointcloud import PointCloud
from ott.problems.quadratic.quadratic_problem import QuadraticProblem
from ott.solvers.quadratic.gromov_wasserstein_lr import LRGromovWasserstein
from sklearn import datasets

from lotus_od.similarity import featurize, gw_lr_cost, sketch, transport_costs
from lotus_od.similarity.cells import Cells, shell_masses
from lotus_od.similarity.couplings import repaired, shell_start
from lotus_od.similarity.references import library_default_solver

RANK = 6
ROWS = 2000
KNOWN_TABLES = 1000
SHORTLIST = 16
# ott-jax's step shrinks as the costs grow, so it gets the best of several scales.
MEAN_COSTS = (1.0, 0.1, 0.03, 0.01)


def measure(folder: Path | None = None, pairs: int = 6, seed: int = 0) -> list[dict[str, Any]]:
    """One record for each pair of tables, then one for the search. No table is in two pairs."""
    clouds = {name: featurize(X, max_rows=ROWS) for name, X in _tables(folder, seed).items()}
    names = np.random.default_rng(seed).permutation(sorted(clouds))[: 2 * pairs]
    records = [
        {"case": f"{first} / {second}", **compare(clouds[first], clouds[second])}
        for first, second in zip(names[::2], names[1::2], strict=False)
    ]
    return [*records, search(seed)]


def compare(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """Our cost and time beside the shell start, ott-jax from there, and its default."""
    gw_lr_cost(x, y, RANK)
    cost, seconds = _timed(gw_lr_cost, x, y, RANK)
    start_cost, ott_cost, ott_seconds = ott_from_start(x, y)
    single = x.astype(np.float32), y.astype(np.float32)
    default = library_default_solver(RANK).lower(*single).compile()
    default_cost, default_seconds = _timed(default, *single)
    sketch_cost = float(transport_costs(sketch(x, RANK), [sketch(y, RANK)])[0])
    return {
        "cost": cost,
        "sketch_cost": sketch_cost,
        "start_cost": start_cost,
        "ott_from_start_cost": ott_cost,
        "default_cost": float(default_cost),
        "gap_to_ott_from_start": cost / ott_cost - 1,
        "sketch_gap_to_ott_from_start": sketch_cost / ott_cost - 1,
        "seconds": seconds,
        "times_faster_than_default": default_seconds / seconds,
        "times_faster_than_ott_from_start": ott_seconds / seconds,
    }


def ott_from_start(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """The shell start's cost, the least that ott-jax reaches on all rows, and that run's time."""
    (x, x_rows), (y, y_rows) = _rows_as_cells(x), _rows_as_cells(y)
    start = shell_start(x_rows, y_rows, shell_masses(RANK))
    q, r = (0.99 * factor + 0.01 * start.g / len(factor) for factor in (start.q, start.r))
    jax.block_until_ready(_descend(x, y, q, r))
    runs = []
    for mean_cost in MEAN_COSTS:
        scaled = (z * np.sqrt(mean_cost / (2 * z.var(axis=0).sum())) for z in (x, y))
        factors, seconds = _timed(_descend, *scaled, q, r)
        end = repaired(x_rows, y_rows, *(np.asarray(factor, float) for factor in factors))
        runs.append((float(np.fmin(end.cost, start.cost)), seconds))
    return start.cost, *min(runs)


def search(seed: int) -> dict[str, Any]:
    """Search sketches as they come from a file, and see whether the shortlist held the nearest."""
    rng = np.random.default_rng(seed)
    shapes = [(300, columns) for columns in rng.integers(2, 30, KNOWN_TABLES + 1)]
    tables = (rng.standard_t(rng.uniform(3, 30), shape) for shape in shapes)
    query, *known = (sketch(featurize(X), RANK) for X in tables)
    loaded = [replace(one) for one in known]
    short, seconds = _timed(transport_costs, query, loaded, debiased=True, shortlist=SHORTLIST)
    full, full_seconds = _timed(transport_costs, query, known, debiased=True)
    return {
        "case": f"search of {KNOWN_TABLES:,} tables",
        "seconds": seconds,
        "seconds_without_shortlist": full_seconds,
        "nearest_five_on_shortlist": int(np.isfinite(short[full.argsort()[:5]]).sum()),
    }


@jax.jit
def _descend(x: jax.Array, y: jax.Array, q: jax.Array, r: jax.Array) -> tuple[jax.Array, ...]:
    solver = LRGromovWasserstein(RANK, min_iterations=50, max_iterations=50, inner_iterations=10)
    solution = solver(QuadraticProblem(PointCloud(x), PointCloud(y)), init=(q, r, q.sum(axis=0)))
    return solution.q, solution.r


def _rows_as_cells(cloud: np.ndarray) -> tuple[np.ndarray, Cells]:
    cloud = cloud - cloud.mean(axis=0)
    cloud = cloud[np.square(cloud).sum(axis=1).argsort()]
    norms, products = np.square(cloud).sum(axis=1), cloud @ cloud.T
    mean_square_cost = np.square(norms[:, None] + norms - 2 * products).mean()
    return cloud, Cells(np.full(len(cloud), 1 / len(cloud)), norms, products, mean_square_cost)


def _tables(folder: Path | None, seed: int) -> dict[str, np.ndarray]:
    if folder is not None:
        tables = ((path.stem, np.load(path)["X"]) for path in sorted(folder.glob("*.npz")))
        return {name: X[:: max(len(X) // 20_000, 1)] for name, X in tables if len(X) >= ROWS}
    rng = np.random.default_rng(seed)
    return {
        "digits": datasets.load_digits().data,
        "breast cancer": datasets.load_breast_cancer().data,
        "blobs": datasets.make_blobs(ROWS, 7, centers=5, random_state=seed)[0],
        "classes": datasets.make_classification(ROWS, 15, random_state=seed)[0],
        "swiss roll": datasets.make_swiss_roll(ROWS, noise=0.5, random_state=seed)[0],
        "moons": datasets.make_moons(ROWS, noise=0.1, random_state=seed)[0],
        "friedman": datasets.make_friedman1(ROWS, random_state=seed)[0],
        "normal": rng.normal(size=(ROWS, 5)),
        "student": rng.standard_t(4, (ROWS, 12)),
        "log-normal": rng.lognormal(size=(ROWS, 6)),
        "counts": rng.poisson(2, (ROWS, 9)),
        "laplace": rng.laplace(size=(ROWS, 25)),
    }


def _timed(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, float]:
    started = perf_counter()
    result = jax.block_until_ready(function(*args, **kwargs))
    return result, perf_counter() - started
