import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, ks_2samp

from lotus_od import Lotus, LotusError
from lotus_od.changes.change import Share, distance
from lotus_od.changes.change import Tests as Significance


@pytest.fixture(scope="module")
def model(export):
    return Lotus().fit(export(3))


def changes(model, table):
    return [(row.column, row.kind) for row in model.inspect(table).changes.fillna("").itertuples()]


def some(column, value):
    return column.astype(object).mask(column.index % 4 == 0, value)


def dates(column, **offset):
    return (pd.to_datetime(column) + pd.DateOffset(**offset)).dt.strftime("%Y-%m-%d")


@pytest.mark.parametrize(
    ("column", "broken", "kind", "words"),
    [
        ("amount", lambda c: 0, "constant", "is 0 in every row"),
        ("amount", lambda c: some(c, 0), "constant", "is 0 in 25%"),
        ("amount", lambda c: np.nan, "empty", "empty in 100%"),
        ("region", lambda c: some(c, None), "empty", "empty in 25%"),
        ("amount", lambda c: some(c, "error"), "type", "not a number in 25%"),
        ("amount", lambda c: c / 100, "unit", "divided by 100 (a factor of 0.01)"),
        ("amount", lambda c: -c, "unit", "multiplied by -1"),
        ("weight", lambda c: (c * 2.20462).round(2), "unit", "multiplied by 2.205"),
        ("celsius", lambda c: c * 1.8 + 32, "unit", "Celsius to Fahrenheit"),
        ("meter", lambda c: c * 1000, "unit", "multiplied by"),
        ("celsius", lambda c: c + 4, "shift", "has shifted"),
        ("amount", lambda c: c.round(), "format", "lost its decimals"),
        ("order_id", lambda c: c.str[2:], "format", 'like "09", and was like "A-9"'),
        ("order_id", lambda c: c.str[:-1], "repeats", "repeats an earlier value"),
        ("due", lambda c: pd.to_datetime(c).dt.strftime("%d/%m/%Y"), "format", "is written like"),
        ("region", lambda c: c.replace("west", "W"), "new_levels", '"W"'),
        ("region", lambda c: c.replace("west", "east"), "lost_levels", "west"),
        ("status", lambda c: some(c, "failed"), "varies", "was constant"),
        ("freight", lambda c: c.to_numpy()[::-1], "relation", "no longer goes with weight"),
        ("amount", lambda c: c * np.where(c.index % 12, 1, 1000), "findings", "findings in 8%"),
    ],
)
def test_a_breakage_is_the_one_change(model, export, column, broken, kind, words):
    april = export(4)
    found = model.inspect(april.assign(**{column: broken(april[column])})).changes
    assert found[["column", "kind"]].values.tolist() == [[column, kind]]
    assert words in found["reason"][0]


def test_dates_and_rows_that_come_again(model, export):
    march, april = export(3), export(4)
    assert changes(model, pd.concat([april, april])) == [("", "duplicates")]
    assert changes(model, march[:1200]) == [("placed", "repeated_period")]
    assert ("placed", "backwards") in changes(model, export(1))
    ahead = april.assign(placed=dates(april["placed"], years=30), due=dates(april["due"], years=30))
    assert changes(model, ahead) == [("placed", "shift"), ("due", "shift")]


def test_swapped_columns_and_a_broken_day_in_a_growing_export(model, export):
    april = export(4)
    swapped = april.assign(amount=april["celsius"], celsius=april["amount"])
    assert changes(model, swapped) == [("amount", "swap"), ("celsius", "swap")]
    growing = pd.concat([export(3), april[:50].assign(amount=np.nan)])
    assert changes(model, growing) == [("amount", "empty")]


def test_a_dismissed_check_still_sees_far_larger_values_and_far_more_of_them(export):
    march, april = export(3), export(4)
    march.loc[[1, 2], "amount"] = 8000, 9000
    model = Lotus().fit(march).feedback(march[1:3], [False, False])
    april.loc[[1, 2], "amount"] = 8500, 8_500_000
    assert model.predict(april[1:3]).tolist() == [0, 1]
    assert model.explain(april[2:3])[0].startswith("amount 8,500,000 (typical")
    april.loc[:199, "amount"] += 8000
    assert changes(model, april) == [("amount", "findings")]
    with pytest.raises(LotusError, match="too few"):
        model.accept(april[:5])


