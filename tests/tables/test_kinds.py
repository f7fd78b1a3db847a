"""Digits that are no quantity, quantities that are more than digits, and kinds that users set."""

import numpy as np
import polars as pl
import pytest

from lotus_od import Lotus, LotusError
from lotus_od.tables import ColumnOptions, Encoder, fit_sample

RNG = np.random.default_rng(0)
WHOLE = RNG.integers(10_000, 999_999, 600)
AMOUNTS = RNG.uniform(100, 900, 600).round(2)


def fitted(cells, name="it", **options):
    table = pl.DataFrame({name: cells, "other": np.arange(len(cells)) / 7})
    encoder = Encoder.fit(table, ColumnOptions(**options))
    return encoder.columns[0].kind, encoder.transform(table).values.get(name)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        (
            "InvNum",
            [f"{n}" if at > 300 else f"{n % 9999:04}J10" for at, n in enumerate(WHOLE)],
            "identifier",
        ),
        ("po_number", WHOLE // 2 * 2, "identifier"),
        ("it", [f"{n}" if at % 5 else f"{n}-IN" for at, n in enumerate(WHOLE)], "identifier"),
        ("it", [f"{n}A" for n in WHOLE], "identifier"),
        ("it", RNG.choice(["1Fam", "2fmCon", "Duplex"], 600, p=[0.9, 0.05, 0.05]), "category"),
        ("it", RNG.choice(["1Story", "2Story"], 600), "category"),
        ("it", RNG.choice(["3G", "4G", "5G"], 600), "category"),
        ("it", RNG.choice(["2K", "4K", "8K"], 600), "category"),
        ("it", RNG.choice(["1st", "2nd", "4th", "5th", "6th"], 600), "category"),
        ("it", RNG.choice(["720p", "1080p"], 600), "category"),
        ("it", RNG.choice(["12A", "12B", "14B", "14C"], 600), "category"),
        ("Kundennummer", WHOLE // 1000 + 50_000, "identifier"),
        ("sales_by_zip", WHOLE, "number"),
        ("no2", WHOLE // 100, "number"),
        ("item_num", WHOLE % 90, "number"),
        ("lines of code", WHOLE // 100, "number"),
        ("it", [f"{n % 24}:{n % 60:02}" for n in WHOLE], "date"),
        ("it", [f"{n % 50}:{n % 60:02}" for n in WHOLE], "number"),
        ("lap", [f"1:{n % 60:02}" for n in WHOLE], "number"),
    ],
)
def test_a_kind_holds_in_every_slice(name, cells, kind):
    for rows in slice(None), slice(100), slice(250, 350), slice(-100, None):
        assert fitted(cells[rows], name)[0] == kind


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5K", "943", "2.5M", "1.1k", "3B"], [1500, 943, 2.5e6, 1100, 3e9]),
        (["$1.5M", "$2M", "-$0.5M"], [1.5e6, 2e6, -5e5]),
        (["1,5 K", "943", "2,25 K"], [1500, 943, 2250]),
        (["1.2 million", "3 million", "2 billion"], [1.2e6, 3e6, 2e9]),
        (["950000", "1.2M", "875000"], [950_000, 1.2e6, 875_000]),
        (["30m", "7m", "12.5m", "78"], [30, 7, 12.5, 78]),
        (["2.2G", "861M", "178K"], [2.2e9, 861e6, 178e3]),
        (["4.1T", "734B", "7.5M"], [4.1e12, 734e9, 7.5e6]),
        (["$3.5MM", "$404K"], [3.5e6, 404e3]),
        (["8.1K views", "943 views", "2.5M views"], [8100, 943, 2.5e6]),
        (["716 m", "2.5 km", "80 m"] * 3, [716, 2500, 80] * 3),
        (["574ms", "4.5s", "120ms"] * 3, [574, 4500, 120] * 3),
        (["12.5mm", "30mm"], [12.5, 30]),
        (["250 g", "500 g"], [250, 500]),
        (["993円", "1,200円"], [993, 1200]),
        (["$587/mo", "$1,200/mo"], [587, 1200]),
        (["R660.50", "R12.00"], [660.5, 12]),
        (["580,- €", "12,50 €"], [580, 12.5]),
        (["3:54", "4:28"], [234, 268]),
        (["1-06:35:00", "02:00:00", "2-00:00:00"], [110_100, 7200, 172_800]),
        (["293.1 K", "300 K"], [293.1, 300]),
        (["R$ 800.00", "R$ 1,200.50", "-R$ 3.00"], [800, 1200.5, -3]),
        (["R$ 800,00", "R$ 1.200,50"], [800, 1200.5]),
        (["SEK 449.80", "SEK -12.00"], [449.8, -12]),
        (["XOF 449.80", "XOF 12.00"], [449.8, 12]),
        (["Rs. 500", "Rs. 1,250.50"], [500, 1250.5]),
        (["12,50 zł", "7,00 zł"], [12.5, 7]),
        (["450 m2", "72,5 m²"], [450, 72.5]),
        (["1 day", "2 days", "14 days"], [1, 2, 14]),
        (["12 widgets", "1 widget", "30 widgets"], [12, 1, 30]),
        (["24:39", "59:30", "7:05"], [1479, 3570, 425]),
        (["59:30", "1:02:03", "48:00.5"], [3570, 3723, 2880.5]),
        (["0 days 02:32:00", "1 days 00:00:01", "-1 days +23:00:00"], [9120, 86_401, -3600]),
        (["1h 30m", "45m", "PT2H5S"], [5400, 2700, 7205]),
    ],
)
def test_quantities_in_any_spelling(cells, values):
    kind, read = fitted(cells)
    assert (kind, read.tolist()) == ("number", values)


