"""Sheets, Parquet files and frames, whose cells come with types."""

import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from dateutil import tz
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from lotus_od import Lotus, LotusError
from lotus_od.tables import ColumnOptions, Encoder, as_table, find_column, open_table, write_scores


def sheet(path, rows, epoch=CALENDAR_WINDOWS_1900):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in rows:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row):
        cell.data_type = "e" if str(cell.value).startswith("#") else cell.data_type
    book.save(path)
    return pl.concat(open_table(path).chunks())


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_times_dates_and_durations_of_a_sheet(tmp_path, epoch):
    rows = [
        (dt.timedelta(hours=30), dt.time(6, 30), dt.date(2024, 1, 2), dt.timedelta(hours=3)),
        (None, dt.time(7), dt.date(2024, 1, 3), "lost"),
        (dt.timedelta(minutes=3), dt.time(23, 59), dt.date(1999, 1, 3), dt.timedelta(hours=26)),
    ]
    table = sheet(tmp_path / "t.xlsx", [("took", "at", "day", "duration"), *rows], epoch)
    assert table.drop("duration").rows() == [row[:3] for row in rows]
    values = Encoder.fit(table).transform(table).values
    np.testing.assert_array_equal(values["took"], [108_000, np.nan, 180])
    np.testing.assert_array_equal(values["duration"], [10_800, np.nan, 93_600])
    write_scores(tmp_path / "again.xlsx", [table])
    assert pl.concat(open_table(tmp_path / "again.xlsx").chunks()).equals(table)


@pytest.mark.parametrize("error", ["#NAME?", "#SPILL!", "#CALC!", "#DIV/0!", "#N/A"])
def test_an_error_cell_is_empty(tmp_path, error):
    table = sheet(tmp_path / "t.xlsx", [("a", "b"), (1, 2.5), (2, error), (3, 1.5)])
    assert table["b"].to_list() == [2.5, None, 1.5]


def test_a_merged_header_is_joined(tmp_path):
    header = [("Store", "Sales", None, "Cost", None), (None, 2023, 2024, 2023, 2024)]
    table = sheet(tmp_path / "t.xlsx", header + [("n", n, 2.5, 3, 4) for n in range(9)])
    assert table.columns == ["Store", "Sales / 2023", "Sales / 2024", "Cost / 2023", "Cost / 2024"]
    assert find_column("q1", ["Sales / Q1", "Sales / Q2"]) == "Sales / Q1"
    assert len(table) == 9


def both_ways(frame, tmp_path):
    frame.to_parquet(tmp_path / "t.parquet")
    return as_table(frame), pl.concat(open_table(tmp_path / "t.parquet").chunks())


@pytest.mark.parametrize(
    "zone",
    ["+05:30", "-03:30", dt.timezone(dt.timedelta(hours=2)), "Asia/Tokyo", tz.tzoffset("", 20_700)],
)
def test_any_zone_keeps_its_moments(tmp_path, zone):
    moments = pd.Series(pd.to_datetime([0, None, 86_400.5, 10**9], unit="s", utc=True))
    for table in both_ways(pd.DataFrame({"at": moments.dt.tz_convert(zone)}), tmp_path):
        values = Encoder.fit(table).transform(table).values["at"]
        np.testing.assert_array_equal(values, [0, np.nan, 86_400.5, 10**9])


@pytest.mark.parametrize("frequency", ["D", "W", "M", "Q", "h"])
def test_a_period_is_its_start(tmp_path, frequency):
    periods = pd.Series([*pd.period_range("2020-01-01", periods=5, freq=frequency), None])
    starts = (periods.dt.start_time - pd.Timestamp(0)).dt.total_seconds()
    for table in both_ways(pd.DataFrame({"when": periods}), tmp_path):
        np.testing.assert_array_equal(Encoder.fit(table).transform(table).values["when"], starts)


