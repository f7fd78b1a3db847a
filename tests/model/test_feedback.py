import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from lotus_od import Lotus, LotusError

WANTED, HARMLESS = np.arange(40), np.arange(40, 80)


@pytest.fixture(scope="module")
def X():
    """Two odd groups, of which the analyst cares for the less odd one."""
    X = np.random.default_rng(0).normal(size=(2000, 6))
    X[WANTED, 0] += 4
    X[HARMLESS, 1] -= 7
    return X


def preference(model):
    """How well the unreviewed wanted rows rank above the unreviewed harmless ones."""
    rows = np.r_[WANTED[10:], HARMLESS[10:]]
    return roc_auc_score(rows < 40, model.decision_scores_[rows])


@pytest.mark.parametrize("reviewed", [WANTED[:10], HARMLESS[:10], np.r_[WANTED[:5], HARMLESS[:5]]])
def test_verdicts_of_one_kind_or_both_move_similar_rows(X, reviewed):
    model = Lotus().fit(X)
    before = preference(model)
    model.feedback(X[reviewed], reviewed < 40)
    assert preference(model) > before + 0.1
    np.testing.assert_array_equal(model.labels_[reviewed], reviewed < 40)
    np.testing.assert_array_equal(model.decision_function(X[:50]), model.decision_scores_[:50])
    assert model.decision_function(X[[20]])[0] == model.decision_scores_[20]


def test_verdicts_add_up_and_the_later_one_stands(X):
    stepwise = Lotus().fit(X).feedback(X[[0, 40]], [1, 1]).feedback(X[[40, 41]], [0, 0])
    at_once = Lotus().fit(X).feedback(X[[0, 40, 41]], [True, False, False])
    np.testing.assert_array_equal(stepwise.decision_scores_, at_once.decision_scores_)


def test_verdicts_change_the_reasons(X):
    model, both = Lotus().fit(X), np.array([[4.5, -6, 0, 0, 0, 0]])
    assert model.explain(both)[0].startswith("x1")
    model.feedback(X[np.r_[WANTED[:15], HARMLESS[:15]]], np.arange(30) < 15)
    assert "x0 4.5" in model.explain(both)[0]
    assert "x1" not in model.explain(both)[0]


def test_verdicts_are_saved_with_the_model(X, tmp_path):
    model = Lotus().fit(X).feedback(X[:3], [1, 1, 1])
    model.save(tmp_path / "model")
    loaded = Lotus.load(tmp_path / "model").feedback(X[40:43], [0, 0, 0])
    model.feedback(X[40:43], [0, 0, 0])
    np.testing.assert_array_equal(loaded.decision_scores_, model.decision_scores_)


@pytest.mark.parametrize("verdicts", [[1], [1, -1], ["yes", "no"], [1, np.nan]])
def test_unclear_verdicts_are_refused(X, verdicts):
    with pytest.raises(LotusError, match="1 or a 0"):
        Lotus().fit(X).feedback(X[:2], verdicts)


def test_dismissing_one_error_leaves_the_others_flagged(example):
    orders = pd.read_csv(example, dtype=str)
    model = Lotus().fit(orders).feedback(orders.iloc[[137, 5]], [0, 0])
    assert model.labels_[[402, 655, 890, 1111, 1360, 1588]].all()


def test_a_verdict_on_a_faulty_row_is_about_the_fault():
    table = pd.DataFrame({"size": np.resize(["1", "2", "3"], 3000)})
    table.loc[[0, 3, 6], "size"], table.loc[9, "size"] = "unknown size", "inf"
    model = Lotus().fit(table).feedback(table[:1], [1])
    assert np.flatnonzero(model.labels_).tolist() == [0, 3, 6, 9]
    assert np.flatnonzero(model.feedback(table[:1], [0]).labels_).tolist() == [9]


def test_an_alarm_that_is_dismissed_twice_falls_silent(X):
    X = X.copy()
    X[100:104, 2], X[104, 3] = 40, 40
    model = Lotus().fit(X).feedback(X[[100]], [0])
    assert model.labels_[[103, 104]].tolist() == [1, 1]
    model.feedback(X[[101]], [0])
    assert model.labels_[[103, 104]].tolist() == [0, 1]


def test_verdicts_overrule_a_count(X):
    assert Lotus(n_outliers=3).fit(X).feedback(X[:6], [1] * 6).labels_[:6].all()
