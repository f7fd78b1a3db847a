"""`lotus review`: its server, its files, and its page in a browser."""

import http.client
import json
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import psutil
import pytest

VIEW = {"show": "all", "cause": None, "words": [], "limit": 30}
WANTED, HARMLESS = range(1, 13), range(13, 25)


class Live:
    def __init__(self, process, out):
        self.process, self.out = process, out
        lines = (re.search(r"http\S+", line) for line in process.stdout)
        self.address = next(filter(None, lines))[0]
        self.parts = urlsplit(self.address)

    def request(self, path, body=None, **headers):
        with closing(http.client.HTTPConnection(self.parts.netloc)) as connection:
            connection.request("POST" if body else "GET", path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

    def ask(self, view=VIEW, headers=(), **change):
        change = {"rows": [], "cause": None, "was": None} | change if change else None
        body = json.dumps({"view": view, "keep": [], "change": change})
        status, text = self.request(f"{self.parts.path}rows", body, **dict(headers))
        return json.loads(text) if status == 200 else status

    def saved(self):
        lines = pl.read_csv(self.out / "verdicts.csv")
        return dict(lines.select("order_id", "verdict").rows())


@contextmanager
def running(table, out):
    command = [sys.executable, "-c", "from lotus_od.cli import main; main()", "review", table]
    with subprocess.Popen(
        [*command, "--out", out, "--no-browser"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Live(process, out)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Two odd groups, of which the analyst is after the less odd one."""
    values = np.random.default_rng(0).normal(size=(900, 4)).round(3)
    values[:12, 0] += 5
    values[12:24, 1] += 30
    frame = pl.DataFrame(values, list("abcd")).with_row_index("order_id", offset=1)
    frame.write_csv(path := tmp_path_factory.mktemp("live") / "orders.csv")
    return path


@pytest.fixture(scope="module")
def server(table):
    with running(table, table.parent / "out") as live:
        yield live


@pytest.fixture
def live(server):
    """With no verdicts."""
    (server.out / "verdicts.csv").unlink(missing_ok=True)
    return server


def test_a_mark_is_on_disk_when_it_shows_and_the_rows_below_move(live, report):
    report.open(live.address)
    first = report.listed()
    assert set(first[:4]) <= set(HARMLESS)
    report.press("n")
    assert live.saved() == report.marks() == {first[0]: "normal"}
    assert report.listed()[0] == first[0]
    assert report.current() == report.listed()[1] in WANTED
    report.press("o", "o", "o")
    assert set(report.listed()[1:10]) <= set(WANTED)
    assert report.text("#progress") == "3 of your last 4 reviews were outliers."
    report.press("Enter")
    assert report.accessibility_faults() == []
    report.press("z", "z", "z", "z")
    assert (live.saved(), report.listed()) == ({}, first)


def test_a_cause_is_marked_at_once_without_overruling_its_rows(live, report, page):
    report.open(live.address)
    report.mark(13, "Outlier")
    report.mark("b is far above", "Normal")
    assert live.saved() == dict.fromkeys(HARMLESS, "normal") | {13: "outlier"}
    assert report.text("#progress") == "1 of your last 2 reviews was an outlier."
    status, upheld = live.request(live.parts.path + page.get_attribute("#export", "href"))
    assert (status, pl.read_csv(upheld.encode())["order_id"].to_list()) == (200, [13])
    page.get_by_role("button", name="Undo").click()
    report.settle()
    assert live.saved() == {13: "outlier"}
    for _ in range(2):
        report.mark("b is far above", "Outlier")
    assert live.saved() == {13: "outlier"}
    page.fill("#search", "899")
    assert 899 in report.listed()


def test_two_tabs_do_not_overwrite_each_other(live, report, page):
    report.open(live.address)
    page.evaluate("Object.defineProperty(document, 'hidden', { value: true })")  # No polling.
    live.ask(rows=[13, 14], now="outlier")
    report.mark(13, "Normal")
    assert "Another tab" in report.text("#message")
    report.mark(next(row for row in report.listed() if row > 14), "Normal")
    assert list(live.saved().values()) == ["outlier", "outlier", "normal"]


def test_a_mark_that_cannot_be_saved_does_not_show(live, report):
    report.open(live.address)
    (live.out / "verdicts.csv").mkdir()
    try:
        report.press("o")
    finally:
        (live.out / "verdicts.csv").rmdir()
    assert report.marks() == {}
    assert report.text("#message").startswith("Your mark was not saved")


def test_it_answers_only_its_own_page(live):
    path, port = live.parts.path, live.parts.port
    listening = psutil.Process(live.process.pid).net_connections()
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert live.request(path)[0] == live.request(path, Host="localhost:9")[0] == 200
    for wrong in ("/", "/rows", "/x/", f"{path}model", f"{path}../scores.csv", f"/%C3%A9{path}"):
        assert live.request(wrong)[0] == 404
    for headers in ({"Host": f"other.example:{port}"}, {"Origin": "http://other.example"}):
        assert live.ask(headers=headers, rows=[1], now="outlier") == 403
    assert live.ask(headers={"Origin": "http://127.0.0.1:9"}) == 403
    for change in ({"rows": [0]}, {"rows": [901]}, {"rows": ["1"]}, {"rows": [1], "was": "odd"}):
        assert live.ask(now="outlier", **change) == 400
    assert live.request(f"{path}rows", "[")[0] == 400
    assert not (live.out / "verdicts.csv").exists()


def test_a_second_review_of_the_folder_is_refused(live, table, lotus):
    assert "Another lotus review" in lotus("review", table, "--out", live.out, code=1)


def test_nothing_is_lost_by_a_kill_and_the_outputs_are_those_of_detect(table, tmp_path, lotus):
    with running(table, tmp_path) as live:
        live.ask(rows=[1, 2], now="outlier")
        before = live.ask(rows=[13, 14], now="normal")
    with running(table, tmp_path) as live:
        assert live.ask()["rows"] == before["rows"]
        last = live.ask(rows=[3], now="outlier")
        live.process.send_signal(signal.SIGTERM)
        live.process.communicate()
    lotus("detect", table, "--out", tmp_path / "again", "--verdicts", tmp_path / "verdicts.csv")
    for name in ("scores.csv", "findings.csv", "summary.json", "report.html"):
        assert (tmp_path / name).read_bytes() == (tmp_path / "again" / name).read_bytes(), name
    scores = pl.read_csv(tmp_path / "scores.csv")
    assert scores["is_outlier"].sum() == last["flagged"]
    for row in last["rows"]:
        assert float(row["score"]) == pytest.approx(
            scores["outlier_score"][row["number"] - 1], abs=0.01
        )
