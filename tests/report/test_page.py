import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from lotus_od import Lotus
from lotus_od.report import report_page
from lotus_od.report.charts import histogram
from lotus_od.report.notebook import model_html

HUGE = np.finfo(float).max


def text_of(html):
    visible = re.sub(r"<(style|script)\b.*?</\1>|<[^>]*>", "", html, flags=re.S)
    return " ".join(visible.split())


def test_the_page_says_what_was_found_and_how(find, save, orders):
    header, rows = orders
    rows = [[*cells, int(at in (7, 20))] for at, cells in enumerate(rows)]
    findings = find(save([*header, "fraud"], rows), label="fraud", n_outliers=3)
    choice = replace(findings.model.recommendation, notes=("A detector failed.",))
    findings = replace(findings, model=replace(findings.model, recommendation=choice))
    text = text_of(report_page(findings))
    for part in (
        "3 of 400 rows stand out",
        "2 of 4 columns",
        "2 of its 2 outliers are flagged",
        "order_id identifier Not scored",
        "wine 12.50",
        "Chosen for the test.",
        "A detector failed.",
        f"threshold {findings.inspection.threshold:.2f}",
    ):
        assert part in text


@pytest.mark.parametrize(("rows", "columns"), [(300, 3), (300, 1), (2, 2), (5, 40)])
def test_it_says_when_nothing_stands_out(find, save, rows, columns):
    values = np.random.default_rng(0).random((rows, columns)).round(4)
    page = report_page(find(save([f"c{at}" for at in range(columns)], values), n_outliers=0))
    assert f"Nothing stands out in these {rows} rows" in page
    assert not re.search(r"\bnan\b", page)


def test_the_file_is_read_once(find, save, orders, monkeypatch):
    findings, takes = find(save(*orders)), []
    take = findings.source.take
    monkeypatch.setattr(findings.source, "take", lambda rows: takes.append(rows) or take(rows))
    report_page(findings)
    assert len(takes) == 1


def test_long_cells_and_headers_that_escape_badly_fit_in_5_mb(find, tmp_path):
    rng = np.random.default_rng(0)
    columns = {f"{at}" + "<" * 3000: rng.normal(size=600) for at in range(30)}
    columns |= {f"log{at}": [f"{row}" + "\x01" * 900 for row in range(600)] for at in range(10)}
    columns["blob"] = ["<" * 6_000_000, *map(str, rng.random(599))]
    pl.DataFrame(columns).write_parquet(tmp_path / "large.parquet")
    findings = find(tmp_path / "large.parquet", contamination=0.5)
    assert len(report_page(findings).encode()) < 3_000_000


@pytest.mark.parametrize(
    "scores",
    [
        np.random.default_rng(0).normal(size=5000),
        np.r_[np.random.default_rng(0).normal(size=500), HUGE, -HUGE],
        np.r_[np.full(50, HUGE), np.full(50, -HUGE)],
        1e9 + np.random.default_rng(0).random(500) * 1e-3,
        np.random.default_rng(0).random(500) * 1e-300,
        np.r_[np.zeros(99), 1],
        np.zeros(10),
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_histogram_holds_every_row_on_its_side_of_the_threshold(scores):
    threshold = np.sort(scores)[len(scores) * 9 // 10]
    chart = histogram(scores, threshold)
    assert sum(bar.count for bar in chart.bars) == len(scores)
    assert sum(bar.count for bar in chart.bars if bar.flagged) == (scores > threshold).sum()
    for bar in chart.bars:
        assert bar.flagged == (bar.left + chart.bar_width / 2 > chart.threshold)
        assert 0 <= bar.left < 1 and 0 < bar.height <= 1
    for place, label in chart.ticks:
        if abs(place - chart.threshold) > 0.05:
            assert (place > chart.threshold) == (float(label) > threshold)


def test_a_fitted_model_displays_in_a_notebook(find, save, orders):
    results = find(save(["order_id", "<b>amount</b>", "weight"], orders[1]), n_outliers=3)
    model = Lotus.of(results.model)
    html = model._repr_mimebundle_()["text/html"]
    assert "3 of 400 rows stand out" in text_of(html)
    assert "&lt;b&gt;amount" in html and "wine" in html
    del model.labels_  # As in a loaded model of a large table.
    assert "Lotus: fitted." in text_of(model_html(model))


def test_no_plotting_library_is_imported():
    code = (
        "import sys, lotus_od.report; print({'matplotlib', 'sklearn.manifold'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
