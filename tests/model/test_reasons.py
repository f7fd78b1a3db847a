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
    reason = model.explain(table[:1])[0]
    assert set(re.findall(r"([a-z]+\d*) 1\d\d\b", reason)) - {"have"} == {"height", "span"}
    for value, low, high in re.findall(
        r"(\d+); rows with .*? usually have ([\d.]+)-([\d.]+)", reason
    ):
        assert not float(low) <= float(value) <= float(high)


def test_the_planted_errors_of_the_example(example):
    orders = pd.read_csv(example, dtype=str)
    found = (
        Lotus().fit(orders).inspect(orders).findings.drop_duplicates("row").fillna({"column": ""})
    )
    planted = {137: "amount", 402: "weight_kg", 655: "country", 890: "date", 1111: "delivery_days"}
    planted |= {1360: "amount", 1588: "items", 560: "order_id", 700: "postage", 701: "postage"}
    planted |= {
        760: "total",
        820: "delivered",
        950: "delivered",
        1199: "order_id",
        1200: "order_id",
    }
    planted |= dict.fromkeys([1020, *range(1400, 1408), *range(1700, 1706)], "depot_celsius")
    planted |= {1901: "", 1951: ""}
    for column, wrong in {
        "weight_kg": (orders["weight_kg"] == "5.1") & (orders["department"] == "books"),
        "country": (orders["city"] == "Paris") & (orders["country"] == "NL"),
        "department": orders["department"] == "kitchn",
    }.items():
        planted[wrong.idxmax()] = column
    assert set(found.index) == set(planted)
    # Of two cells that contradict each other, either may lead, but the reason names the spoilt one.
    assert all(column in found.at[row, "reason"] for row, column in planted.items())
    assert (found["column"] == pd.Series(planted).sort_index()).mean() >= 0.9
