"""Each kind of error, planted in a table of its own, is flagged in the right cell by its rule."""

import re

import numpy as np
import pandas as pd
import pytest

from lotus_od import Lotus, LotusError

SEEDS = pytest.mark.parametrize("seed", range(2))


def inspect(table, **settings):
    return Lotus(**settings).fit(table).inspect(table)


def assert_finds(table, rows, column, kind, reason, others=2, **settings):
    """Exactly these rows have the finding, and hardly any other row is flagged."""
    result = inspect(table, **settings)
    leading = result.findings.drop_duplicates("row")
    assert set(rows) <= set(leading.index)
    assert len(leading) <= len(rows) + others
    for _, finding in leading.loc[list(rows)].fillna({"column": ""}).iterrows():
        assert re.fullmatch(column, finding["column"])
        assert re.fullmatch(kind, finding["kind"])
        assert re.search(reason, finding["reason"]), finding["reason"]
    return result


def invoices(seed, rows=1500, vendors=60):
    rng = np.random.default_rng(seed)
    vendor = rng.integers(vendors, size=rows)
    usual = np.geomspace(20, 40_000, vendors)
    start = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 3e7, rows), unit="s")
    return pd.DataFrame(
        {
            "invoice_id": [f"INV-{at:05}" for at in range(rows)],
            "vendor_id": 2001 + vendor,
            "region": np.array(["north", "south", "central"])[vendor % 3],
            "amount": (usual[vendor] * rng.uniform(0.85, 1.15, rows)).round(2),
            "start_time": start,
            "stop_time": start + pd.to_timedelta(rng.gamma(4, 150, rows).round(), unit="s"),
        }
    )


def sensors(seed, length=400):
    """Three stations under one sky, in a shuffled file."""
    rng = np.random.default_rng(seed)
    sky = 60 + 20 * np.sin(np.arange(length) / 40) + rng.normal(0, 0.3, length).cumsum()
    times = pd.date_range("2025-03-01", periods=length, freq="h")
    parts = (
        pd.DataFrame({"station": name, "at": times, "temp": sky + rng.normal(0, 0.4, length)})
        for name in ("Aston", "Brill", "Cole")
    )
    return pd.concat(parts, ignore_index=True).round({"temp": 2}).sample(frac=1, random_state=seed)


@SEEDS
@pytest.mark.parametrize("vendors", [8, 150])
def test_an_amount_that_is_wrong_for_its_vendor(seed, vendors):
    table = invoices(seed, vendors=vendors)[["vendor_id", "amount"]]
    row = table.index[table["vendor_id"] == 2002][0]
    table.loc[row, "amount"] = 4020
    result = assert_finds(
        table, [row], "amount", "group", "^amount 4,020; vendor_id 2002 usually has", others=7
    )
    ends = list(map(float, result.findings.at[row, "expected"].split("-")))
    fellows = table["amount"][table["vendor_id"] == 2002].drop(row)
    assert fellows.min() - 0.1 <= min(ends) <= max(ends) <= fellows.max() + 0.1


@SEEDS
def test_errors_in_a_tenth_of_a_column_do_not_switch_its_checks_off(seed):
    table = invoices(seed).astype({"amount": object})
    table.loc[:149, "amount"] *= 100
    table.loc[150:299, "region"] = [
        name[:at] + "q" + name[at:]
        for name, at in zip(table["region"][150:300], np.resize(range(5), 150), strict=True)
    ]
    found = inspect(table).findings
    assert (found["column"][found.index < 150] == "amount").sum() >= 110
    assert (found["column"][(found.index >= 150) & (found.index < 300)] == "region").sum() >= 110
    assert (found.index >= 300).sum() <= 12


@SEEDS
def test_a_value_that_the_other_columns_rule_out(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(1200, 2)), columns=["load", "speed"])
    table["heat"] = 50 + 6 * table["load"] + 3 * table["speed"] + rng.normal(0, 0.4, 1200)
    table["fuel"] = 9 + table["load"] - table["speed"] + rng.normal(0, 0.1, 1200)
    table.loc[5] = 0.5, 0.5, 44, 9
    assert_finds(table.round(2), [5], "heat|load", "relation", "heat 44.* usually have")


@SEEDS
def test_a_category_that_another_column_settles(seed):
    table = invoices(seed)
    row = table.index[table["region"] == "north"][3]
    table.loc[row, "region"] = "south"
    assert_finds(
        table, [row], "region", "dependency", r"^region south; vendor_id \d+ usually has north"
    )


