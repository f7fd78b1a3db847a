import datetime as dt

import numpy as np
import polars as pl
import pytest

from lotus_od.errors import LotusError
from lotus_od.tables import ColumnOptions, Encoder


def values(cells, others=None, **options):
    table = pl.DataFrame({"it": cells, **(others or {})})
    encoded = Encoder.fit(table, ColumnOptions(**options)).transform(table)
    assert not len(encoded.faults)
    return encoded.matrix[:, 0].tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-12", "0.25"],
        [" 1,234.50", "(12.00)", "0.25 "],
        ["1.234,5", "12-", "0,25"],
        ["1\xa0234,5", "\N{MINUS SIGN}12", ",25"],
        ["1'234.5", "-1.2E1", "\uff10.\uff12\uff15"],
        ["$1,234.50", "-$12.00", "$0.25"],
        ["1.234,50 €", "-12,00 €", "0,25 €"],
        ["1234.5 kg", "-12kg", "0.25"],
        ["1234.5%", "-12%", "0.25%"],
    ],
)
def test_numbers_in_any_spelling(cells):
    assert values(cells) == [1234.5, -12, 0.25]


def test_a_doubtful_decimal_mark_is_settled_by_evidence_or_asked_for():
    doubtful = ["1,234", "2,345", "3,456"]
    with pytest.raises(LotusError, match=r"'it'.*1,234.*decimal option"):
        values(doubtful)
    with pytest.raises(LotusError, match="decimal option"):
        values(["1.500", "3", "250"])
    assert values(doubtful, decimal=",") == [1.234, 2.345, 3.456]
    assert values(doubtful, decimal=".") == [1234, 2345, 3456]
    assert values(doubtful, {"other": ["0,5", "1,5", "2,25"]}) == [1.234, 2.345, 3.456]
    assert values(["1.500", "3", "250"], {"other": ["0,5", "1,5", "2,25"]}) == [1500, 3, 250]
    assert values(["1,500", "3", "250"]) == [1500, 3, 250]


def test_a_model_reads_a_file_spelt_another_way():
    encoder = Encoder.fit(pl.DataFrame({"n": ["1.5", "2.5", "4.25"]}))
    commas = pl.DataFrame({"n": ["1,5", "2,5", "0,25", "1,234"]})
    assert encoder.transform(commas).matrix[:, 0].tolist() == [1.5, 2.5, 0.25, 1.234]
    told = encoder.respelt(ColumnOptions(decimal=","))
    assert told.transform(commas.tail(1)).matrix.item() == 1.234


MOMENTS = [dt.datetime(2024, 1, 31, 14, 30), dt.datetime(2023, 2, 3, 0, 5), dt.datetime(1999, 9, 9)]


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%dT%H:%M+00:00",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y, %H:%M",
        "%d-%b-%y %H:%M",
        "%A, %B %d, %Y at %I:%M%p",
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
def test_dates_in_any_spelling(layout):
    days = [(moment - dt.datetime(1970, 1, 1)) / dt.timedelta(days=1) for moment in MOMENTS]
    np.testing.assert_allclose(values([m.strftime(layout) for m in MOMENTS]), days, rtol=1e-14)


def test_zones_bare_times_and_compact_dates():
    assert values(["1970-01-02T02:00:00+02:00", "1970-01-02 19:00-0500"]) == [1, 2]
    assert values(["6:00", "18:00:00"]) == values([dt.time(6), dt.time(18)]) == [0.25, 0.75]
    assert values([19700102, 19700201], kinds={"it": "date"}) == [1, 31]


def test_a_doubtful_date_order_is_settled_by_evidence_or_asked_for():
    doubtful = ["01/02/1970", "01/03/1970"]
    with pytest.raises(LotusError, match=r"01/02/1970.*date order option"):
        values(doubtful)
    assert values(doubtful, date_order="mdy") == [1, 2]
    assert values(doubtful, date_order="dmy") == [31, 59]
    assert values(doubtful, {"other": ["31/01/1970", "02/02/1970"]}) == [31, 59]
    with pytest.raises(LotusError, match="date order option"):
        Encoder.fit(pl.DataFrame({"it": MOMENTS})).transform(pl.DataFrame({"it": doubtful}))
