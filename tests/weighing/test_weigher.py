from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from lotus_od import KnowledgeBase, Lotus
from lotus_od.corpus.held_out import is_held_out
from lotus_od.planting.generated import generated_table
from lotus_od.planting.records import source_group
from lotus_od.weighing.trees import ABSENT, Trees


@pytest.mark.parametrize("depth", [1, 3, 6])
def test_trees_as_arrays_answer_as_scikit_learn_does(depth):
    rng = np.random.default_rng(depth)
    X = rng.normal(size=(900, 5)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=900) > 0
    booster = HistGradientBoostingClassifier(max_depth=depth, max_iter=20).fit(X, y)
    trees = Trees.of(booster, "abcde")
    np.testing.assert_allclose(trees.probabilities(X), booster.predict_proba(X)[:, 1], atol=1e-6)


def test_arrays_that_would_lead_outside_the_features_are_refused():
    trees = KnowledgeBase.shipped().weigher.rows
    with pytest.raises(ValueError, match="do not describe trees"):
        replace(trees, features=trees.features + 500)


def test_the_shipped_weigher_has_not_seen_the_held_out_tables():
    shipped = KnowledgeBase.shipped()
    real = [
        name
        for name in set(shipped.weigher.tables) - set(shipped.by_name)
        if "generated" not in name
    ]
    assert len(real) > 30
    assert not any(is_held_out(source_group(name)) for name in real)


def test_kedro_learns_a_weigher_from_a_folder_of_records(kedro, planted, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # On so few rows, threads only wait for each other.
    (tmp_path / "records").mkdir()
    (tmp_path / "team").mkdir()
    generated_table(1, rows=400).write_csv(tmp_path / "records" / "sales_march.csv")
    np.savez(tmp_path / "team" / "own.npz", X=planted[:100], y=np.arange(100) < 6)
    settings = {
        "corpus.folder": tmp_path / "team",
        "extend": "shipped",
        "records": tmp_path / "records",
    }
    settings |= {
        "planting.per_table": 2,
        "planting.generated_tables": 14,
        "search.max_evaluations": 2,
    }
    kedro(tmp_path, "--pipelines", "meta_data", **settings, **{"workers.processes": 1})
    knowledge = KnowledgeBase.load(next(tmp_path.glob("*/knowledge_base.lotus/*/*")))
    assert "sales_march" in knowledge.weigher.tables
    table = planted[6:].copy()
    table[9, 2] = 5000
    own, shipped = (Lotus(knowledge=each).fit(table) for each in (knowledge, None))
    assert own.decision_scores_.argmax() == 9
    assert not np.array_equal(own.decision_scores_, shipped.decision_scores_)


def test_a_feature_that_is_seldom_measured_keeps_its_resolution():
    values = np.random.default_rng(0).random(40_000).astype(np.float32)
    X = np.where(np.arange(40_000) < 400, values, np.float32(-ABSENT))[:, None]
    y = X[:, 0] > 0.8
    trees = Trees.fit(["rare"], X, y, np.ones(len(y)), max_depth=2, max_bins=63, max_iter=60)
    assert np.count_nonzero((trees.probabilities(X) > 0.5) != y) <= 5
