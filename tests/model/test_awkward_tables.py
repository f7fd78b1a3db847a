"""Tables that trip other detectors: each gets the right answer or a clear error."""

import numpy as np
import pytest

from lotus_od import Lotus, LotusError


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def with_cell(X, value, row=3, column=0):
    X[row, column] = value
    return X


ROW_3_IS_ODD = {
    "more duplicates than neighbours": lambda: with_cell(np.tile([[1.0, 2], [2, 1]], (900, 1)), 9),
    "all but one row equal": lambda: with_cell(np.ones((50, 3)), 2),
    "fewer rows than a neighbourhood": lambda: with_cell(noise(8, 2), 50),
    "one column": lambda: with_cell(noise(200, 1), 9),
    "more columns than rows": lambda: noise(40, 600) * np.where(np.arange(40) == 3, 3, 1)[:, None],
    "one wild cell among many columns": lambda: with_cell(noise(300, 400), 40),
    "an infinity": lambda: with_cell(noise(200, 3), -np.inf),
    "a gap": lambda: with_cell(noise(2000, 3), np.nan),
    "one value near 1e300": lambda: with_cell(noise(200, 3), 1e300),
    "all values near 1e300": lambda: with_cell(noise(200, 3), 15) * 1e300,
    "all values near 1e-300": lambda: with_cell(noise(200, 3), 15) * 1e-300,
    "tiny differences on a huge offset": lambda: 1e9 + 1e-4 * with_cell(noise(200, 3), 15),
    "unsigned integers": lambda: with_cell(200 + 5 * noise(200, 3), 0).astype(np.uint8),
    "a mostly zero column": lambda: with_cell(noise(2000, 3) * [0, 1, 1], 0.001),
    "one non-zero outside the sample": lambda: with_cell(noise(100_000, 3) * [0, 1, 1], 0.001),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", ROW_3_IS_ODD)
def test_the_odd_row_comes_first(case):
    X = ROW_3_IS_ODD[case]()
    model = Lotus().fit(X)
    assert np.isfinite(model.decision_scores_).all()
    assert model.decision_scores_.argmax() == 3
    assert model.labels_[3] == model.predict(X[[3]])[0] == 1
    assert model.labels_.sum() <= max(2, 0.02 * len(X))
    assert case == "more columns than rows" or model.explain(X[[3]])[0].startswith("x0 ")


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("n_rows", [2, 3, 5])
def test_a_handful_of_rows(method, n_rows):
    X = noise(n_rows, 3)
    model = Lotus(method).fit(X)
    assert np.isfinite(model.decision_scores_).all()
    assert all(model.explain(X))


def test_a_sorted_table_is_not_judged_by_its_first_rows():
    X = np.vstack([noise(15_000, 2) + 30, noise(45_000, 2)])
    labels = Lotus().fit(X).labels_
    assert labels[15_000:].mean() < 0.01


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (np.ones((30, 3)), "All rows are equal"),
        (noise(1, 3), "only one row"),
        (np.empty((0, 3)), "0 sample"),
    ],
)
def test_nothing_to_compare(X, cause):
    with pytest.raises(ValueError, match=cause):
        Lotus().fit(X)


def test_rows_of_another_width_are_refused(planted):
    with pytest.raises(LotusError, match="4 features"):
        Lotus().fit(planted).decision_function(planted[:, :4])
