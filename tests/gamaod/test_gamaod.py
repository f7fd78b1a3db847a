import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import average_precision_score

from lotus_od import GamaOD
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.detectors.paper import fit_paper
from lotus_od.errors import LotusError

X = np.random.default_rng(0).normal(size=(330, 3))
Y = (np.arange(330) < 15).astype(int)
X[:15] *= 5


def test_the_best_score_is_that_of_the_best_pipeline_on_all_rows():
    search = GamaOD("asha", metric="average_precision", max_evaluations=20, random_state=4)
    search = clone(search).fit(pd.DataFrame(X), pd.Series(Y == 1))
    assert len(search.evaluations_) == 20
    assert {item.rows for item in search.evaluations_} == {100, 110, 330}
    sample = LabelledTable("t", "t", X, Y).sample(2000, seed=4)
    scores = fit_paper(search.best_pipeline_, sample.X, seed=4).train_scores
    assert search.best_score_ == pytest.approx(average_precision_score(sample.y, scores))
    assert search.best_score_ > 0.7


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (X, Y * 0, "one class"),
        (X, Y[:-1], "one label for each row"),
        (X * np.nan, Y, "missing"),
        ([["a"], ["b"]], [0, 1], "table of numbers"),
    ],
)
def test_bad_input_is_explained(rows, labels, message):
    with pytest.raises(LotusError, match=message):
        GamaOD().fit(rows, labels)
