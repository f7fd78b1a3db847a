import numpy as np
import pytest

from lotus_od import Lotus
from lotus_od.model.threshold import threshold_for_share


@pytest.mark.parametrize("width", [3, 10, 50])
def test_noise_is_left_alone(width):
    X = np.random.default_rng(width).normal(size=(3000, width))
    assert Lotus().fit(X).labels_.mean() <= 0.01


@pytest.mark.parametrize("outliers", [10, 60, 200])
def test_the_count_follows_the_table(outliers):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6))
    X[:outliers] = rng.choice([-1, 1], (outliers, 6)) * rng.uniform(3, 6, (outliers, 6))
    labels = Lotus().fit(X).labels_
    assert labels[:outliers].all()
    assert labels.sum() < 2 * outliers


def test_a_share_or_a_count_overrules_it(planted):
    assert Lotus(contamination=0.1).fit(planted).labels_.sum() == 60
    assert Lotus(n_outliers=4).fit(planted).labels_.sum() == 4
    assert Lotus(n_outliers=0).fit(planted).labels_.sum() == 0
    assert Lotus(n_outliers=9999).fit(planted).labels_.all()


def test_a_tie_across_the_cut_stays_unflagged():
    scores = np.array([9.0, 5, 5, 5, 1, 1, 1, 1])
    flagged = [(scores > threshold_for_share(scores, count / 8)).sum() for count in range(6)]
    assert flagged == [0, 1, 1, 1, 4, 4]