@SEEDS
def test_a_pair_that_never_occurs(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(4, size=2000)
    fabric = (size + rng.integers(1, 4, 2000)) % 4
    fabric[0] = size[0]
    names = np.array([["small", "medium", "large", "huge"], ["wool", "silk", "linen", "cotton"]])
    table = pd.DataFrame({"size": names[0, size], "fabric": names[1, fabric]})
    assert_finds(
        table.assign(price=rng.normal(50, 5, 2000)),
        [0],
        "size|fabric",
        "dependency",
        "has that in 1 of",
    )


@SEEDS
def test_near_spellings_and_broken_formats(seed):
    table = invoices(seed).astype({"start_time": str})
    row = table.index[table["region"] == "central"][0]
    table.loc[row, "region"] = "cetnral"
    assert_finds(
        table, [row], "region", "spelling", '"cetnral" looks like a misspelling of "central"'
    )
    table.loc[row, ["region", "invoice_id"]] = "central", "INV90007"
    assert_finds(table, [row], "invoice_id", "format", "breaks the format AAA-99999")
    table.loc[row, ["invoice_id", "start_time"]] = (
        "INV-90007",
        table.at[row, "start_time"].replace("-", "/"),
    )
    assert_finds(table, [row], "start_time", "format", "breaks the format 9999-99-99")


def test_a_misspelt_word_in_free_text():
    rng = np.random.default_rng(0)
    words = ["replaced", "filter", "checked", "pressure", "valve", "cleaned", "sensor", "housing"]
    notes = [f"{' '.join(rng.choice(words, 4))} {at}" for at in range(600)]
    notes[9] = "checked presure valve 9"
    table = pd.DataFrame({"note": notes, "hours": rng.gamma(3, size=600).round(1)})
    assert_finds(table, [9], "note", "spelling", '"presure" in note looks like .* "pressure"')


@pytest.mark.parametrize(("code", "count"), [(9999, 1), (9999, 300), (-999, 40), (0, 100)])
def test_a_sentinel_is_one_cause_however_common(code, count):
    rng = np.random.default_rng(count)
    table = pd.DataFrame(
        {"pressure": rng.normal(1013, 7, 2000).round(1), "wind": rng.gamma(3, 3, 2000).round(1)}
    )
    table.loc[: count - 1, "pressure"] = code
    result = assert_finds(table, range(count), "pressure", "sentinel", r"\(typical 1,00\d.*-1,02\d")
    assert result.causes.iloc[0].tolist() == [1, f"pressure is {code}", count]


@SEEDS
def test_duplicates_repeated_keys_and_a_record_under_a_new_key(seed):
    table = invoices(seed)
    table.loc[900] = table.loc[76]
    assert_finds(table, [900], "", "duplicate", "^same as row 77$")
    table.loc[900, "invoice_id"] = "INV-00900"
    assert_finds(table, [900], "", "same_record", "^same as row 77 but for invoice_id$")
    table = invoices(seed)
    table.loc[900, "invoice_id"] = "INV-00076"
    assert_finds(table, [76, 900], "invoice_id", "repeated_key", "INV-00076 also in row (77|901)")


def test_equal_rows_are_no_error_where_chance_makes_them():
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (1500, 5)))
    assert table.duplicated().sum() > 200
    assert inspect(table).findings.empty


@SEEDS
def test_sums_and_products(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"quantity": rng.integers(1, 20, 800), "price": rng.uniform(5, 50, 800).round(2)}
    )
    table["net"] = (table["quantity"] * table["price"]).round(2)
    table["freight"] = rng.gamma(3, 20, 800).round(2)
    table["total"] = (table["net"] + table["freight"]).round(2)
    table.loc[3] = 6, 20, 120, 50, 260
    assert_finds(table, [3], "total|freight", "formula", r"net \+ freight")
    table.loc[3] = 6, 20, 400, 50, 450
    assert_finds(
        table, [3], "net|price|quantity", "formula", r"quantity \* price|price \* quantity"
    )


@SEEDS
def test_a_stop_before_its_start_and_one_long_after(seed):
    table = invoices(seed)
    table.loc[:4, "stop_time"] = table["start_time"][:5] - pd.Timedelta(minutes=4)
    result = assert_finds(table, range(5), "st.*_time", "order", "^stop_time is before start_time")
    assert result.causes["rows"].max() == 5
    table = invoices(seed)
    table.loc[7, "stop_time"] += pd.Timedelta(days=9)
    assert_finds(table, [7], "st.*_time", "duration", "^stop_time is 9 days after start_time")


