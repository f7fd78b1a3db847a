import tracemalloc
from importlib import import_module

import numpy as np
import pytest

from lotus_od.detectors.paper import fit_paper, fitted
from lotus_od.detectors.spaces import PAPER
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.errors import LotusError

rng = np.random.default_rng(0)
X, X_NEW = rng.normal(size=(80, 4)), rng.normal(size=(25, 4))


def fit(detector, rows=X, **params):
    return fit_paper(PipelineSpec.of(detector, params), rows, seed=1)


@pytest.mark.parametrize("detector", [*PAPER, "ECOD"])
def test_defaults_equal_pyods(detector):
    seeded = {"random_state": 1} if detector in ("IForest", "LODA") else {}
    pyod = getattr(import_module(f"pyod.models.{detector.lower()}"), detector)(**seeded).fit(X)
    model = fit(detector)
    np.testing.assert_allclose(model.train_scores, pyod.decision_scores_)
    if detector != "COF":
        np.testing.assert_allclose(model.score(X_NEW), pyod.decision_function(X_NEW))
    assert model.notes == ()


@pytest.mark.parametrize("detector", PAPER)
def test_a_new_row_scores_the_same_alone_as_in_chunks(detector, monkeypatch):
    monkeypatch.setattr(fitted, "_CHUNK_ROWS", 7)
    model = fit(detector)
    alone = [model.score(row[None])[0] for row in X_NEW]
    np.testing.assert_allclose(model.score(X_NEW), alone)
    assert model.score(X_NEW[:0]).shape == (0,)


def test_cof_of_a_new_row_by_hand():
    # On a line with unit gaps every fitted row chains at 1; this one has links of 6 and 1.
    model = fit("COF", np.arange(5.0)[:, None], n_neighbors=2)
    assert model.score(np.array([[10.0]])) == pytest.approx(6 * 2 / 3 + 1 * 1 / 3)


def test_cof_never_holds_all_the_distances():
    rows = np.random.default_rng(1).normal(size=(2000, 2))
    tracemalloc.start()
    fit("COF", rows, n_neighbors=5).score(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2000 * 2000 * 8 / 10


def test_clamped_neighbours_are_shown():
    model = fit("KNN", X[:10], n_neighbors=50)
    assert model.spec.params == {"n_neighbors": 9}
    assert "9, not 50" in model.notes[0]


def test_rows_among_their_own_copies_are_the_least_odd_for_abod():
    model = fit("ABOD", np.vstack([np.zeros((10, 4)), X]))
    assert (model.train_scores[:10] == model.train_scores[10:].min()).all()
    assert model.score(np.zeros((1, 4))) == model.train_scores.min()


def test_an_svm_that_cannot_converge_still_scores_and_says_so():
    rows = np.random.default_rng(1).normal(size=(60, 3)) * [1, 1e3, 1e5]
    model = fit("OCSVM", rows, kernel="poly", nu=0.2)
    assert "unconverged" in model.notes[0]
    assert np.isfinite(model.train_scores).all()


def test_bad_requests_are_explained():
    with pytest.raises(LotusError, match="no detector named 'Nope'"):
        fit("Nope")
    with pytest.raises(LotusError, match="neighbours"):
        fit("KNN", neighbours=3)
    with pytest.raises(LotusError, match="10,000 rows"):
        fit("HBOS", np.zeros((10_001, 1)))
