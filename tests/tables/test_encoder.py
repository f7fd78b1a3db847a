import datetime as dt
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lotus_od.errors import LotusError
from lotus_od.storage.archive import read_archive, write_archive
from lotus_od.storage.codec import decode, encode
from lotus_od.tables import (
    ColumnOptions,
    Encoder,
    as_table,
    fit_positions,
    fit_sample,
    open_table,
    read_labels,
)

N = 1_000


def describe(encoder, column, cell, similar):
    return encoder.describe_many(column, [cell], similar[None, :, encoder.features[column]])[0]


@pytest.fixture
def orders():
    rng = np.random.default_rng(0)
    hours = rng.integers(0, 300, N) * 24 + rng.integers(9, 17, N)
    return pl.DataFrame(
        {
            "order": np.arange(5_000, 5_000 + N),
            "amount": rng.uniform(20, 180, N).round(2),
            "country": rng.choice(["DE", "FR", "IT"], N, p=[0.6, 0.3, 0.1]),
            "city": [f"town {n}" for n in rng.zipf(1.4, N)],
            "paid": rng.random(N) < 0.8,
            "placed": [dt.datetime(2024, 1, 1) + dt.timedelta(hours=int(h)) for h in hours],
            "due": [dt.date(2024, 1, 1) + dt.timedelta(days=int(h // 24)) for h in hours],
            "discount": pl.Series(rng.integers(0, 9, N)).set(pl.Series(rng.random(N) < 0.3), None),
            "note": [f"call {'x' * (n % 9)} about {n}" for n in range(N)],
            "shop": "main",
        }
    )


def as_csv(table, tmp_path):
    table.write_csv(tmp_path / "table.csv")
    return open_table(tmp_path / "table.csv")


def plant(table, row, column, cell):
    return table.with_columns(table[column].cast(pl.String).clone().scatter(row, cell))


def faults(encoded):
    found = encoded.faults
    return list(zip(found.rows, found.columns, found.descriptions, strict=True))


def test_each_column_gets_its_kind(orders):
    encoder = Encoder.fit(orders)
    assert [column.kind for column in encoder.columns] == [
        *("identifier", "number", "category", "category", "boolean"),
        *("date", "date", "number", "text", "constant"),
    ]
    encoded = encoder.transform(orders)
    assert encoded.matrix.shape == (N, len(encoder.output_to_input))
    np.testing.assert_array_equal(encoded.matrix[:, 0], orders["amount"])
    gaps = encoded.matrix[:, encoder.features["discount"]][:, 1]
    np.testing.assert_array_equal(gaps, orders["discount"].is_null())
    assert not faults(encoded)


RANDOM = np.random.default_rng(1).choice(10**6, 300, replace=False)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("salary", RANDOM, "number"),
        ("salary", np.sort(RANDOM**2 // 10**3)[:100], "number"),
        ("paid", RANDOM, "number"),
        ("customerId", RANDOM, "identifier"),
        ("invoice no", RANDOM, "identifier"),
        ("store_id", RANDOM % 5, "category"),
        ("it", np.argsort(RANDOM), "identifier"),
        ("it", [f"{n:07}" for n in RANDOM], "identifier"),
        ("it", [f"AB-{n:07}" for n in RANDOM], "identifier"),
        ("it", RANDOM * 8 * 10**9 + 10**15, "identifier"),
        ("it", RANDOM + 10**15, "number"),
        ("it", ["1", "2", "3 or more"] * 100, "category"),
        ("it", ["1", "2", "abc", "4"], "number"),
        ("it", ["1.2.10", "1.3.11"] * 100, "category"),
        ("it", ["F", "M"] * 100, "category"),
        ("it", ["Yes", "no ", "YES"] * 100, "boolean"),
        ("it", ["x", None, None] * 100, "category"),
        ("it", ["?", "NA", None], "constant"),
        ("it", [[1], [2, 3]], "text"),
        ("order date", [20240131, 20240201, 20240203], "date"),
    ],
)
def test_kinds_follow_the_evidence(name, cells, kind):
    table = pl.DataFrame({name: cells, "other": np.arange(len(cells)) / 7})
    assert Encoder.fit(table).columns[0].kind == kind


def test_decisions_can_be_overridden(orders):
    options = ColumnOptions(ignore=("Amount",), kinds={"order": "number", "discount": "category"})
    kinds = {column.name: column.kind for column in Encoder.fit(orders, options).columns}
    assert (kinds["amount"], kinds["order"], kinds["discount"]) == ("ignored", "number", "category")
    with pytest.raises(LotusError, match="Did you mean 'amount'"):
        Encoder.fit(orders, ColumnOptions(ignore=("amout",)))
    with pytest.raises(LotusError, match="set to be a number"):
        Encoder.fit(orders, ColumnOptions(kinds={"country": "number"}))
    with pytest.raises(LotusError, match="limit is 20,000"):
        Encoder.fit(pl.DataFrame({"a": range(20_001)}), ColumnOptions(kinds={"a": "category"}))


def test_every_form_of_a_table_gives_the_same_matrix(orders, tmp_path):
    orders = orders.with_columns(pl.col("placed").dt.replace_time_zone("Asia/Tokyo"))
    orders.to_pandas().to_csv(tmp_path / "pandas.csv", index=False)
    forms = [
        orders,
        orders.with_columns(pl.col("country").cast(pl.Categorical)),
        orders.with_columns(pl.col("country").str.to_lowercase() + " "),
        as_table(orders.to_pandas()),
        as_table(orders.to_pandas().convert_dtypes()),
        as_table(orders.to_pandas().astype(object)),
        pl.concat(as_csv(orders, tmp_path).chunks()),
        pl.concat(open_table(tmp_path / "pandas.csv").chunks()),
    ]
    expected = Encoder.fit(orders).transform(orders).matrix
    for fitted in forms:
        encoder = Encoder.fit(fitted)
        for given in forms:
            np.testing.assert_array_equal(encoder.transform(given).matrix, expected)


def test_columns_match_by_name_and_rows_stand_alone(orders):
    encoder = Encoder.fit(orders)
    expected = encoder.transform(orders).matrix
    shuffled = orders.select(orders.columns[::-1]).drop("note").with_columns(extra=1)
    np.testing.assert_array_equal(encoder.transform(shuffled.rename(str.upper)).matrix, expected)
    for row in range(5):
        np.testing.assert_array_equal(encoder.transform(orders[row]).matrix[0], expected[row])
    with pytest.raises(LotusError, match=r"lacks .* 'amount', 'paid'"):
        encoder.transform(orders.drop("amount", "paid"))


def test_a_saved_encoder_is_the_same(orders, tmp_path):
    encoder = Encoder.fit(orders)
    write_archive(tmp_path / "model", "model", 1, encode(encoder))
    assert decode(Encoder, read_archive(tmp_path / "model", "model", {1: dict})) == encoder


@pytest.mark.parametrize(
    ("column", "cell", "fault", "reason"),
    [
        ("amount", "lost", "not a number", 'amount "lost" is not a number (typical '),
        ("amount", "?", "missing", "amount missing (typical "),
        ("amount", "inf", "infinite", "amount infinite (typical "),
        ("due", "n/a", "missing", "due missing (typical 2024-"),
        ("due", "2024-02-30", "not a real date", 'due "2024-02-30" is not a real date (typical 20'),
        ("paid", "maybe", "neither yes nor no", 'paid "maybe" is neither yes nor no (typical '),
        ("country", "XX", "a rare value", 'country "XX" (typical DE, FR)'),
        ("country", None, "missing", "country missing (typical DE, FR)"),
    ],
)
def test_an_odd_cell_is_a_fault_with_a_reason(orders, column, cell, fault, reason):
    table = plant(orders, 7, column, cell)
    encoder = Encoder.fit(table)
    encoded = encoder.transform(table)
    assert faults(encoded) == [(7, column, fault)]
    assert np.isfinite(encoded.matrix).all()
    assert describe(encoder, column, cell, encoded.matrix).startswith(reason)
    alone = Encoder.fit(orders).transform(table[7])
    assert faults(alone) == [(0, column, fault.replace("rare", "new"))]


def test_what_is_common_is_no_fault(orders):
    table = plant(orders, list(range(100)), "amount", "<5")
    new = plant(plant(table, 0, "city", "Atlantis"), 1, "discount", None)
    encoder = Encoder.fit(table)
    encoded = encoder.transform(new)
    assert not faults(encoded)
    rarity = encoded.matrix[:, encoder.features["city"]][:, -1]
    assert rarity[0] > rarity[1:].max()


def test_gaps_that_are_rare_in_each_column_but_common_in_the_table_are_no_faults():
    X = np.random.default_rng(0).normal(size=(N, 60))
    X[np.arange(60), np.arange(60)] = np.nan
    assert not faults(Encoder.fit(X).transform(X))
    assert len(Encoder.fit(X[:, :5]).transform(X[:, :5]).faults) == 5


def test_gaps_that_go_together_are_marked_once():
    X = np.random.default_rng(0).normal(size=(100, 4))
    X[:20, 1:] = np.nan
    assert Encoder.fit(X).output_to_input == ("x0", "x1", "x1", "x2", "x3")


@pytest.mark.parametrize(
    ("usual", "cell", "reason"),
    [
        ([20, 180], 9400, "it 9,400 (typical 20-180)"),
        ([-5, 3], 12.25, "it 12.25 (typical -5 to 3)"),
        ([1990, 2020], 1066, "it 1066 (typical 1990-2020)"),
        ([1e9 + 0.001, 1e9 + 0.002], 1e9 + 0.5, "it 1,000,000,000.5 (typical 1,000,000,000.001-"),
        ([1.0, 2.0], 1e300, "it 1e+300 (typical 1-2)"),
        (["2024-01-01", "2024-06-01"], "1/1/1900", "it 1900-01-01 (typical 2024-01-01 to 2024-06"),
        (["no"] * 19 + ["yes"], "Y", "it yes (typical no)"),
    ],
)
def test_reasons_read_well(usual, cell, reason):
    table = pl.DataFrame({"it": usual * 10})
    encoder = Encoder.fit(table)
    matrix = encoder.transform(table).matrix
    assert describe(encoder, "it", cell, matrix).startswith(reason)
    batch = encoder.describe_many("it", [cell, cell], np.stack([matrix, matrix]))
    assert batch == [describe(encoder, "it", cell, matrix)] * 2


def test_the_time_of_day_counts_where_some_hours_are_quiet(orders):
    encoder = Encoder.fit(orders)
    assert (encoder.output_to_input.count("placed"), encoder.output_to_input.count("due")) == (2, 1)
    reason = describe(encoder, "placed", "2024-03-05 03:10", encoder.transform(orders).matrix)
    assert reason.startswith("placed 2024-03-05 03:10 (typical ")
    assert reason.endswith(", 09:00-16:00)")


def test_a_finite_array_passes_through_without_a_copy():
    X = np.column_stack([np.arange(300.0), RANDOM])
    assert Encoder.fit(as_table(X)).transform(as_table(X)).matrix is X
    padded = np.column_stack([np.ones(300), X])
    np.testing.assert_array_equal(Encoder.fit(padded).transform(padded).matrix, X)
    with pytest.raises(LotusError, match="X has 3 features, but Lotus is expecting 2"):
        Encoder.fit(X).transform(padded)


@pytest.mark.parametrize(
    "X",
    [
        np.array([[1.7e308, 1], [1.6e308, 2], [-1e300, 4], [1.5e308, 3]]),
        np.array([[1e9 + 1e-6], [1e9 + 2e-6], [1e9]]),
        np.array([[0, 255], [200, 3]], np.uint8),
        np.array([[0.5, 2], [1, 3]], ">f2"),
        np.array([[True], [False]]),
        np.random.default_rng(0).normal(size=(3, 50)),
    ],
)
def test_awkward_numbers_keep_their_values(X):
    np.testing.assert_array_equal(Encoder.fit(X).transform(X).matrix, X.astype(float))


def test_huge_integers_keep_their_differences():
    cells = np.array([0, 1, 1, 2, 90], np.uint64) + np.uint64(2**63 + 5)
    for table in cells[:, None], pl.DataFrame({"it": cells.astype(str)}):
        matrix = Encoder.fit(table).transform(table).matrix[:, 0]
        assert (matrix - matrix[0]).tolist() == [0, 1, 1, 2, 90]


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (np.ones((5, 2)), LotusError, "All rows are equal"),
        (np.ones((1, 2)), LotusError, r"only one row \(1 sample\)"),
        (pl.DataFrame({"id": range(99)}), LotusError, "No column can be scored: 'id'"),
        (pd.DataFrame({"a": []}), LotusError, "no rows"),
        (np.empty((0, 2)), ValueError, r"0 sample\(s\)"),
        (np.empty((2, 0)), ValueError, r"0 feature\(s\)"),
        (np.arange(5), ValueError, "Reshape your data"),
        (np.ones((3, 2), complex), ValueError, "Complex data not supported"),
        (np.array([[{}, 1], [2, 3]]), TypeError, "argument must be a string.* number"),
        ("orders.csv", LotusError, "got the path"),
    ],
)
def test_unusable_input_gets_a_clear_error(X, error, message):
    with pytest.raises(error, match=message):
        Encoder.fit(as_table(X))


def test_untidy_frames_and_lists():
    rows = [[1.5, "a", 2, None], ["2.5", "a", 9, 1], [None, "b", 4, 3], [4, "b", 1, 3]]
    frame = as_table(pd.DataFrame(rows, columns=[0, "k", "k", ("a", 1)]))
    assert frame.columns == ["0", "k", "k [#2]", "('a', 1)"]
    for table in frame, as_table(rows):
        encoder = Encoder.fit(table)
        assert [c.kind for c in encoder.columns] == ["number", "category", "number", "number"]
        assert encoder.transform(table).matrix[:, 0].tolist() == [1.5, 2.5, 2.5, 4]


def test_the_sample_is_the_same_everywhere_and_keeps_a_mostly_zero_column(tmp_path):
    X = np.zeros((20_000, 4))
    X[:, 0] = np.sort(np.random.default_rng(0).normal(size=len(X)))
    X[[12_345, 17_000], 1] = 5
    X[:, 2] = np.nan
    X[[300, 400], 2] = 1, 2
    frame = pl.DataFrame(X).fill_nan(None)
    positions = fit_positions(X, 100, 3)
    assert {300, 400, 12_345} <= set(positions)
    assert np.median(positions) == pytest.approx(10_000, abs=3_000)
    for table in X, frame, as_csv(plant(frame, 9, "column_3", "0"), tmp_path):
        np.testing.assert_array_equal(fit_positions(table, 100, 3), positions)
        scored = [column.scored for column in Encoder.fit(fit_sample(table, 100, 3)[0]).columns]
        assert scored == [True, True, True, False]


@pytest.mark.parametrize(
    "cells",
    [
        [0, 1, 0],
        [0.0, 3.0, 0.0],
        [False, True, False],
        ["No", "yes ", "no"],
        ["normal", "Outlier", "normal"],
        [1, -1, 1],
        [-1, 1, -1],
        ["ham", "spam", "ham"],
    ],
)
def test_labels(cells):
    assert read_labels(pl.Series(cells)).tolist() == [0, 1, 0]


@pytest.mark.parametrize("cells", [["a", "b"], ["a", "b", "c"], [0.5, 0.1, 0], [0, None, 1], ["a"]])
def test_unclear_labels_are_refused(cells):
    with pytest.raises(LotusError, match="'truth'"):
        read_labels(pl.Series("truth", cells))


@pytest.mark.parametrize(
    ("name", "rows", "label", "outliers", "unscored"),
    [
        ("ai4i2020", 10_000, "MachineFailure", 339, ["UDI", "ProductID"]),
        ("email", 3_921, "spam", 367, ["rownames"]),
        ("risk_factors_cervical_cancer", 858, "Biopsy", 55, []),
        ("tomcat", 858, "bug", 77, ["name", "version", "name [#2]", "ce"]),
    ],
)
def test_files_as_their_publishers_saved_them(name, rows, label, outliers, unscored, shared_data):
    table, _ = fit_sample(open_table(shared_data / "user-files" / f"{name}.csv"), 10_000, 0)
    encoder = Encoder.fit(table)
    assert [column.name for column in encoder.columns if not column.scored] == unscored
    assert (len(table), read_labels(table[label]).sum()) == (rows, outliers)
    assert not faults(encoder.transform(table))


def test_a_csv_file_needs_neither_pandas_nor_scikit_learn(orders, tmp_path):
    script = (
        "import sys; from lotus_od.tables import *\n"
        "table, _ = fit_sample(open_table(sys.argv[1]), 100, 0)\n"
        "Encoder.fit(table).transform(table); write_scores(sys.argv[1], [table])\n"
        "assert not {'pandas', 'sklearn', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, as_csv(orders, tmp_path).path], check=True)
