import numpy as np
import pytest
from metaod.models import core
from sklearn import ensemble
from sklearn.neighbors import KNeighborsRegressor

from lotus_od.evaluation import meta_od


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_our_trainer_equals_the_packages(monkeypatch):
    rng = np.random.default_rng(0)
    features, performance = rng.random((14, 200)), rng.random((14, 9))
    # Rounding decides a forest's tied splits, so both sides get one smooth regressor in its place.
    for home in (core, ensemble):
        monkeypatch.setattr(
            home, "RandomForestRegressor", lambda **_: KNeighborsRegressor(weights="distance")
        )
    np.random.seed(3)  # noqa: NPY002
    theirs = core.MetaODClass(performance[:10], performance[10:], n_factors=2)
    theirs.train(features[:10], features[10:], n_iter=3, min_rate=0.1, max_rate=0.9, n_steps=8)

    ours = meta_od.train(features[:10], performance[:10], n_factors=2, seed=3, epochs=3)

    np.testing.assert_allclose(ours.user_vecs, theirs.user_vecs, rtol=1e-8)
    np.testing.assert_allclose(ours.item_vecs, theirs.item_vecs, rtol=1e-8)
    np.testing.assert_allclose(ours.predict(features[10:]), theirs.predict(features[10:]), 1e-6)


@pytest.mark.parametrize("separate_target", [False, True])
def test_it_prefers_the_pipeline_that_wins_on_tables_of_the_same_kind(separate_target):
    rng = np.random.default_rng(0)
    kind = np.arange(9) % 2
    features = kind[:, None] + rng.normal(scale=0.05, size=(9, 200))
    features[0, 0], features[:, 1], features[8, 2] = np.inf, np.nan, np.nan
    performance = np.where(np.arange(6) == kind[:, None], 0.99, 0.3)

    preference = meta_od.rank_pipelines(
        features[8], features[:8], performance[:8], 0, separate_target
    )

    assert preference.argmax() == kind[8]


def test_meta_features_repeat_and_accept_two_columns():
    X = np.random.default_rng(0).normal(size=(80, 2))
    first = meta_od.meta_features(X)
    assert len(first) == 200
    np.testing.assert_array_equal(first, meta_od.meta_features(X))
