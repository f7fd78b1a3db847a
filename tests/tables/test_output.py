import csv
import datetime as dt

import numpy as np
import openpyxl
import polars as pl
import pytest

from lotus_od.errors import LotusError
from lotus_od.tables import (
    RESULT_COLUMNS,
    Encoder,
    check_output,
    open_table,
    with_results,
    workbook,
    write_scores,
)

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1}", "<r>&</r>"]
HARMLESS = ["007", "12345678901234567890", "-1.50", "+4", "-1,5", "-1e-5", "-", "a\nb", 'é "x"']


def scored(chunk):
    rows = np.arange(len(chunk))
    return with_results(chunk, rows / 4, rows + 1, rows == 0, ["odd"] + [""] * (len(chunk) - 1))


def csv_rows(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


def test_csv_changes_nothing_but_formulas(tmp_path):
    write_scores(tmp_path / "s.csv", [scored(pl.DataFrame({"=it": FORMULAS + HARMLESS}))])
    header, *rows = csv_rows(tmp_path / "s.csv")
    assert header == ["'=it", *RESULT_COLUMNS]
    assert [row[0] for row in rows] == ["'" + c for c in FORMULAS[:6]] + FORMULAS[6:] + HARMLESS
    assert rows[:2] == [["'=1+1", "0.0", "1", "1", "odd"], ["'+A1", "0.25", "2", "0", ""]]


def test_excel_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    write_scores(tmp_path / "s.xlsx", [scored(pl.DataFrame({"=it": FORMULAS + HARMLESS}))])
    cells = openpyxl.load_workbook(tmp_path / "s.xlsx").active["A"]
    expected = [-1.5 if cell == "-1.50" else cell for cell in ["=it", *FORMULAS, *HARMLESS]]
    assert [cell.value for cell in cells] == expected
    assert {(cell.data_type, cell.number_format) for cell in cells} == {
        ("s", "General"),
        ("n", "0.00"),
    }


def test_headers_are_written_as_they_were_and_stale_results_replaced(tmp_path):
    (tmp_path / "t.csv").write_text(
        f",name,{','.join(RESULT_COLUMNS)},name,verdict,^a.*$,*\n0,a,9,9,0,old,b,1,2,3\n"
    )
    write_scores(tmp_path / "s.csv", map(scored, open_table(tmp_path / "t.csv").chunks()))
    assert csv_rows(tmp_path / "s.csv") == [
        ["", "name", "name", "verdict", "^a.*$", "*", *RESULT_COLUMNS],
        ["0", "a", "b", "1", "2", "3", "0.0", "1", "1", "odd"],
    ]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx"])
def test_scores_read_back_as_the_same_table(tmp_path, suffix):
    table = pl.DataFrame(
        {
            "*": [1.5, None, -3.25, 8.0],
            "^day$": [dt.date(2024, 1, day) for day in (1, 5, 9, 20)],
            "ok": [True, False, True, True],
            "kind": ["a", "b", "a", "b"],
            "tags": [["x"], ["y", "z"], [], None],
        }
    )
    write_scores(tmp_path / f"s.{suffix}", map(scored, table.iter_slices(3)))
    back = pl.concat(open_table(tmp_path / f"s.{suffix}").chunks())
    assert back.columns == [*table.columns, *RESULT_COLUMNS]
    expected = Encoder.fit(table).transform(table).matrix
    np.testing.assert_array_equal(Encoder.fit(back).transform(back).matrix, expected)


def test_decimal_commas_come_with_semicolons(tmp_path):
    table = pl.DataFrame({"amount": ["1,5", "-2,25", "1.234,5"]})
    write_scores(tmp_path / "s.csv", [scored(table)], Encoder.fit(table).decimal)
    assert csv_rows(tmp_path / "s.csv", delimiter=";")[2] == ["-2,25", "0,25", "2", "0", ""]
    assert pl.concat(open_table(tmp_path / "s.csv").chunks())["amount"].equals(table["amount"])


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, suffix):
    def chunks():
        yield scored(pl.DataFrame({"a": [1, 2]}))
        raise KeyboardInterrupt

    path = tmp_path / f"s.{suffix}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_scores(path, chunks())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_outputs_that_cannot_work_are_refused(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("a\n1\n5\n")
    source = open_table(tmp_path / "t.csv")
    monkeypatch.setattr(workbook, "MAX_SHEET_ROWS", 1)
    for name, message in ("t.csv", "overwrite"), ("s.xlsx", "sheet holds"), ("s.pdf", "format"):
        with pytest.raises(LotusError, match=message):
            check_output(tmp_path / name, source)
    with pytest.raises(LotusError, match="sheet holds"):
        write_scores(tmp_path / "s.xlsx", source.chunks())
