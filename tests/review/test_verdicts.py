import csv
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from openpyxl import load_workbook

from lotus_od.errors import LotusError
from lotus_od.review import attach_verdicts
from lotus_od.review.rows import KEY_COLUMN, row_keys
from lotus_od.tables import Encoder, open_table, with_results, write_scores
from lotus_od.tables.reading import delimited

HEADER = ["order_id", "card", "placed", "amount", "ratio", "paid", "=note"]
MARKS = {3: True, 17: False, 40: True, 41: False, 199: True}


def orders(count=200):
    rows = []
    for at in range(count):
        rng = np.random.default_rng(at)
        placed = datetime(2024, 1, 1) + timedelta(seconds=int(rng.integers(3e7)))
        card = int(rng.integers(10**17, 10**18))
        amount, ratio = f"{rng.uniform(5, 3000):.2f}", repr(rng.random())
        note = ["=1+1", "gift", "", "@home"][at % 4]
        rows.append([f"{at:05}", str(card), str(placed), amount, ratio, str(at % 3 > 0), note])
    return rows


@pytest.fixture
def save(tmp_path):
    def save(name, header, rows, separator=","):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows([header, *rows])
        return open_table(tmp_path / name)

    return save


def attach(verdicts, source):
    review = attach_verdicts(verdicts, source, Encoder.fit(pl.concat(source.chunks())))
    assert list(review.rows) == sorted(set(review.rows))
    found = dict(zip(review.rows.tolist(), review.is_outlier.tolist(), strict=True))
    return found, " ".join(review.notes)


def marked(rows):
    return [
        [*row, {True: "outlier", False: "normal"}.get(MARKS.get(at), "")]
        for at, row in enumerate(rows)
    ]


def scores_of(source):
    zeros = np.zeros(source.n_rows)
    return with_results(pl.concat(source.chunks()), zeros, zeros, zeros, [None] * len(zeros))


def as_excel_saves(row, german):
    order, card, placed, amount, ratio, paid, note = row
    at = datetime.fromisoformat(placed)
    placed = (
        f"{at:%d.%m.%Y %H:%M}" if german else f"{at.month}/{at.day}/{at.year} {at.hour}:{at:%M}"
    )
    numbers = [f"{int(card):.5E}", f"{float(amount):,}", f"{float(ratio):.9f}".rstrip("0")]
    if german:
        numbers = [cell.translate(str.maketrans(",.", ".,")) for cell in numbers]
    note = "'" + note if note.startswith(("=", "@")) else note
    return [str(int(order)), numbers[0], placed, *numbers[1:], paid.upper(), note]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_the_scores_file_with_a_verdict_column(save, tmp_path, suffix):
    source = save("orders.csv", HEADER, orders())
    words = pl.Series("Verdict", [row[-1] or None for row in marked(orders())])
    write_scores(tmp_path / f"scores.{suffix}", [scores_of(source).with_columns(words).reverse()])
    found, notes = attach(open_table(tmp_path / f"scores.{suffix}"), source)
    assert found == MARKS
    assert notes == f"Applied 5 of the 5 verdicts in scores.{suffix}: 3 outlier, 2 normal."


def test_a_workbook_whose_cells_became_numbers_and_dates(save, tmp_path):
    source = save("orders.csv", HEADER, orders())
    write_scores(tmp_path / "scores.xlsx", [scores_of(source)])
    book = load_workbook(tmp_path / "scores.xlsx")
    book.active.cell(1, 12, "verdict")
    for at, row in enumerate(book.active.iter_rows(min_row=2)):
        row[0].value, row[1].value = int(row[0].value), float(f"{int(row[1].value):.14e}")
        row[2].value, row[5].value = datetime.fromisoformat(row[2].value), row[5].value == "True"
        row[11].value = MARKS.get(at)
    book.save(tmp_path / "scores.xlsx")
    assert attach(open_table(tmp_path / "scores.xlsx"), source)[0] == MARKS


@pytest.mark.parametrize("german", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_respelt_verdicts_find_their_rows_in_a_grown_and_sorted_file(
    save, monkeypatch, german, seed
):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 10_000)
    rng = np.random.default_rng(seed)
    marks = {int(at): bool(rng.integers(2)) for at in rng.choice(200, 1 + 20 * seed, replace=False)}
    rows = [[*as_excel_saves(orders()[at], german), int(mark)] for at, mark in marks.items()]
    verdicts = save(
        "verdicts.csv", [*HEADER[:-1], "'=note", "verdict"], rows, ";" if german else ","
    )
    order, grown = rng.permutation(400), orders(400)
    source = save("orders.csv", HEADER[::-1], [grown[at][::-1] for at in order])
    assert len(list(source.chunks())) > 2
    assert {order[at]: mark for at, mark in attach(verdicts, source)[0].items()} == marks


def test_a_typed_table_takes_verdicts_from_its_scores_as_csv(save, tmp_path):
    save("orders.csv", HEADER, orders())
    table = pl.read_csv(tmp_path / "orders.csv", try_parse_dates=True)
    table = table.with_columns(pl.col("ratio").cast(pl.Float32), tags=pl.concat_list("amount"))
    table.write_parquet(tmp_path / "orders.parquet")
    source = open_table(tmp_path / "orders.parquet")
    words = pl.Series("verdict", [row[-1] for row in marked(orders())])
    for suffix in ("csv", "xlsx", "parquet"):
        write_scores(tmp_path / f"scores.{suffix}", [scores_of(source).with_columns(words)])
        assert attach(open_table(tmp_path / f"scores.{suffix}"), source)[0] == MARKS


