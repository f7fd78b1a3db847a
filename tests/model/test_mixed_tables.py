"""Tables with categories, dates and derived columns, as analysts have them."""

import numpy as np
import pandas as pd
import pytest

from lotus_od import Lotus


def invoices(seed=0, start="2025-01-01", rows=600):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"quantity": rng.integers(1, 20, rows)})
    table["price"] = rng.uniform(5, 50, rows).round(2)
    table["total"] = (table["quantity"] * table["price"]).round(2)
    table["currency"] = rng.choice(["EUR", "USD", "GBP"], rows, p=[0.6, 0.3, 0.1])
    table["date"] = pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 90, rows), unit="D")
    table["due"] = table["date"] + pd.Timedelta(days=30)
    return table


@pytest.mark.parametrize("seed", range(3))
def test_a_minority_is_no_outlier_and_buries_no_error(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(500, 2)), columns=["a", "b"])
    table["kind"] = rng.choice(list("xyz"), 500, p=[0.6, 0.3, 0.1])
    table["member"] = rng.random(500) < 0.15
    assert Lotus().fit(table).labels_.sum() <= 5
    table.loc[0, "a"] = 6
    assert Lotus().fit(table).decision_scores_.argmax() == 0


def test_a_total_that_is_not_the_product():
    table = invoices()
    table.loc[7, ["quantity", "price", "total"]] = 6, 9.99, 599.4
    model = Lotus().fit(table)
    assert model.decision_scores_.argmax() == 7
    assert model.labels_[7] == 1
    assert model.explain(table[7:8])[0] == "total 599.4; quantity * price is 59.94"
    assert model.explain(table[:0]) == []


def test_a_later_period_is_judged_within_itself(lotus, tmp_path):
    Lotus().fit(invoices()).save(tmp_path / "model")
    later = invoices(seed=1, start="2026-07-01")
    later.loc[3, "due"] -= pd.Timedelta(days=365)
    later.to_csv(tmp_path / "later.csv", index=False)
    assert "own period" in lotus(
        "score", tmp_path / "model", tmp_path / "later.csv", "--out", tmp_path
    )
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert scores["is_outlier"].mean() < 0.03
    assert scores.at[3, "outlier_rank"] == 1
    assert "due is before date (2025-" in scores.at[3, "outlier_reason"]


def test_unreadable_cells_too_many_to_flag_are_reported(lotus, tmp_path):
    table = invoices().astype({"price": object})
    table.loc[:59, "price"] = "ask"
    table.to_csv(tmp_path / "t.csv", index=False)
    said = lotus("detect", tmp_path / "t.csv", "--out", tmp_path)
    assert 'price: 10% of the cells are not a number, such as "ask"' in said


def test_the_users_own_is_outlier_column_is_kept(lotus, tmp_path):
    invoices().assign(is_outlier=np.arange(600) % 9 == 0).to_csv(tmp_path / "t.csv", index=False)
    lotus("detect", tmp_path / "t.csv", "--out", tmp_path, "--label", "is_outlier")
    assert pd.read_csv(tmp_path / "scores.csv")["is_outlier (input)"].sum() == 67
