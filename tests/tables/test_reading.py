import csv
import datetime as dt
import io
import random

import numpy as np
import openpyxl
import polars as pl
import pytest

from lotus_od.errors import LotusError
from lotus_od.tables import Encoder, ReadOptions, limits, open_table
from lotus_od.tables.reading import delimited, source

ROWS = [("007", "Köln", "12.50"), ("008", "a, b", "3"), ("009", "Rome", "-4"), ("010", "Rome", "9")]
HEADER = "code,city,amount\n"
BODY = '007,Köln,12.50\n008,"a, b",3\n009,Rome,-4\n010,Rome,9\n'
CLEAN = HEADER + BODY


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pl.concat(open_table(path, ReadOptions(**options)).chunks())

    return read


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";").replace('"a; b"', "a, b"),
    "tabs": CLEAN.replace(",", "\t").replace("a\t b", "a, b"),
    "sep line": "sep=,\n" + CLEAN,
    "title": "Orders, all shops\n\n" + CLEAN,
    "padded title": "Orders,,\n,,\n" + CLEAN,
    "export details": "Exported by,Ann\nRows,4\n\n" + CLEAN,
    "group names": "Who,,\n" + CLEAN,
    "units": HEADER + "no,,EUR\n" + BODY,
    "empty rows": HEADER + "\n" + BODY.replace("-4\n", "-4\n  \n,,\n") + "\n\n",
    "repeated header": CLEAN.replace("-4\n", "-4\n" + HEADER),
    "trailing separator": HEADER + BODY.replace("\n", ",\n"),
    "spaced": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "totals": CLEAN + "Total,,20.5\n",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, how):
    table = read(SAVED_AS[how])
    assert table.columns == ["code", "city", "amount"]
    assert table.rows() == ROWS


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("1.5,2,a\n2.5,3,b\n", ["column 1", "column 2", "column 3"], 2),
        ("0,1\n2.5,3\n4,5\n", ["0", "1"], 2),
        ("country,2019,2020\nDE,3,4\nFR,5,6\n", ["country", "2019", "2020"], 2),
        (",a,a\n0,1,2\n1,3,4\n", ["[unnamed]", "a", "a [#2]"], 2),
        ("amount\n1,5\n2,25\n3\n", ["amount"], 3),
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], 2),
        ("who,city\nAnn,Rome\n\nBob,Oslo\nCy,Bern\n", ["who", "city"], 3),
        ("firm,sales\nBP,3\nEni,4\nOMV,5\nTotal,6\n", ["firm", "sales"], 4),
        ("a,b,c,d\n1,,,\n2,,,\n3,4,,\n", ["a", "b", "c", "d"], 3),
        ("a,b\nx,y\n1,2\n3,4\n", ["a", "b"], 3),
        ('size,n\n5" nail,1\n7" nail,2\n9" nail,3\n', ["size", "n"], 3),
    ],
)
def test_no_row_is_lost_to_a_guess_about_the_layout(read, content, columns, rows):
    table = read(content)
    assert (table.columns, len(table)) == (columns, rows)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "is empty"),
        ("\n \n", "t.csv", "is empty"),
        ("", "t.jsonl", "is empty"),
        (HEADER, "t.csv", "header but no rows"),
        (CLEAN + "011,a, b,3\n", "t.csv", "Row 6 .* 4 cells"),
        (CLEAN + '011,"open,3\n012,x,4\n', "t.csv", "Row 6 .* quote"),
        (CLEAN.encode("cp1252"), "t.csv", "encoding option"),
        (CLEAN.encode("utf-16"), "t.csv", "encoding option"),
        (CLEAN, "t.pdf", "Cannot read .pdf"),
        (CLEAN, "t.xlsx", "as a workbook"),
        (CLEAN, "t.parquet", "Cannot read"),
        ('{"a": 1}\n\n{"a": 2,}\n', "t.jsonl", "Line 3 .* not a JSON object"),
        (CLEAN, "t.npz", "not an npz"),
        ("a," * limits.MAX_COLUMNS + "a\n", "t.csv", "limit is 10,000"),
    ],
    ids=range(14),
)
def test_bad_files_get_an_error_that_names_the_cause(read, content, name, message):
    with pytest.raises(LotusError, match=message):
        read(content, name)


def test_options_settle_the_layout(read):
    assert read(CLEAN.encode("utf-16"), encoding="utf-16").rows() == ROWS
    assert read("x,y,z\n" + CLEAN, header_row=2).rows() == ROWS
    assert len(read(CLEAN, header_row=0)) == 5
    assert read("a:b\n1:2\n", separator=":").columns == ["a", "b"]


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    with pytest.raises(LotusError, match="limit of 3 rows"):
        read(CLEAN)


