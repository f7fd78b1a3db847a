import csv

import numpy as np
import pytest

from lotus_od import KnowledgeBase
from lotus_od.detection import fit_and_inspect
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.report import report_page
from lotus_od.selection.recommendation import Neighbour, Recommendation
from lotus_od.tables import open_table

# A fixed choice keeps these tests quick, and apart from what the shipped knowledge holds.
CHOICE = Recommendation(
    "default",
    (PipelineSpec.of("knn", {"scaling": "robust", "share": 0.02, "trim": 0.15}),),
    (1.0,),
    (Neighbour("wine", "wine", 12.5, 1.0),),
    "Chosen for the test.",
)


@pytest.fixture
def page(browser):
    """A tab that fails the test on a script error, a breach of policy, a dialog or a request."""
    troubles = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        tab = context.new_page()
        tab.on("pageerror", troubles.append)
        tab.on("dialog", lambda dialog: (troubles.append(dialog), dialog.dismiss()))
        tab.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        tab.on("request", lambda r: r.url.endswith("/report.html") or troubles.append(r.url))
        yield tab
    assert not troubles


@pytest.fixture
def save(tmp_path):
    def save(header, rows, name="orders.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return tmp_path / name

    return save


@pytest.fixture
def orders():
    """A header and 400 rows, of which rows 8, 21 and 34 (counted from 1) are gross outliers."""
    rng = np.random.default_rng(0)
    values = rng.normal([100, 20], [10, 2], size=(400, 2)).round(2)
    values[[7, 20, 33], [0, 1, 0]] = 9400, 700, 800
    rows = [[f"{at + 1:05}", *row] for at, row in enumerate(values.tolist())]
    return ["order_id", "amount", "weight"], rows


@pytest.fixture
def find():
    def find(path, verdicts=None, label=None, **settings):
        source, settings = open_table(path), Settings.of(label, **settings)
        sample, knowledge = FitSample.of(source, settings.columns, 0), KnowledgeBase.shipped()
        reviewed = verdicts and open_table(verdicts)
        return fit_and_inspect(source, sample, CHOICE, knowledge, settings, label, reviewed)

    return find


@pytest.fixture
def show(page, tmp_path):
    def show(findings):
        (tmp_path / "report.html").write_text(report_page(findings), encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())

    return show


@pytest.fixture
def download(page, tmp_path):
    def download():
        with page.expect_download() as started:
            page.get_by_role("button", name="Download verdicts").click()
        started.value.save_as(tmp_path / "verdicts.csv")
        return tmp_path / "verdicts.csv"

    return download