TWINS = [[f"12345678901234567{at}", "5.50", "a"] for at in range(1, 4)] + [["9" * 18, "7", "b"]]


@pytest.mark.parametrize("amount", ["5.50", "5.5"])
def test_an_identifier_tells_equal_rows_apart(save, amount):
    source = save("t.csv", ["id", "x", "y"], TWINS)
    verdicts = save("v.csv", ["id", "x", "y", "verdict"], [[TWINS[1][0], amount, "a", "yes"]])
    assert attach(verdicts, source)[0] == {1: True}


@pytest.mark.parametrize("rounded", ["1.23457E+17", "123456789012345000", "1.2345678901234568e+17"])
def test_a_rounded_identifier_is_ambiguous_among_equal_rows(save, rounded):
    source = save("t.csv", ["id", "x", "y"], TWINS)
    rows = [[rounded, "5.5", "a", "yes"], ["1E+18", "7", "b", "no"]]
    found, notes = attach(save("v.csv", ["id", "x", "y", "verdict"], rows), source)
    assert found == {3: False}
    assert "ambiguous: row 1 of v.csv" in notes


def test_lost_zeros_do_not_send_a_verdict_to_another_row(save):
    source = save("t.csv", ["code", "x"], [["007", "1"], ["7", "1"], ["008", "2"]])
    found, notes = attach(save("v.csv", ["code", "x", "verdict"], [[7, 1, 1], [8, 2, 1]]), source)
    assert found == {2: True}
    assert "ambiguous" in notes


def test_a_date_that_reads_two_ways_is_ambiguous(save):
    source = save("t.csv", ["day", "x"], [["2024-02-01", 1], ["2024-01-02", 1], ["2024-03-04", 2]])
    rows = [["1/2/2024", 1, "y"], ["3/4/2024", 2, "y"]]
    found, notes = attach(save("v.csv", ["day", "x", "verdict"], rows), source)
    assert found == {2: True}
    assert "ambiguous: row 1" in notes


@pytest.mark.parametrize(
    ("gone", "near"),
    [("12.5", "12.53"), ("12", "12.4"), ("4000000001", "4000000002"), ("0", "1e-12"), ("", "0")],
)
def test_a_verdict_on_a_row_that_is_gone_is_reported(save, gone, near):
    source = save("t.csv", ["x", "y"], [[near, "a"], ["3.0", "b"], ["4", "b"]])
    verdicts = save("v.csv", ["x", "y", "verdict"], [[3, "b", "N"], [gone, "a", "Y"]])
    found, notes = attach(verdicts, source)
    assert found == {1: False}
    assert "Applied 1 of the 2" in notes
    assert "matched no row of t.csv: row 2 of v.csv" in notes


def test_the_later_verdict_wins_and_reaches_the_copies_of_its_row(save):
    source = save("t.csv", ["x", "y"], [[1, "a"], [2, "b"], [1, "a"], [3, "b"]])
    rows = [[1, "a", "Outlier"], [2, "b", " NO"], ["2.0", "b", "1.0"], [1, "a", "NORMAL"]]
    found, notes = attach(save("v.csv", ["x", "y", "verdict"], rows), source)
    assert found == {0: False, 1: True, 2: False}
    assert "2 gave way" in notes


def test_identifiers_alone_or_row_keys_are_enough(save):
    source = save("orders.csv", HEADER, orders())
    found, notes = attach(save("v.csv", ["Order ID", "verdict"], [[17, "outlier"]]), source)
    assert found == {17: True}
    assert "1 of 7 columns" in notes
    key = row_keys(source.take(np.array([5])))[0]
    assert attach(save("k.csv", [KEY_COLUMN, "verdict"], [[key, "no"]]), source)[0] == {5: False}


@pytest.mark.parametrize("header", [["0", "1"], ["^a$", "*"], ["a", "a"], ["", "text"]])
def test_awkward_headers(save, header):
    source = save("t.csv", header, [["1.50", 7], [2.5, 9], [4.5, 8]])
    assert attach(save("v.csv", [*header, "verdict"], [[1.5, 7, "yes"]]), source)[0] == {0: True}


def test_no_verdicts_at_all(save):
    source = save("orders.csv", HEADER, orders())
    found, notes = attach(save("v.csv", [*HEADER, "verdict"], [[*orders()[0], ""]]), source)
    assert (found, "holds no verdicts" in notes) == ({}, True)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (["order_id", "verdict"], "Row 2 of v.csv has the verdict 'Maybe'"),
        (["order_id", "opinion"], "no column called 'verdict'"),
        (["other", "verdict"], "none of the columns of orders.csv"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(save, header, message):
    verdicts = save("v.csv", header, [[1, "yes"], [2, "Maybe"]])
    with pytest.raises(LotusError, match=message):
        attach(verdicts, save("orders.csv", HEADER, orders()))