@pytest.mark.parametrize("seed", range(30))
def test_any_cells_survive_any_block_size(read, monkeypatch, seed):
    rng = random.Random(seed)
    pieces = rng.sample(["a", "é", ",", ";", '"', "\n", "\r\n", "\r", " ", "1", "\t"], 4)
    rows = [
        (str(n), *("".join(rng.choices(pieces, k=rng.randrange(4))) for _ in range(2)))
        for n in range(60)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([("n", "left", "right"), *rows])
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", rng.choice([20, 200, 20_000]))
    assert read(text.getvalue()).fill_null("").rows() == rows


@pytest.mark.parametrize(("budget", "passes"), [(10**9, 1), (100, 3)])
def test_only_a_large_file_is_parsed_again(tmp_path, monkeypatch, budget, passes):
    table = pl.DataFrame({"n": [str(n) for n in range(500)], "word": "a rather long string"})
    table.write_csv(tmp_path / "t.csv")
    calls, chunks = [], delimited.DelimitedReader.chunks
    monkeypatch.setattr(delimited.DelimitedReader, "chunks", lambda r: calls.append(1) or chunks(r))
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1_000)
    monkeypatch.setattr(source, "_KEPT_BYTES", budget)
    file, rows = open_table(tmp_path / "t.csv"), np.array([0, 41, 42, 499])
    assert file.n_rows == 500
    assert file.take(rows).equals(table[rows])
    assert pl.concat(file.chunks()).equals(table)
    assert len(calls) == passes


def test_a_sheet_is_read_like_a_text_file(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("orders")
    for row in [[], ["Orders"], [], ["code", "day", "n", "dose"]]:
        sheet.append(row)
    for n in range(1, 7):
        sheet.append([f"00{n}", dt.date(2024, 1, n), n * n, "lost" if n == 3 else n * 1.5e-12])
    book.save(tmp_path / "t.xlsx")
    file = open_table(tmp_path / "t.xlsx")
    table = pl.concat(file.chunks())
    assert table.row(1) == ("002", dt.date(2024, 1, 2), 4, "3e-12")
    assert table["dose"][2] == "lost"
    assert "Read sheet 'orders'" in file.notes[-1]
    assert open_table(tmp_path / "t.xlsx", ReadOptions(sheet=2, header_row=4)).n_rows == 6
    with pytest.raises(LotusError, match="Did you mean 'orders'"):
        open_table(tmp_path / "t.xlsx", ReadOptions(sheet="order"))
    with pytest.raises(LotusError, match="is empty"):
        open_table(tmp_path / "t.xlsx", ReadOptions(sheet=1))


def test_parquet_parts_are_read_in_the_order_of_their_numbers(tmp_path):
    folder = tmp_path / "parts [1]" / "shop=a"
    folder.mkdir(parents=True)
    for n in range(12):
        pl.DataFrame({"n": [n]}).write_parquet(folder / f"part.{n}.parquet")
    (folder / "_SUCCESS").touch()
    table = pl.concat(open_table(folder.parent).chunks())
    assert table.rows() == [(n, "a") for n in range(12)]


def test_json_lines_keep_long_ids_late_keys_and_mixed_cells(read):
    lines = '{"id": 12345678901234567891, "a": 1.5}\n\n{"a": "n/a", "tags": ["x"], "ok": true}\n'
    assert read(lines, "t.jsonl").rows() == [
        ("12345678901234567891", "1.5", None, None),
        (None, "n/a", "true", '["x"]'),
    ]


def test_json_lines_may_hold_the_nan_that_python_writes(read):
    assert read('{"a": 1.5}\n{"a": NaN}\n', "t.jsonl")["a"].to_list() == ["1.5", "NaN"]


def test_npz_scores_x_and_not_y(tmp_path):
    X = np.column_stack([np.arange(50), np.arange(50) % 7]).astype(np.uint8)
    np.savez(tmp_path / "t.npz", X=X, y=np.arange(50) < 3)
    table = pl.concat(open_table(tmp_path / "t.npz").chunks())
    encoder = Encoder.fit(table)
    assert table.columns == ["x0", "x1", "y"]
    np.testing.assert_array_equal(encoder.transform(table).matrix, X)
    np.testing.assert_array_equal(encoder.transform(X).matrix, X)


NUMBERS = "".join(f"s{n % 3},{n},2.5,{n * 3},4\n" for n in range(9))


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        (
            "site,t,t,rain,rain\nname,min,max,min,max\n",
            "site / name|t / min|t / max|rain / min|rain / max",
        ),
        ("Shop,Sales,,Cost,\n,Q1,Q2,Q1,Q2\n", "Shop|Sales / Q1|Sales / Q2|Cost / Q1|Cost / Q2"),
        (",Sales,,Cost,\nShop,Q1,Q2,Q1,Q2\n", "Shop|Sales / Q1|Sales / Q2|Cost / Q1|Cost / Q2"),
        ("Shop,Sales,,,\n,Q1,Q2,Q3,Q4\n", "Shop|Sales / Q1|Sales / Q2|Sales / Q3|Sales / Q4"),
        (
            "Report\n\nShop,A,A,B,B\n,2023,2024,2023,2024\n",
            "Shop|A / 2023|A / 2024|B / 2023|B / 2024",
        ),
        (",a,a,b,b\n,min,max,min,max\nshop,,,,\n", "shop|a / min|a / max|b / min|b / max"),
        (",,Sales,,Pay\nShop,n,Q1,Q2,net\n", "Shop|n|Sales / Q1|Sales / Q2|Pay / net"),
        ("Exported by,Ann,,,\nname,a,name,b,c\n", "name|a|name [#2]|b|c"),
    ],
)
def test_header_rows_are_joined_where_one_cannot_name_the_columns(read, header, columns):
    table = read(header + NUMBERS + header.split("\n\n")[-1] * ("Exported" not in header))
    assert (table.columns, len(table)) == (columns.split("|"), 9)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("901 780 475\n319 857 772\n406 561 188\n", ["column 1", "column 2", "column 3"]),
        ("  x     y  name\n1.5    20  Ann \n 22  -1.5  Bob \n", ["x", "y", "name"]),
        ("x y\n1,5 2,5\n3,5 4,5\n", ["x", "y"]),
        ("full name\nAnn Lee\nBob Ray\n", ["full name"]),
        ("net weight\n12 kg\n15 kg\n", ["net weight"]),
        ("order date\n2024-01-01 10:00\n2024-01-02 11:30\n", ["order date"]),
        ("# x y\n8.2 7.6\n1.5 2\n3 4\n", ["x", "y"]),
        ('"x" "y"\n"1" 8.2 7.6\n"2" 1.5 2\n"3" 3 4\n"4" 3 4\n"5" 3 4\n', ["[unnamed]", "x", "y"]),
        (
            '18.0  8  307  1.5\t"ford"\n15.0  8  350  2.5\t"vw bus"\n',
            [f"column {n}" for n in "12345"],
        ),
        ("net amount\n1 024\n12 500\n", ["net amount"]),
    ],
)
def test_spaces_separate_columns_but_not_the_parts_of_a_cell(read, content, columns):
    assert read(content).columns == columns


