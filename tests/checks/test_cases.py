"""Real tables whose errors are known. Rows count from 1."""

import re

import polars as pl
import pytest

from lotus_od import Lotus
from lotus_od.tables import open_table


@pytest.fixture
def inspect(shared_data):
    def inspect(name):
        source = open_table(shared_data.parent / f"{name}.csv")
        return Lotus().fit(source).inspect(source)

    return inspect


@pytest.mark.parametrize(
    ("name", "rows", "worst_rank", "reason"),
    [
        ("panel", [1147, 537, 824, 282, 1469, 1208, 1424], 10, "country"),
        ("accounts", [1], 1, "^logins 400; account team a usually has"),
        ("routes", [1, 3], 2, "distance 2,475"),
        ("pairs", [1], 1, "scales"),
        ("invoices", [501, 502, 503], 3, "^same as row"),
        ("demand", [364], 10, "^Demand 5,659 is a spike"),
        ("houses", [2261], 10, "^Garage.Yr.Blt 2207"),
        ("delay", [1], 5, "dep_delay 1,301"),
    ],
)
def test_known_errors(inspect, name, rows, worst_rank, reason):
    found = inspect(f"cases/findings/{name}").scores[[row - 1 for row in rows]]
    assert found["is_outlier"].min() == 1
    assert found["outlier_rank"].max() <= worst_rank
    assert found["outlier_reason"].str.contains(reason).all()


@pytest.mark.parametrize(
    ("name", "cause", "rows"),
    [
        ("trips", "^stop_time is before start_time$", 10),
        ("sentinel", "^pressure is 9999$", 230),
        ("celsius", "temp is in another unit for origin LGA from 2013-07", 240),
    ],
)
def test_one_cause(inspect, name, cause, rows):
    largest, *others = inspect(f"cases/findings/{name}").causes.sort("rows", descending=True).rows()
    assert pl.Series([largest[1]]).str.contains(cause).item()
    assert largest[2] == rows
    assert sum(each[2] for each in others) <= 15


def test_a_rare_pool_or_lift_is_not_blamed_for_a_huge_cheap_house(shared_data):
    houses = pl.read_csv(shared_data.parent / "cases/findings/houses.csv")
    for reason in Lotus().fit(houses).explain(houses[[1498, 2180]]):
        assert re.match("area .*price|price .*area", reason)


def test_skew_is_no_error(inspect):
    assert inspect("cases/findings/clean_but_skewed").scores["is_outlier"].sum() <= 10


@pytest.mark.parametrize(
    ("name", "reason", "count", "worst_rank"),
    [
        ("nycflights13_weather", "^wind_speed 1,048", 1, 2),
        ("aer_creditcard", r"^age 0\.", 7, 12),
        ("ggplot2_diamonds", r"\b[xyz] 0 ", 20, 60),
        ("cardata_davis", "weight 166 and height 57", 1, 1),
    ],
)
def test_errors_that_the_publishers_left(inspect, name, reason, count, worst_rank):
    scores = inspect(f"data/records/{name}").scores
    found = scores.filter(pl.col("outlier_reason").str.contains(reason))
    assert len(found) == count
    assert found["outlier_rank"].max() <= worst_rank
