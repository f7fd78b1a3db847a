import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

from lotus_od import Lotus


@pytest.mark.parametrize("load", [load_breast_cancer, load_diabetes, load_wine])
def test_the_first_reason_names_the_cell_that_was_spoilt(load):
    table = load(as_frame=True).data.rename(columns=lambda name: f"<{name}>")
    rng = np.random.default_rng(0)
    rows = rng.choice(len(table), len(table) // 30, replace=False)
    columns = rng.choice(table.columns, len(rows))
    spread = table.std()
    for row, column in zip(rows, columns, strict=True):
        table.loc[row, column] += rng.choice([-1, 1]) * rng.uniform(10, 40) * spread[column]
    model = Lotus().fit(table)
    found = model.labels_[rows] == 1
    named = np.char.startswith(model.explain(table.iloc[rows]), columns.astype(str))
    assert found.mean() >= 0.8
    assert named[found].mean() >= 0.9


@pytest.mark.parametrize("other_columns", [1, 15])
def test_a_row_that_is_odd_only_as_a_combination(other_columns):
    rng = np.random.default_rng(0)
    height = rng.uniform(150, 200, 1500)
    table = pd.DataFrame({"height": height, "span": height + rng.normal(0, 1.5, 1500)})
    table[[f"other{at}" for at in range(other_columns)]] = rng.normal(size=(1500, other_columns))
    table.loc[0, ["height", "span"]] = 158, 192
    model = Lotus().fit(table)
    assert model.labels_[0] == 1
    reasons = [reason.split() for reason in model.explain(table[:1])[0].split("; ")]
    assert {words[0] for words in reasons} == {"height", "span"}
    for _, value, _, typical in reasons:
        low, high = map(float, re.findall(r"[\d.]+", typical))
        assert not low <= float(value) <= high


def test_the_planted_errors_of_the_example(example):
    orders = pd.read_csv(example, dtype=str)
    planted = {137: "amount", 402: "weight_kg", 655: "country", 890: "date"}
    planted |= {1111: "delivery_days", 1360: "amount", 1588: "items"}
    model = Lotus().fit(orders)
    assert model.labels_[list(planted)].all()
    reasons = model.explain(orders.iloc[list(planted)])
    assert [reason.split()[0] for reason in reasons] == list(planted.values())
    assert reasons[0].startswith("amount 9,400 (typical ")