@pytest.mark.parametrize(
    ("written", "cell"),
    [
        ('5" x 7" card', '5" x 7" card'),
        ('"Joe\'s "Best" Diner"', 'Joe\'s "Best" Diner'),
        ('"Best" Diner', '"Best" Diner'),
        ('"the "Best", they say"', 'the "Best", they say'),
        (r'"say \"hi\" now"', 'say "hi" now'),
        ('"A" and "B"', '"A" and "B"'),
        ('"a 5" nail"', 'a 5" nail'),
    ],
)
def test_inner_quotes_are_kept(read, written, cell):
    table = read(f'n,name,city\n1,plain,x\n2,{written},"a, b"\n3,{written},y\n4,"two\nlines",z\n')
    assert table["name"].to_list() == ["plain", cell, cell, "two\nlines"]
    assert table["city"].to_list() == ["x", "a, b", "y", "z"]


@pytest.mark.parametrize("cell", ["x" * 200_000, "line\n" * 5_000], ids=["long", "tall"])
def test_a_very_long_cell_in_the_first_rows(read, cell):
    table = read(f'n;note\n1;"{cell}"\n2;b\n3;c\n')
    assert table.rows() == [("1", cell), ("2", "b"), ("3", "c")]


def test_a_row_is_traced_to_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 20)
    lines = ["Title", "", "n,m", *(f"{n},1" if n % 7 > 1 else "" for n in range(4, 60))]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    file = open_table(tmp_path / "t.csv")
    numbers = pl.concat(file.chunks())["n"].cast(int).to_list()
    assert file.lines(np.arange(file.n_rows)).tolist() == numbers
    (tmp_path / "plain.csv").write_text(CLEAN + "\n")
    assert open_table(tmp_path / "plain.csv").lines(np.arange(4)) is None


@pytest.mark.parametrize("header", ["name,height,weight", "name,score,score"])
@pytest.mark.parametrize("first", ["Bob,unknown,unknown", "Bob,absent,absent"])
def test_a_first_row_of_words_is_not_taken_for_a_header(read, header, first):
    assert read(f"{header}\n{first}\n" + "Ann,1,2\nCy,3,4\n" * 3).row(0)[0] == "Bob"
    assert read("name,height,weight\nBob,unknown,refused\n" + "Ann,1,2\n" * 5).row(0)[0] == "Bob"


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (",,a,a\n,,min,max\nk,j,,\n" + "x,y,1,2\n" * 5, ["k", "j", "a / min", "a / max"]),
        (
            "Price,Close,Low\nTicker,AB,AB\nDate,,\n" + "2024-01-02,2,1\n" * 5,
            ["Date", "Close", "Low"],
        ),
    ],
)
def test_pandas_names_its_index_in_a_row_of_its_own(read, content, columns):
    table = read(content)
    assert (table.columns, len(table)) == (columns, 5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("net amount\n42 971\n12 500\n", "one number or several"),
        ("n a b\n" + "x 1 2\n" * 9 + "y   2\n", "Row 11 .* which are missing"),
        ('n\tname\tm\n1\t"Weird Al\t2\n2\tb\t3\n3\tsize 5"\t4\n', "Row 2 .* quote"),
    ],
)
def test_cells_that_could_shift_or_merge_are_refused(read, content, message):
    with pytest.raises(LotusError, match=message):
        read(content)
