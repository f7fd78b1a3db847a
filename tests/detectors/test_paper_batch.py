from importlib import import_module

import numpy as np
import pytest

from lotus_od.detectors.paper import kernels
from lotus_od.detectors.scoring import score_batch
from lotus_od.detectors.spaces import PAPER, SPACES, grid
from lotus_od.detectors.spec import PipelineSpec

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")

SEED = 3
rng = np.random.default_rng(0)
TABLES = {
    "smooth": rng.normal(1, [1, 2, 3, 0.1], size=(130, 4)),
    "ties": np.column_stack([rng.integers(0, 5, size=(130, 3)) / 10, np.ones(130)]),
    "wide copies": rng.normal(size=(50, 20))[rng.integers(0, 50, size=110)],
    "wide binary": (rng.random((110, 24)) < 0.15).astype(float),
}


def pyod_scores(spec, X):
    detector = getattr(import_module(f"pyod.models.{spec.detector.lower()}"), spec.detector)
    seeded = {"random_state": SEED} if spec.detector in ("IForest", "LODA") else {}
    return detector(**spec.params, **seeded).fit(X).decision_scores_


def affordable(detector):
    """All of a detector's grid, or a part of it where PyOD's loop is slow."""
    specs = grid({detector: PAPER[detector]})
    return {"ABOD": specs[:4], "IForest": specs[:36:8], "LODA": specs[::5]}.get(detector, specs)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("detector", PAPER)
def test_scores_equal_pyods(detector, table):
    X, specs = TABLES[table], affordable(detector)
    results = list(score_batch(specs, X, SEED))
    assert [spec for spec, _ in results] == specs
    for spec, scores in results:
        np.testing.assert_allclose(
            scores, pyod_scores(spec, X), rtol=1e-9, atol=1e-9, err_msg=spec.key
        )


@pytest.mark.parametrize("table", ["ties", "wide copies"])
def test_scores_do_not_depend_on_the_batch(table):
    X, specs = TABLES[table], [spec for detector in PAPER for spec in affordable(detector)[::2]]
    for spec, scores in score_batch(specs[::-1], X, SEED):
        ((_, alone),) = score_batch([spec], X, SEED)
        np.testing.assert_array_equal(scores, alone, err_msg=spec.key)


@pytest.mark.parametrize("detector", ["KNN", "LOF", "ABOD", "COF"])
def test_too_many_neighbours_are_clamped(detector):
    X, spec = TABLES["smooth"][:12], grid({detector: PAPER[detector]})[-1]
    ((_, scores),) = score_batch([spec], X, SEED)
    clamped = PipelineSpec.of(detector, spec.params | {"n_neighbors": 11})
    np.testing.assert_allclose(scores, pyod_scores(clamped, X))


def test_a_table_too_long_for_kernel_matrices_scores_the_same(monkeypatch):
    monkeypatch.setattr(kernels, "_MAX_SHARED_ROWS", 10)
    for spec, scores in score_batch(affordable("OCSVM")[:4], TABLES["smooth"], SEED):
        np.testing.assert_allclose(scores, pyod_scores(spec, TABLES["smooth"]))


def test_a_solver_that_does_not_converge_is_an_error_and_the_batch_goes_on():
    X = np.random.default_rng(1).normal(size=(60, 3)) * [1, 1e3, 1e5]
    specs = [PipelineSpec.of("OCSVM", {"kernel": kernel, "nu": 0.2}) for kernel in ("poly", "rbf")]
    (_, poly), (_, rbf) = score_batch(specs, X, SEED)
    assert isinstance(poly, kernels.NotConverged)
    assert rbf.shape == (60,)


def test_settings_off_the_grid_go_to_pyod():
    spec = PipelineSpec.of("KNN", {"n_neighbors": 7, "metric": "chebyshev"})
    ((_, scores),) = score_batch([spec], TABLES["smooth"], SEED)
    np.testing.assert_array_equal(scores, pyod_scores(spec, TABLES["smooth"]))


def test_a_batch_from_several_spaces_keeps_its_order():
    X, member = TABLES["smooth"], grid(SPACES["wide"])[0]
    specs = [grid(PAPER)[0], member, grid(PAPER)[-1]]
    results = list(score_batch(specs, X, SEED))
    assert [spec for spec, _ in results] == specs
    assert all(scores.shape == (len(X),) for _, scores in results)