def test_honest_files_are_no_change(model, export):
    april = export(4)
    one_day, growing = april[april["placed"] == "2025-04-09"], pd.concat([export(3), april])
    respelt = april.assign(
        region=april["region"].str.upper(), placed=pd.to_datetime(april["placed"])
    )
    for table in (
        export(3),
        april,
        export(12),
        export(5, rows=30),
        one_day,
        growing,
        respelt,
        april[:1],
    ):
        assert changes(model, table) == []


@pytest.mark.parametrize("rows", [40, 300, 3000])
def test_no_random_half_differs_from_the_other(export, rows):
    table = export(3, rows).assign(rare=lambda t: t.index == 7, skewed=lambda t: t["amount"] ** 4)
    for seed in range(3):
        is_new = np.random.default_rng(seed).permutation(rows) % 2 == 0
        assert changes(Lotus().fit(table[~is_new]), table[is_new]) == []


def test_a_small_shift_is_no_change_however_many_rows_show_it():
    X = np.random.default_rng(0).normal(size=(40_000, 2))
    model = Lotus().fit(X[:20_000])
    assert changes(model, np.add(X[20_000:], [0.2, 0])) == []
    assert changes(model, np.add(X[20_000:], [1, 0])) == [("x0", "shift")]


def test_the_statistics_agree_with_scipy():
    rng = np.random.default_rng(0)
    for _ in range(50):
        a, b = np.sort(rng.poisson(4, 80)), np.sort(rng.poisson(5, 50))
        assert abs(distance(a, b)) == pytest.approx(ks_2samp(a, b, method="asymp").statistic)
        old, new = rng.integers(10), rng.integers(15, 50)
        chance = fisher_exact([[new, 50 - new], [old, 80 - old]], "greater").pvalue
        shares = Share(old, 80), Share(new, 50)
        assert Significance(1.3 * chance).has_risen(*shares, 0)
        assert not Significance(0.99 * chance).has_risen(*shares, 0)


def test_the_nightly_job(lotus, export, tmp_path):
    def saved(name, table):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        return tmp_path / f"{name}.csv"

    def night(month, code, **columns):
        table = export(month).assign(**columns)
        table.loc[:19, "celsius"] = 9999  # A known code, which the review has dismissed.
        table.loc[700, "amount"] = 250_000
        file = saved(month, table)
        said = lotus("score", model, file, "--out", tmp_path / "night", "--gate", code=code)
        return said, json.loads((tmp_path / "night/summary.json").read_text())

    march, model = export(3), tmp_path / "fit/model"
    march.loc[:19, "celsius"] = 9999
    verdicts = saved("verdicts", march[:20].assign(verdict="normal"))
    lotus("detect", saved("march", march), "--out", tmp_path / "fit", "--verdicts", verdicts)
    assert json.loads((tmp_path / "fit/summary.json").read_text())["changes"] == []
    _, summary = night(4, 0)
    assert [cause["rows"] for cause in summary["causes"]] == [1]

    in_grams = {"weight": lambda table: table["weight"] * 1000}
    said, summary = night(5, 3, **in_grams)
    assert said.startswith("The file has changed in one way:\n  weight seems to be in another unit")
    assert [set(change) for change in summary["changes"]] == [{"column", "kind", "reason"}]
    lotus("score", model, tmp_path / "5.csv", "--out", tmp_path / "night")

    earlier = model.read_bytes()
    said = lotus("accept", model, tmp_path / "5.csv", "--may-vary", "Status")
    assert said.startswith("Accepted: weight seems")
    assert (tmp_path / "fit/model-1").read_bytes() == earlier
    night(5, 0, **in_grams)
    _, summary = night(6, 0, **in_grams, status="done")
    assert [cause["rows"] for cause in summary["causes"]] == [1]
