import numpy as np
import pandas as pd
import pytest

from lotus_od import Lotus, LotusError


@pytest.mark.parametrize("months", [[1], [1, 2]])
def test_ordinary_rows_of_a_later_month_are_not_flagged(export, months, tmp_path):
    Lotus().fit(pd.concat(map(export, months))).save(tmp_path / "model")
    model, later = Lotus.load(tmp_path / "model"), export(9)
    later.loc[5, ["placed", "due"]] = "2055-09-01", "2055-09-04"
    later.loc[6, "amount"], later.loc[7, "due"] = 90_000, "2025-08-01"
    for flags in (model.predict(later), model.inspect(later).scores["is_outlier"].to_numpy()):
        assert flags[[5, 6, 7]].all() and flags.mean() < 0.01
    assert model.decision_function(later[8:9])[0] == model.decision_function(later)[8]


@pytest.mark.parametrize("rows", [1500, 12_000])
def test_a_wrong_year_stands_out_in_its_own_table(export, rows):
    table = export(1, rows)[["placed", "amount"]]
    wrong = np.arange(10, 16)
    table.loc[wrong, "placed"] = "2026-01-05"
    model = Lotus().fit(table)
    assert model.labels_[wrong].all()
    np.testing.assert_array_equal(model.decision_function(table), model.decision_scores_)
    march = export(3)[["placed", "amount"]]
    march.loc[9, "placed"] = "2026-03-05"
    assert model.inspect(march).findings.query("column == 'placed'")["row"].tolist() == [10]


def test_another_value_in_a_constant_column_is_flagged(export):
    model = Lotus().fit(export(1).assign(errors=0, rate=1.5))
    later = export(2)[:4].assign(errors=[0, 5000, 0, 0], rate="1.50")
    later.loc[2, "status"] = "FAILED"
    assert model.predict(later).tolist() == [0, 1, 1, 0]
    assert model.explain(later)[1].startswith("errors is 5000")


def test_a_dismissed_row_stays_quiet_when_it_recurs(export):
    table = export(1)[["placed", "amount", "celsius"]]
    table.loc[3, "amount"] = 90_000
    model = Lotus().fit(table).feedback(table[3:4], [False])
    again = table.iloc[[3, 3]].assign(placed="2025-02-01", amount=[90_000, 900_000])
    assert model.predict(again).tolist() == [0, 1]
    assert model.accept(export(2)[list(table)]).predict(again).tolist() == [0, 1]


def test_clean_rows_are_never_flagged_and_new_ones_are_held_to_them(lotus, tmp_path):
    rng = np.random.default_rng(0)
    angles = rng.random(800) * 2 * np.pi
    ring = np.column_stack([np.cos(angles), np.sin(angles), rng.normal(size=800)]).round(4)
    good = np.vstack([ring[:600], ring[:3], [[1, 0, 40]] * 4])
    assert Lotus().fit(good).labels_[-4:].all()
    model = Lotus(clean=True).fit(good)
    assert not model.labels_.any() and not model.predict(good).any()
    assert model.inspect(good).findings.empty
    assert model.predict([[1, 0, 40], [1, 0, 4000], [0, 0, 0]]).tolist() == [0, 1, 1]
    assert model.predict(ring[600:]).mean() < 0.02

    pd.DataFrame(good, columns=list("abc")).to_csv(tmp_path / "good.csv", index=False)
    assert "Nothing stands out" in lotus(
        "detect", tmp_path / "good.csv", "--clean", "--out", tmp_path
    )
    with pytest.raises(LotusError, match="no outliers to count"):
        Lotus(clean=True, n_outliers=3).fit(good)
