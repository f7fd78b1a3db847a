from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pyod.models.knn import KNN
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from lotus_od import KnowledgeBase, Lotus, LotusError
from lotus_od.detectors.members import families
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model.fitted import Model
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.selection import Recommendation

PYOD_CONVENTION = "labels are 1 and 0, not -1 and 1, and higher scores are odder"


def ruled_out(_):
    return dict.fromkeys(["check_outliers_train", "check_outliers_fit_predict"], PYOD_CONVENTION)


@parametrize_with_checks([Lotus()], expected_failed_checks=ruled_out)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def model(planted):
    return Lotus().fit(planted)


def test_planted_outliers_come_first_and_are_flagged(model):
    assert set(np.argsort(-model.decision_scores_)[:6]) == set(range(6))
    assert model.labels_[:6].all()
    assert model.labels_.sum() < 20


def test_clone_and_pipeline(planted, model):
    pipeline = make_pipeline(StandardScaler(), clone(model)).fit(planted)
    np.testing.assert_array_equal(pipeline.predict(planted), model.labels_)


@pytest.mark.parametrize("n_rows", [300, 12_000])
def test_a_score_is_the_same_alone_in_a_batch_and_when_fitted(n_rows):
    X = np.random.default_rng(0).gamma(2, size=(n_rows, 6)).round(1)
    model = Lotus().fit(X)
    np.testing.assert_array_equal(model.decision_function(X[::-1]), model.decision_scores_[::-1])
    for row in (0, 151, n_rows - 1):
        assert model.decision_function(X[[row]])[0] == model.decision_scores_[row]


def test_the_seed_decides_the_result():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    first, again, other = (Lotus(random_state=s).fit(X).decision_scores_ for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("seed", range(4))
def test_units_hardly_change_the_scores(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.lognormal(size=(500, 4)), rng.poisson(0.1, 500)])
    converted = X * 10.0 ** rng.uniform(-8, 8, 5)
    converted[:, 0] = X[:, 0] * 1.8 + 32
    before, after = (Lotus().fit(table).decision_scores_ for table in (X, converted))
    # Only a suspect cell can tell, by being a whole number or ten times another.
    assert np.isclose(after, before, atol=1e-4).mean() > 0.9
    assert np.count_nonzero((after > 10) != (before > 10)) <= 5


def test_arrays_and_frames_agree(planted, model):
    names = list("abcde")
    for frame in (pd.DataFrame(planted, columns=names), pl.DataFrame(planted, schema=names)):
        fitted = Lotus().fit(frame)
        np.testing.assert_array_equal(fitted.decision_scores_, model.decision_scores_)
        reordered = fitted.decision_function(frame[names[::-1]])
        np.testing.assert_array_equal(reordered, model.decision_scores_)


def fit_with(X, choice):
    settings = Settings(choice.method)
    sample = FitSample.of(X, settings.columns, settings.seed)
    return Lotus.of(Model.fit(X, sample, choice, KnowledgeBase.shipped(), settings)[0])


def test_a_failing_member_is_replaced_and_reported(planted, monkeypatch):
    def broken(*_, **__):
        raise np.linalg.LinAlgError("singular")

    monkeypatch.setitem(families.FAMILIES, "mcd", replace(families.FAMILIES["mcd"], fit=broken))
    mcd = PipelineSpec.of("mcd", {"scaling": "robust", "trim": 0, "shrinkage": 0.3})
    reserve = PipelineSpec.of("ecod", {"trim": 0})
    choice = Recommendation("default", (mcd,), (1.0,), (), "", reserves=(reserve,))
    model = fit_with(planted, choice)
    assert model.recommendation_.pipelines == (reserve,)
    assert "singular" in model.recommendation_.notes[0]
    assert set(np.argsort(-model.decision_scores_)[:6]) == set(range(6))


def test_the_papers_method_keeps_pyods_scores(planted):
    spec = PipelineSpec.of("KNN", {"n_neighbors": 5, "method": "mean"})
    model = fit_with(planted, Recommendation("paper", (spec,), (1,), (), ""))
    peer = KNN(n_neighbors=5, method="mean").fit(planted)
    np.testing.assert_allclose(model.decision_scores_, peer.decision_scores_)
    np.testing.assert_array_equal(model.labels_, peer.labels_)
    np.testing.assert_allclose(
        model.decision_function(planted + 1), peer.decision_function(planted + 1)
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "papr"}, "Did you mean 'paper'"),
        ({"contamination": 5}, "contamination is a share"),
        ({"contamination": 0.1, "n_outliers": 3}, "not both"),
        ({"ignore": ["x9"]}, "Unknown column"),
        ({"knowledge": "nowhere.lotus"}, "no knowledge base file"),
    ],
)
def test_bad_settings_are_named(planted, settings, cause):
    with pytest.raises(LotusError, match=cause):
        Lotus(**settings).fit(planted)
