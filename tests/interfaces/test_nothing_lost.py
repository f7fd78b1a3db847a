import errno
import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from lotus_od import KnowledgeBase, Lotus, learning
from lotus_od.compute import Workers
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.knowledge.base import SHIPPED
from lotus_od.storage.atomic import atomic_path, write_text


@pytest.fixture
def table(tmp_path, planted):
    pl.DataFrame(planted[:100]).write_csv(tmp_path / "t.csv")
    return tmp_path / "t.csv"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_no_input_is_overwritten(lotus, table, tmp_path):
    (out := tmp_path / "out").mkdir()
    shutil.copy(table, out / "model")
    assert "overwrite" in lotus("detect", out / "model", "--out", out, code=1)
    assert "not an earlier result" in lotus("detect", table, "--out", out, code=1)
    assert contents(out) == {"model": table.read_bytes()}
    shutil.copy(SHIPPED, out / "model")
    assert "overwrite" in lotus("detect", table, "--out", out, "--knowledge", out / "model", code=1)
    shutil.move(out / "model", base := out / "base.json")
    assert "overwrite" in lotus("knowledge", base, "--export", base, code=1)
    assert contents(out) == {"base.json": SHIPPED.read_bytes()}


def test_a_rerun_keeps_permissions_and_links(lotus, table, tmp_path):
    lotus("detect", table, "--out", out := tmp_path / "out")
    (out / "scores.csv").chmod(0o600)
    (out / "report.html").unlink()
    (out / "report.html").symlink_to(tmp_path / "published.html")
    lotus("detect", table, "--out", out)
    assert stat.S_IMODE((out / "scores.csv").stat().st_mode) == 0o600
    assert (out / "report.html").is_symlink()
    assert "t.csv" in (tmp_path / "published.html").read_text()


@pytest.mark.parametrize("name", ["scores.csv", "report.html", "model"])
def test_one_locked_file_keeps_all_the_earlier_results(lotus, table, tmp_path, monkeypatch, name):
    lotus("detect", table, "--out", out := tmp_path / "out")
    before, replace = contents(out), Path.replace

    def unless_locked(source, target):
        if Path(target) == out / name:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unless_locked)
    said = lotus("detect", table, "--out", out, "--n-outliers", 20, code=1)
    assert said.startswith(f"Error: {out / name}: Permission denied.")
    assert contents(out) == before


WRITER = """
import sys, time
from pathlib import Path
from lotus_od import console
from lotus_od.storage.atomic import atomic_path
with console.tolerant(), atomic_path(Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    print(flush=True)
    time.sleep(60)
"""


@pytest.mark.parametrize("kill", [signal.SIGTERM, signal.SIGKILL])
def test_partial_files_last_only_as_long_as_their_writer(tmp_path, kill):
    (tmp_path / ".partial-backup").mkdir()
    command = [sys.executable, "-c", WRITER, tmp_path / "a"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write_text(tmp_path / "b", "")
        assert [path.read_text() for path in tmp_path.glob(".partial-*/a")] == ["half"]
        writer.send_signal(kill)
    if kill == signal.SIGKILL:
        write_text(tmp_path / "b", "")
    assert {path.name for path in tmp_path.iterdir()} == {"b", ".partial-backup"}


def test_a_write_error_names_the_users_file(tmp_path):
    with pytest.raises(OSError, match=r"No space left on device: '.*/scores\.csv'$") as caught:  # noqa: SIM117
        with atomic_path(tmp_path / "scores.csv"):
            raise OSError(errno.ENOSPC, "No space left on device")
    assert caught.value.filename == str(tmp_path / "scores.csv")


def test_two_runs_of_learn_keep_both_tables(tmp_path, planted, monkeypatch):
    path, learn = tmp_path / "team.lotus", learning.learn
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)  # A cache that cannot be written.

    def run(name):
        table = LabelledTable(name, name, planted[:40, :2], (np.arange(40) < 6).astype(int))
        learning.learn_into(path, [table], empty=True, paper=False, workers=Workers(1))

    def overtaken(*arguments, **options):
        monkeypatch.setattr(learning, "learn", learn)
        run("second")
        return learn(*arguments, **options)

    monkeypatch.setattr(learning, "learn", overtaken)
    run("first")
    assert set(KnowledgeBase.load(path).by_name) == {"first", "second"}


def test_a_new_file_is_read_in_its_own_spelling(lotus, tmp_path):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"kg": rng.uniform(1, 9, 99).round(3), "cm": rng.uniform(1, 9, 99).round(1)}
    )
    Lotus().fit(frame.cast(pl.String)).save(tmp_path / "model")
    commas = frame.with_columns(pl.col("kg").map_elements("{:.3f}".format, pl.String))
    commas.cast(pl.String).select(pl.all().str.replace(r"\.", ",")).write_csv(tmp_path / "t.csv")
    lotus("score", tmp_path / "model", tmp_path / "t.csv", "--out", tmp_path)
    scores = pl.read_csv(tmp_path / "scores.csv", separator=";", decimal_comma=True)
    np.testing.assert_allclose(scores["outlier_score"], Lotus().fit(frame).decision_scores_)


def test_a_tables_own_verdicts_are_neither_a_review_nor_in_the_way(lotus, table, tmp_path):
    pl.read_csv(table).with_columns(verdict=pl.Series(["yes", "no"] * 50)).write_csv(table)
    for _ in range(2):
        lotus("detect", table, "--out", out := tmp_path / "out")
    shutil.copy(out / "scores.csv", reviewed := tmp_path / "reviewed.csv")
    assert "second column" in lotus("detect", table, "--out", out, "--verdicts", reviewed, code=1)
    pl.read_csv(reviewed).with_columns(Verdict=pl.Series(["no"] + [None] * 99)).write_csv(reviewed)
    assert "Applied 1 of the 1" in lotus("detect", table, "--out", out, "--verdicts", reviewed)