@SEEDS
def test_both_cells_of_a_swap_are_named(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        rng.normal([70, 172, 40], [9, 8, 10], (400, 3)).round(), columns=["weight", "height", "age"]
    )
    table.loc[11, ["weight", "height"]] = 166, 57
    result = assert_finds(
        table, [11], "weight|height", "swap", "weight 166 and height 57 look swapped"
    )
    assert set(result.findings.loc[[11], "column"]) == {"weight", "height"}


@SEEDS
def test_a_spike_in_a_shuffled_file(seed):
    table = sensors(seed)
    table.loc[460, "temp"] -= 15
    assert_finds(table, [460], "temp", "spike|group", "^temp ")
    assert_finds(table[table["station"] == "Brill"], [460], "temp", "spike", "is a spike")


@SEEDS
def test_a_stuck_value(seed):
    table = sensors(seed)
    table.loc[range(461, 473), "temp"] = table.at[460, "temp"]
    result = assert_finds(
        table, range(461, 473), "temp", "stuck", "for station Brill .*13 in a row"
    )
    assert result.causes["rows"].max() == 12


@SEEDS
def test_a_block_in_another_unit(seed):
    table, rows = sensors(seed), list(range(830, 900))
    table.loc[rows, "temp"] = ((table.loc[rows, "temp"] - 32) / 1.8).round(2)
    result = assert_finds(table, rows, "temp", "unit", "is in another unit for station Cole")
    assert result.causes["rows"].max() == 70
    expected = result.findings.loc[rows, "expected"].astype(float)
    np.testing.assert_allclose(expected, sensors(seed).loc[rows, "temp"], atol=0.1)


def test_the_user_can_name_the_time_and_the_entity():
    table = sensors(0).rename(columns={"at": "position"})
    table["position"] = (table["position"] - table["position"].min()).dt.total_seconds() / 7000
    table.loc[range(461, 473), "temp"] = table.at[460, "temp"]
    assert "stuck" not in set(inspect(table).findings["kind"])
    assert_finds(
        table, range(461, 473), "temp", "stuck", "Brill", entity="Station", time="position"
    )
    for settings, cause in [
        ({"time": "station"}, "must hold dates or numbers"),
        ({"time": "positoin"}, "Did you mean 'position'"),
        ({"entity": "station"}, "Name the time too"),
        ({"time": "position", "ignore": ["position"]}, "is ignored"),
    ]:
        with pytest.raises(LotusError, match=cause):
            inspect(table, **settings)


@SEEDS
def test_a_row_that_is_odd_only_as_a_whole(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(1000, 30)))
    table.loc[4] = rng.choice([-2.6, 2.6], 30)
    assert_finds(table, [4], "", "unusual", "^unusual as a whole")


def test_a_rare_level_does_not_hide_a_gross_value():
    rng = np.random.default_rng(0)
    late = rng.exponential(25, 2000).round()
    table = pd.DataFrame({"carrier": rng.choice(["UA", "DL", "B6"], 2000), "left": late})
    table["arrived"] = (late + rng.normal(0, 8, 2000)).round()
    table.loc[0] = "HA", 1301, 1272
    assert re.search("1,301|1,272", inspect(table).scores.at[0, "outlier_reason"])


@SEEDS
def test_flags_do_not_depend_on_the_seed_or_on_any_order(seed, example):
    orders = pd.read_csv(example, dtype=str).drop([1901, 1951])
    first = set(inspect(orders).findings.index)
    shuffled = orders.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    second = set(inspect(shuffled, random_state=seed + 1).findings.index)
    assert len(first ^ second) <= 0.15 * len(first | second)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(2, 1.2, n).round(2),
        lambda rng, n: rng.poisson(0.4, n),
        lambda rng, n: rng.exponential(80, n).round(2) * (rng.random(n) < 0.15),
        lambda rng, n: rng.choice([0, 50, 100], n, p=[0.03, 0.07, 0.9]),
        lambda rng, n: rng.zipf(2.5, n),
    ],
    ids=["skewed", "counts", "many zeros", "few states", "power law"],
)
def test_healthy_noise_is_left_alone(draw):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: draw(rng, 3000) for name in "abcd"})
    assert inspect(table).scores["is_outlier"].mean() <= 0.005
