import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from lotus_od import Lotus, LotusError
from lotus_od.model.correction import Posterior, prior
from lotus_od.model.judgement import row_scores
from lotus_od.model.row_space import NEAR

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


def test_the_rows_to_review_start_with_the_highest_and_follow_the_verdicts(X):
    model, reviewed = Lotus().fit(X), []
    np.testing.assert_array_equal(model.to_review(5), np.argsort(-model.decision_scores_)[:5])
    by_score = np.isin(model.to_review(30), WANTED).sum()
    for _ in range(30):
        reviewed += model.to_review(1).tolist()
        model.feedback(X[reviewed[-1:]], [reviewed[-1] in WANTED])
    assert len(set(reviewed)) == 30
    assert np.isin(reviewed, WANTED).sum() >= 24 > 2 * by_score
    assert sorted([*model.to_review(5000), *reviewed]) == list(range(len(X)))
    assert len(model.to_review(0)) == 0


def test_the_posterior_is_that_of_a_dense_gaussian_process(X):
    model = Lotus().fit(X).feedback(X[::70], np.arange(29) % 3 == 0)._model
    space, reviewed = model.scorer.correction.space, model.scorer.reviewed
    seen, rows = space.place(reviewed.judged), space.place(model.judged[:50])

    def covariance(a, b):
        nearness = np.exp(-cdist(a.points, b.points, "cityblock") / space.width)
        return a.features.toarray() @ b.features.toarray().T + NEAR * nearness

    gain = covariance(rows, seen) @ np.linalg.inv(covariance(seen, seen) + 0.075 * np.eye(29))
    before = prior(row_scores(reviewed.judged.oddness, reviewed.judged.probability))
    mean = gain @ (np.where(reviewed.is_outlier, 1, -0.175) - before)
    variance = np.diag(covariance(rows, rows) - gain @ covariance(seen, rows))
    correction = model.scorer.correction
    np.testing.assert_allclose(correction.change(rows) + correction.centre, mean, atol=1e-4)
    np.testing.assert_allclose(Posterior(space, reviewed).deviation(rows) ** 2, variance, atol=1e-4)


def test_upholding_a_finding_on_an_unscored_cell_flags_no_other_row():
    codes = [f"AB-{at:04}" for at in range(600)]
    codes[7] = "ab/7?"
    table = pl.DataFrame({"code": codes, "size": np.resize(["S", "M", "L"], 600)})
    model = Lotus().fit(table)
    assert np.flatnonzero(model.labels_).tolist() == [7]
    assert np.flatnonzero(model.feedback(table[7], [1]).labels_).tolist() == [7]


def test_dismissing_duplicates_in_a_file_quietens_that_check(X, tmp_path, lotus):
    table = pl.DataFrame(X[100:600].round(4))
    pl.concat([table, table[:5]]).write_csv(tmp_path / "table.csv")
    table[:2].with_columns(verdict=pl.lit("normal")).write_csv(tmp_path / "verdicts.csv")
    arguments = "detect", tmp_path / "table.csv", "--out", tmp_path / "out"
    assert "same as row" in lotus(*arguments)
    assert "same as row" not in lotus(*arguments, "--verdicts", tmp_path / "verdicts.csv")
