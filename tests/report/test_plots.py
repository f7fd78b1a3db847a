import json
import re

import numpy as np
import polars as pl
import pytest

from lotus_od.model import scan
from lotus_od.report import report_page
from lotus_od.report.plots import SIZE


def cards(results):
    data = re.search(r'id="data">(.*?)</script>', report_page(results), re.S)[1]
    return {card["number"]: card for card in json.loads(data)["rows"]}


@pytest.fixture(scope="module")
def of_example(find, example):
    return cards(find(example))


@pytest.mark.parametrize(
    ("row", "odd", "caption"),
    [
        (702, "postage", "postage in other rows"),
        (403, "weight_kg", "weight_kg against total, where department is books"),
        (1702, "depot_celsius", "depot_celsius in its series"),
        (511, "department", "Rows with each department"),
    ],
)
def test_each_kind_of_evidence_has_its_plot(of_example, row, odd, caption):
    card = of_example[row]
    assert [cell["column"] for cell in card["oddCells"] if cell["isOdd"]] == [odd]
    assert card["plot"]["caption"] == caption


def test_plots_agree_with_the_table(of_example, example):
    counts = dict(pl.read_csv(example, infer_schema=False)["department"].value_counts().rows())
    assert dict(of_example[511]["plot"]["levels"]) == counts
    scatter = of_example[403]["plot"]
    assert scatter["mark"][1:] == [SIZE, "1,450"]
    assert np.median([up for _, up in scatter["points"]]) < SIZE / 4


def test_a_table_that_is_not_held_in_memory_has_plots_too(find, save, orders, monkeypatch):
    monkeypatch.setattr(scan, "MAX_WHOLE_ROWS", 100)
    plot = cards(find(save(*orders)))[21]["plot"]
    assert (plot["caption"], plot["mark"]) == ("weight in other rows", [SIZE, 0, "700"])
    assert sum(plot["counts"]) == 399
