"""A generated table, saved in any format and spelling, gives the same findings."""

import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from lotus_od import Lotus, LotusError
from lotus_od.tables import open_table

N = 300


def generated(seed):
    rng = np.random.default_rng(seed)
    items = rng.integers(1, 9, N)
    table = pd.DataFrame(
        {
            "ref": [f"AB-{n:05}" for n in rng.permutation(90_000)[:N]],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, N), "D"),
            "city": rng.choice(["Oslo", "Köln", "New York"], N),
            "items": items,
            "amount": (items * rng.normal(400, 25, N)).round(2),
            "depth": np.where(rng.random(N) < 0.2, np.nan, rng.normal(0, 3, N).round(1) + 0.0),
        }
    )
    wrong = rng.choice(N, 3, replace=False)
    table.loc[wrong[0], "amount"] = round(table["amount"][wrong[0]] * 100, 2)
    table.loc[wrong[1], "items"] = 400
    table.loc[wrong[2], "day"] = pd.Timestamp("2062-05-17")
    return table, set(wrong + 1)


def text(table, **how):
    return table.to_csv(index=False, **how).encode()


def zipped(table, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/orders.csv", text(table))
        archive.writestr("__MACOSX/export/._orders.csv", "")
        archive.writestr("README.txt", "Orders.")


def with_dates(table):
    return table.assign(day=table["day"].dt.date)


def amounts(layout):
    return lambda table, path: path.write_bytes(text(table.assign(amount=table.amount.map(layout))))


def parts(table, path):
    path.mkdir()
    table[:100].astype({"items": "int16"}).to_parquet(path / "0.parquet", index=False)
    table[100:].astype({"items": float}).iloc[:, ::-1].to_parquet(path / "1.parquet", index=False)


SAVED_AS = {
    "t.csv": lambda t, p: p.write_bytes(text(t)),
    "german.csv": lambda t, p: p.write_bytes(text(t, sep=";", decimal=",", date_format="%d.%m.%Y")),
    "quoted.CSV": lambda t, p: p.write_bytes(text(t, quoting=1, date_format="%m/%d/%Y")),
    "titled.csv": lambda t, p: p.write_bytes(b"Orders\n\n" + text(t).replace(b"5\n", b"5\n\n")),
    "spaces.dat": lambda t, p: p.write_bytes(text(t, sep=" ", na_rep="NA")),
    "dollars.csv": amounts("${:,.2f}".format),
    "kronor.csv": amounts("SEK {:.2f}".format),
    "t.tsv.gz": lambda t, p: p.write_bytes(gzip.compress(text(t, sep="\t"))),
    "t.gz": lambda t, p: p.write_bytes(gzip.compress(text(t))),
    "t.csv.xz": lambda t, p: p.write_bytes(lzma.compress(text(t))),
    "t.parquet.gz": lambda t, p: p.write_bytes(gzip.compress(t.to_parquet())),
    "t.zip": zipped,
    "t.json": lambda t, p: t.to_json(p, orient="records", date_format="iso", indent=2),
    "wrapped.json": lambda t, p: t.to_json(p, orient="table", index=False),
    "lines.json": lambda t, p: t.to_json(p, orient="records", date_format="iso", lines=True),
    "t.jsonl.gz": lambda t, p: t.to_json(p, orient="records", date_format="iso", lines=True),
    "t.xlsx": lambda t, p: t.to_excel(p, index=False, startrow=2, startcol=1),
    "t.parquet": lambda t, p: t.astype({"city": "category"}).to_parquet(p),
    "indexed.parquet": lambda t, p: t.set_axis([*range(N - 1), 10**6]).to_parquet(p),
    "periods.parquet": lambda t, p: t.assign(day=t["day"].dt.to_period("D")).to_parquet(p),
    "parts": parts,
    "t.feather": lambda t, p: t.to_feather(p),
    "t.dta": lambda t, p: t.astype({"city": "category"}).to_stata(
        p, write_index=False, convert_dates={"day": "td"}, version=118
    ),
    "t.xpt": lambda t, p: pyreadstat.write_xport(with_dates(t), p),
    "t.sav": lambda t, p: pyreadstat.write_sav(with_dates(t), p),
}


def findings(table):
    result = Lotus().fit(table).inspect(table)
    return result.findings["row", "column", "kind"].rows(), result.scores["outlier_score"]


@pytest.fixture(scope="module", params=[0, 1])
def case(request):
    table, wrong = generated(request.param)
    expected = findings(pl.from_pandas(table))
    assert wrong <= {row for row, _, _ in expected[0]}
    return table, expected


@pytest.mark.parametrize("name", SAVED_AS)
def test_any_format_and_spelling_gives_the_same_findings(case, name, tmp_path):
    table, (expected, scores) = case
    SAVED_AS[name](table, tmp_path / name)
    found, found_scores = findings(open_table(tmp_path / name))
    assert found == expected
    np.testing.assert_allclose(found_scores, scores, atol=1e-6)


@pytest.mark.parametrize("name", ["t.csv", "t.gz", "t.zip", "t.json", "t.xlsx", "t.parquet"])
def test_standard_input_is_read_as_the_file(name, tmp_path, monkeypatch):
    SAVED_AS[name](generated(0)[0], path := tmp_path / name)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert pl.concat(open_table("-").chunks()).equals(pl.concat(open_table(path).chunks()))


@pytest.mark.parametrize("name", [name for name in SAVED_AS if "." in name])
def test_a_damaged_file_is_read_or_refused_in_one_line(name, tmp_path):
    SAVED_AS[name](generated(0)[0], path := tmp_path / name)
    whole, rng, refusals = path.read_bytes(), np.random.default_rng(0), []
    for at in rng.integers(len(whole), size=4):
        for damaged in whole[:at], whole[:at] + rng.bytes(9) + whole[at + 9 :]:
            path.write_bytes(damaged)
            try:
                list(open_table(path).chunks())
            except LotusError as error:
                refusals.append(str(error))
    assert refusals
    assert all(name in refusal and "\n" not in refusal for refusal in refusals)


def test_a_zip_file_of_several_tables_names_them(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.csv", "n\n1\n")
        archive.writestr("b.csv", "n\n2\n")
    with pytest.raises(LotusError, match=r"2 tables.*a\.csv.*b\.csv"):
        open_table(tmp_path / "t.zip")


def test_json_of_another_shape_says_how_to_save_it(tmp_path):
    generated(0)[0].to_json(tmp_path / "t.json", date_format="iso")
    with pytest.raises(LotusError, match="orient='records'"):
        open_table(tmp_path / "t.json")


def test_a_pipe_is_scored_on_a_console_that_lacks_its_letters(tmp_path):
    table, _ = generated(0)
    done = subprocess.run(
        [sys.executable, "-c", "from lotus_od.cli import main; main()", "detect", "-"],
        input=text(table.rename(columns={"items": "ilość"})),
        env={"PYTHONIOENCODING": "cp1252"},
        cwd=tmp_path,
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"ilo\u015b\u0107 400" in done.stdout
    assert pl.read_csv(tmp_path / "lotus_output/scores.csv")["ilość"].max() == 400