def test_a_categorical_of_integers_is_a_category(tmp_path):
    frame = pd.DataFrame({"region": pd.Categorical([1, 2, 90, None] * 10)})
    for table in both_ways(frame, tmp_path):
        assert Encoder.fit(table).columns[0].kind == "category"
        assert table["region"].head(4).to_list() == ["1", "2", "90", None]


def test_a_saved_index_is_kept_unscored_unless_it_is_given_a_kind(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(50, 3)), columns=list("abc")).set_index(["a", "b"])
    frame.to_parquet(tmp_path / "t.parquet")
    source = open_table(tmp_path / "t.parquet")
    rows = pl.concat(source.chunks())
    assert list(Encoder.fit(rows, whole=source).coders) == ["c"]
    assert list(Encoder.fit(rows, ColumnOptions(kinds={"b": "number"}), source).coders) == [
        "c",
        "b",
    ]


def test_parts_whose_types_widen_and_folders_that_hold_codes(tmp_path):
    parts = {
        "zip=00501": {"n": [1], "note": [None], "mixed": [7]},
        "zip=a%2Fb": {"n": [2.5], "note": ["late"], "mixed": ["x"], "new": [True]},
    }
    for folder, columns in parts.items():
        (tmp_path / folder).mkdir()
        pl.DataFrame(columns).write_parquet(tmp_path / folder / "part.parquet")
    assert pl.concat(open_table(tmp_path).chunks()).to_dicts() == [
        {"n": 1.0, "note": None, "mixed": "7", "zip": "00501", "new": None},
        {"n": 2.5, "note": "late", "mixed": "x", "zip": "a/b", "new": True},
    ]


def test_a_sparse_matrix_scores_as_the_dense_one(planted):
    sparse, pipeline = scipy.sparse.csr_array(planted), make_pipeline(MaxAbsScaler(), Lotus())
    scores = pipeline.fit(sparse).decision_function(sparse)
    np.testing.assert_allclose(scores, pipeline.fit(planted).decision_function(planted), atol=1e-4)
    assert len(pipeline[-1].explain(sparse[:2])) == 2
    with pytest.raises(LotusError, match="before its categories are one-hot"):
        Lotus().fit(scipy.sparse.csr_array((10**6, 10**3)))


def test_types_that_polars_lacks(tmp_path):
    wide = pd.ArrowDtype(pa.decimal256(20, 2))
    frame = pd.DataFrame({"price": pd.Series([Decimal("1.50"), Decimal("2.25")] * 3, dtype=wide)})
    frame.to_feather(tmp_path / "t.feather")
    for table in *both_ways(frame, tmp_path), next(open_table(tmp_path / "t.feather").chunks()):
        assert Encoder.fit(table).transform(table).values["price"].tolist() == [1.5, 2.25] * 3


def test_statas_months_and_its_labels_on_numbers(tmp_path):
    frame = pd.DataFrame({"month": pd.date_range("1959-11-01", periods=4, freq="MS")})
    frame = frame.assign(age=[20, 31, 45, 89], sex=[1, 2, 2, 1])
    labels = {"age": {89: "89 or older"}, "sex": {1: "male", 2: "female"}}
    frame.to_stata(
        tmp_path / "t.dta", write_index=False, convert_dates={"month": "tm"}, value_labels=labels
    )
    rows = next(open_table(tmp_path / "t.dta").chunks()).rows()
    assert rows[::3] == [(dt.date(1959, 11, 1), 20, "male"), (dt.date(1960, 2, 1), 89, "male")]


@pytest.mark.xfail(
    reason="Once pandas has written it, pd.read_feather fails too", raises=LotusError
)
def test_a_feather_file_of_intervals_in_the_process_that_wrote_it(tmp_path):
    pd.DataFrame({"band": pd.cut(range(6), 2)}).to_feather(tmp_path / "t.feather")
    assert open_table(tmp_path / "t.feather").n_rows == 6
