import numpy as np
import pandas as pd
import pytest

from lotus_od.corpus.labelled import LabelledTable
from lotus_od.evaluation import analyst, later_tables
from lotus_od.evaluation.analyst import Analyst, Offer


def test_the_analyst_reviews_the_top_new_rows_and_errs_as_often_as_asked():
    y, first, heard = (np.arange(100) % 10 == 0).astype(int), Offer(-np.arange(100.0)), []

    def update(rows, verdicts):
        heard.append((rows, verdicts))
        return first

    review = Analyst(6, 5, wrong_share=0.1).review((first, update), y, seed=0)

    rows, verdicts = heard[-1]
    assert [len(rows) for rows, _ in heard] == [5, 10, 15, 20, 25, 30]
    assert rows.tolist() == list(range(30))
    assert (verdicts != y[rows]).sum() == 3
    assert all((earlier == verdicts[: len(earlier)]).all() for _, earlier in heard)
    assert review["found"] == 3


def test_each_round_follows_the_updated_scores():
    y = (np.arange(100) >= 60).astype(int)
    first, rising = Offer(-np.arange(100.0)), np.arange(100.0)
    review = Analyst().review((first, lambda *_: Offer(rising)), y, seed=0)
    assert review == {"found": 29, "roc_auc_before": 0.0, "roc_auc_after": 1.0}
    assert Analyst().review((first, lambda *_: Offer(rising, np.arange(20))), y, 0)["found"] == 10


@pytest.mark.parametrize("name", ["coniferest PineForest", "coniferest AADForest"])
def test_coniferest_gets_scores_and_verdicts_the_right_way_round(name):
    X = np.random.default_rng(0).normal(size=(400, 2))
    X[:12] += [9, 0]
    X[12:24] -= [9, 0]
    first, update = analyst.RANKERS[name][0](X, None, 0)
    assert first.scores[:24].mean() > first.scores[24:].mean()
    after = update(np.r_[0:5, 12:17], np.arange(10) < 5).scores
    assert after[5:12].min() > after[17:24].max()


def test_reviews_are_measured_against_iforest():
    reviews = pd.DataFrame(
        {
            "method": ["LOTUS"] * 3 + [analyst.YARDSTICK] * 3,
            "table": list("abcabc"),
            "source_group": list("xxyxxy"),
            "found": [6, 6, np.nan, 2, 2, 4],
        }
    ).assign(suite="corpus", wrong_share=0.0, roc_auc_before=0.7, roc_auc_after=0.8)
    ours = analyst.summarise_reviews(reviews).iloc[0]
    assert (ours.times_iforest, ours.times_iforest_by_group, ours.failed_runs) == (1.5, 1.0, 1)


@pytest.mark.parametrize("seed", range(5))
def test_halves_share_no_row_and_lose_none(seed):
    X = np.random.default_rng(seed).integers(6, size=(200, 2)).astype(float)
    table = LabelledTable("t", "g", X, (X.sum(axis=1) == 1).astype(int))
    first, second = later_tables.split(table, seed)
    assert not set(map(tuple, first.X)) & set(map(tuple, second.X))
    assert len(first.y) + len(second.y) == 200
    assert first.y.sum() + second.y.sum() == table.y.sum()