@pytest.mark.parametrize("share", [0.05, 0.4])
@pytest.mark.parametrize(("dollars", "yen"), [("${:.2f}", "¥{:.0f}"), ("{:.2f} USD", "{:.0f} JPY")])
def test_each_amount_is_judged_within_its_currency(dollars, yen, share):
    rng = np.random.default_rng(1)
    amounts = rng.normal(800, 60, 600).round(2)
    cells = [yen.format(150 * a) if rng.random() < share else dollars.format(a) for a in amounts]
    cells[10] = dollars.format(120_000)  # Usual in yen.
    cells[20] = yen.format(800)
    table = pl.DataFrame({"price": cells, "other": rng.normal(size=600)})
    amounts[[10, 20]] = 120_000, 5.33
    result, converted = (
        Lotus().fit(t).inspect(t) for t in (table, table.with_columns(price=amounts))
    )
    assert result.findings["row"].equals(converted.findings["row"])
    assert result.findings["row", "column"].rows()[:2] == [(11, "price"), (21, "price")]
    assert result.findings["expected"][1].startswith("10")  # About 108,000 yen.
    assert dollars.format(120_000) in result.findings["reason"][0]


def test_a_few_percentages_among_plain_numbers_are_not_guessed_at():
    _, values = fitted([f"{a}%" if at % 5 == 0 else f"{a}" for at, a in enumerate(AMOUNTS)])
    assert np.isnan(values).tolist() == [at % 5 == 0 for at in range(len(AMOUNTS))]


def test_a_lone_foreign_currency_is_named():
    table = pl.DataFrame({"price": ["€512.00", *(f"${a}" for a in AMOUNTS)]})
    reasons = Lotus().fit(table).inspect(table).findings["reason"].to_list()
    assert reasons == ['price "€512.00" is not a number in $']


@pytest.mark.parametrize(("levels", "kind"), [(15_000, "category"), (25_000, "text")])
def test_levels_are_counted_in_the_whole_table(levels, kind):
    shops = np.random.default_rng(0).integers(levels, size=100_000)
    table = pl.DataFrame({"shop": [f"shop {n}" for n in shops], "n": shops % 7})
    sample, _ = fit_sample(table, 10_000, 0)
    assert Encoder.fit(sample, whole=table).columns[0].kind == kind
    asked = ColumnOptions(kinds={"shop": "category"})
    if kind == "text":
        with pytest.raises(LotusError, match="limit is 20,000"):
            Encoder.fit(sample, asked, table)
    else:
        assert len(Encoder.fit(sample, asked, table).coders["shop"].keys) == len(set(shops))


@pytest.mark.parametrize("kind", ["number", "category", "boolean", "date", "identifier", "text"])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("it", [1] * 40),
        ("it", [None] * 40),
        ("it", [[1], [2]] * 20),
        ("it", ["1Fam", "2Story"] * 20),
        ("it", ["6:30", "7:45"] * 20),
        ("it", np.arange(40).astype("datetime64[D]")),
        ("verdict", ["outlier", "normal"] * 20),
    ],
)
def test_a_kind_that_is_set_is_obeyed_or_refused(name, cells, kind):
    table = pl.DataFrame({name: cells, "other": AMOUNTS[:40]})
    try:
        model = Lotus(kinds={name: kind}).fit(table)
    except LotusError as error:
        assert f"{name!r} is set to be a {kind}, but" in str(error)
    else:
        assert model.columns_[0].kind == kind
        assert np.isfinite(model.inspect(table).scores["outlier_score"].to_numpy()).all()


def test_a_column_set_to_be_a_number_loses_any_word():
    assert fitted(["1Fam", "2Story", "No. 7"], kinds={"it": "number"})[1].tolist() == [1, 2, 7]
    with pytest.raises(LotusError, match="neither yes nor no"):
        fitted([1, 2] * 20, kinds={"it": "boolean"})
    with pytest.raises(LotusError, match="also ignored"):
        fitted([1, 2, 4], kinds={"it": "number"}, ignore=["it"])


def test_a_tables_own_verdict_is_data_and_a_review_is_not():
    own = {"verdict": ["yes", "no"] * 3, "is_outlier": [0, 1] * 3, "age": [3, 9, 4, 1, 7, 7]}
    assert list(Encoder.fit(pl.DataFrame(own)).coders) == list(own)
    results = dict.fromkeys(["outlier_score", "outlier_rank", "outlier_reason"], range(6))
    assert list(Encoder.fit(pl.DataFrame(own | results)).coders) == ["verdict", "age"]
    typed_in = pl.DataFrame(own | results | {"Verdict": ["y", None] * 3})
    assert list(Encoder.fit(typed_in).coders) == ["verdict", "age"]
    downloaded = pl.DataFrame({"age": own["age"], "verdict": ["outlier", "Normal"] * 3})
    assert list(Encoder.fit(downloaded).coders) == ["age"]


def test_a_sum_holds_in_each_currency():
    rng = np.random.default_rng(0)
    in_yen = rng.random(600) < 0.04
    net, tax = (rng.uniform(50, 150, (2, 600)) * np.where(in_yen, 150, 1)).round(2)
    total = net + tax + 40 * (np.arange(600) == in_yen.argmin())
    table = pl.DataFrame(
        {
            name: [
                f"{'$¥'[int(yen)]}{value:.2f}" for yen, value in zip(in_yen, values, strict=True)
            ]
            for name, values in {"net": net, "tax": tax, "total": total}.items()
        }
    )
    assert set(Lotus().fit(table).inspect(table).findings["row"]) == {in_yen.argmin() + 1}
