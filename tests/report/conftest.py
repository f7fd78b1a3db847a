import csv
import re

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe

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


class Report:
    """The page as an analyst uses it. Each action waits for the list to settle."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.wait_for_selector("#rows[aria-busy=false]", state="attached")

    def open(self, address):
        self.page.goto(address)
        self.settle()

    def reload(self):
        self.open(self.page.url)

    def listed(self):
        self.settle()
        return self.page.locator("#rows > li").evaluate_all("all => all.map(li => +li.dataset.row)")

    def current(self):
        return int(self.page.get_attribute("#rows .current", "data-row"))

    def row(self, number):
        return self.page.locator(f"#rows > [data-row='{number}']")

    def cause(self, words):
        return self.page.locator("#causes li").filter(has_text=words)

    def mark(self, what, verdict):
        """`what` is a row's number, or words of a cause."""
        part = self.cause(what) if isinstance(what, str) else self.row(what)
        part.get_by_role("button", name=verdict, exact=True).click()
        self.settle()

    def marks(self):
        self.settle()
        pairs = "all => all.map(li => [+li.dataset.row, li.dataset.verdict])"
        return {n: v for n, v in self.page.locator("#rows > li").evaluate_all(pairs) if v}

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def text(self, selector):
        return self.page.inner_text(selector)

    def accessibility_faults(self):
        return [each["id"] for each in Axe().run(self.page).response["violations"]]


@pytest.fixture(params=["chromium", "firefox"])
def page(request, launch):
    """A tab that fails the test on a script error, a breach of policy, a dialog, or a request to
    anything but the report's file or a server on this computer."""
    troubles, own = [], re.compile(r"file:.*/report\.html|http://127\.0\.0\.1:.*|blob:.*")
    with launch(request.param).new_context(viewport={"width": 1280, "height": 900}) as context:
        tab = context.new_page()
        tab.set_default_timeout(15_000)
        tab.on("pageerror", lambda error: troubles.append(error))
        tab.on("dialog", lambda dialog: (troubles.append(dialog), dialog.dismiss()))
        tab.on(
            "console", lambda line: "Security Policy" in line.text and troubles.append(line.text)
        )
        tab.on("request", lambda r: own.fullmatch(r.url) or troubles.append(r.url))
        yield tab
    assert not troubles


@pytest.fixture
def report(page):
    return Report(page)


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


@pytest.fixture(scope="session")
def find():
    def find(path, verdicts=None, label=None, **settings):
        source, settings = open_table(path), Settings.of(label, **settings)
        sample, knowledge = FitSample.of(source, settings.columns, 0), KnowledgeBase.shipped()
        reviewed = verdicts and open_table(verdicts)
        return fit_and_inspect(source, sample, CHOICE, knowledge, settings, label, reviewed)

    return find


@pytest.fixture
def show(report, tmp_path):
    def show(findings):
        (tmp_path / "report.html").write_text(report_page(findings), encoding="utf-8")
        report.open((tmp_path / "report.html").as_uri())

    return show


@pytest.fixture
def download(page, downloads, tmp_path):
    def download():
        """Firefox does not announce a download, so this waits for the file."""
        page.get_by_role("button", name="Download verdicts").click()
        for _ in range(300):
            files = list(downloads.iterdir())
            if len(files) == 1 and files[0].suffix in ("", ".csv") and files[0].stat().st_size:
                return files[0].replace(tmp_path / "verdicts.csv")
            page.wait_for_timeout(50)
        pytest.fail("Nothing was downloaded.")

    return download
