import csv
import errno
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lotus_od import Lotus, report
from lotus_od.tables import RESULT_COLUMNS


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_detect_keeps_every_cell_and_agrees_with_python(lotus, example, tmp_path):
    said = lotus("detect", example, "--out", tmp_path)
    assert [row[:-4] for row in cells(tmp_path / "scores.csv")] == cells(example)
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert tuple(scores.columns[-4:]) == RESULT_COLUMNS
    orders = pd.read_csv(example)
    result = Lotus().fit(orders).inspect(orders)
    pd.testing.assert_frame_equal(scores.iloc[:, -4:], result.scores, check_dtype=False)
    findings = pd.read_csv(tmp_path / "findings.csv")
    assert findings[["row", "kind", "cause"]].equals(
        result.findings[["row", "kind", "cause"]].reset_index(drop=True)
    )
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["causes"] == result.causes.to_dict("records")
    ranks = scores["outlier_score"].rank(method="first", ascending=False)
    assert (scores["outlier_rank"] == ranks).all()
    assert (scores["outlier_reason"].notna() == (scores["is_outlier"] == 1)).all()
    assert said.startswith(f"{summary['flagged']} of the 2,000 rows")
    assert "postage is 9999 in 2 rows" in said
    assert "Nearest known" not in said
    assert "order_id (identifier)" in said


def test_a_saved_model_and_a_rerun_on_the_scores_give_the_same_file(lotus, example, tmp_path):
    lotus("detect", example, "--out", tmp_path / "first")
    lotus("score", tmp_path / "first/model", example, "--out", tmp_path / "saved")
    lotus("detect", tmp_path / "first/scores.csv", "--out", tmp_path / "rerun")
    first, saved, rerun = (cells(tmp_path / n / "scores.csv") for n in ("first", "saved", "rerun"))
    assert first == saved == rerun


@pytest.mark.parametrize("method", ["default", "paper"])
def test_streamed_parts_give_the_in_memory_result(lotus, tmp_path, method, monkeypatch):
    monkeypatch.setattr("lotus_od.tables.reading.source._KEPT_BYTES", 1)
    table = pl.DataFrame(np.random.default_rng(0).lognormal(size=(12_000, 3)), schema=list("abc"))
    (tmp_path / "parts").mkdir()
    for at, part in enumerate(table.iter_slices(5000)):
        part.write_parquet(tmp_path / "parts" / f"{at}.parquet")
    lotus(
        "detect", tmp_path / "parts", "--out", tmp_path, "--format", "parquet", "--method", method
    )
    scores, model = pl.read_parquet(tmp_path / "scores.parquet"), Lotus(method).fit(table)
    np.testing.assert_allclose(scores["outlier_score"], model.decision_scores_, rtol=1e-9)
    flagged = model.labels_ == 1
    assert scores["outlier_reason"].drop_nulls().to_list() == model.explain(table.filter(flagged))


def test_a_label_is_checked_but_never_seen(lotus, planted, tmp_path):
    pl.DataFrame(planted).with_columns(bad=np.arange(600) < 6).write_csv(tmp_path / "t.csv")
    said = lotus("detect", tmp_path / "t.csv", "--out", tmp_path, "--label", "bad")
    assert "ROC AUC 1.000" in said
    scores = pl.read_csv(tmp_path / "scores.csv")["outlier_score"]
    np.testing.assert_array_equal(scores, Lotus().fit(planted).decision_scores_)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "There is no file"),
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n1,2\n1,2\n", "All rows are equal"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(lotus, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "t.csv").write_text(content)
    said = lotus("detect", tmp_path / "t.csv", "--out", tmp_path / "out", code=1)
    assert cause in said
    assert said.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_the_input_is_never_overwritten(lotus, example, tmp_path):
    shutil.copy(example, tmp_path / "scores.csv")
    assert "overwrite" in lotus("detect", tmp_path / "scores.csv", "--out", tmp_path, code=1)
    assert (tmp_path / "scores.csv").read_bytes() == example.read_bytes()


def test_verdicts_typed_into_the_scores_are_never_erased(lotus, example, tmp_path):
    lotus("detect", example, "--out", tmp_path)
    pd.read_csv(tmp_path / "scores.csv").assign(Verdict="no").to_csv(tmp_path / "scores.csv")
    assert "holds verdicts" in lotus("detect", example, "--out", tmp_path, code=1)
    assert "Verdict" in cells(tmp_path / "scores.csv")[0]


@pytest.mark.parametrize("stop", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_earlier_results(lotus, example, tmp_path, monkeypatch, stop):
    def fail(_):
        raise stop

    lotus("detect", example, "--out", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(report, "report_page", fail)
    lotus("detect", example, "--out", tmp_path, "--seed", 1, code=1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("ai4i2020", "MachineFailure"),
        ("email", "spam"),
        ("risk_factors_cervical_cancer", "Biopsy"),
        ("tomcat", "bug"),
    ],
)
def test_files_as_their_publishers_saved_them(lotus, shared_data, tmp_path, name, label):
    file = shared_data / "user-files" / f"{name}.csv"
    assert "ROC AUC" in lotus("detect", file, "--out", tmp_path, "--label", label)
    assert len(cells(tmp_path / "scores.csv")) == len(cells(file))


def test_help_imports_nothing_heavy():
    code = "import sys, lotus_od.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "polars", "kedro"} & set(loaded)


def test_the_default_loads_no_slow_library(example, tmp_path):
    code = f"""
import sys
from lotus_od.cli import main
main(["detect", {str(example)!r}, "--out", {str(tmp_path)!r}], standalone_mode=False)
assert not {{"jax", "sklearn", "pandas"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
