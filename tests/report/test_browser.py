"""The saved report, in a browser."""

import csv

import numpy as np
import polars as pl
import pytest

from lotus_od.detection import inspect_new_file
from lotus_od.tables import ColumnOptions, open_table

MARKUP = "</script><img src=x onerror=alert(1)><!--"


def records(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def attached(findings):
    return dict(zip(findings.review.rows + 1, findings.review.is_outlier, strict=True))


def is_in_view(part):
    """Whether its middle is on the screen, with nothing over it."""
    return part.evaluate(
        """part => {
          const { x, y, width, height } = part.getBoundingClientRect();
          return part.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


def test_the_whole_loop_through_the_command_line(report, save, download, lotus, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 4)).round(3)
    values[:12, 0] += 6  # Odd, and what the analyst is after.
    values[12:24, 1] += 9  # Odder, but harmless.
    header = ["order_id", "a", "b", "<b>c</b>", "=d", "comment"]
    rows = [[f"{at + 1:05}", *cells, f"={at}+{MARKUP}"] for at, cells in enumerate(values)]

    def detect(*options):
        lotus("detect", save(header, rows), "--out", tmp_path / "out", *options)
        report.open((tmp_path / "out" / "report.html").as_uri())
        scores = pl.read_csv(tmp_path / "out" / "scores.csv").sort("order_id")
        return scores["outlier_rank"].to_numpy()

    before = detect()
    verdicts = dict.fromkeys([1, 2, 3, 4], "outlier") | dict.fromkeys([13, 14, 15, 16], "normal")
    for number, verdict in verdicts.items():
        report.mark(number, verdict.title())

    rows.reverse()
    rows += [[f"{at:05}", *rng.normal(size=4).round(3), f"new {at}"] for at in range(601, 650)]
    after = detect("--verdicts", download(), "--ignore", "=d")
    assert "Applied 8 of the 8 verdicts" in report.text("#notes")
    assert report.text("#tally") == "4 outlier, 4 normal"
    assert report.marks() == {601 - number: verdict for number, verdict in verdicts.items()}
    assert set(report.listed()[-8:]) == set(report.marks())
    assert after[4:12].mean() < before[4:12].mean()
    assert after[16:24].mean() > before[16:24].mean()

    report.press("o")
    assert len(records(download())) == 1 + 9


def test_sorting_filtering_and_choosing_a_cause(report, page, show, find, save, orders):
    findings = find(save(*orders))
    show(findings)
    by_score = (np.argsort(-findings.scores)[:100] + 1).tolist()
    assert report.listed() == by_score
    assert report.row(8).locator(".reason").inner_text().startswith("amount 9,400 (typical")
    page.select_option("#sort", "number")
    assert report.listed() == sorted(by_score)
    report.cause("amount is far above").locator(".choose").click()
    assert report.listed() == [8, 34]
    page.get_by_role("button", name="Show all causes").click()
    page.select_option("#show", "flagged")
    assert report.listed() == (np.flatnonzero(findings.flagged) + 1).tolist()
    page.locator("#search").press_sequentially("no such row")
    assert report.listed() == []
    page.fill("#search", "WEIGHT 00021")
    assert (report.listed(), report.marks()) == ([21], {})


def test_marking_by_keyboard_and_a_reload_keeps_rows_in_place(report, show, find, save, orders):
    show(find(save(*orders)))
    first = report.listed()
    report.press("o", "n", "ArrowDown", "O", "o", "k", "u", "j", "n", "z", "Enter")
    marked = {first[0]: "outlier", first[1]: "normal", first[3]: "outlier"}
    assert report.marks() == marked
    assert report.text("#tally") == "2 outlier, 1 normal"
    assert report.row(first[5]).locator(".cells").is_visible()
    report.reload()
    assert (report.listed(), report.marks(), report.current()) == (first, marked, first[2])


def test_keys_work_after_a_click_in_the_dropdown_and_in_russian(
    report, page, show, find, save, orders
):
    show(find(save(*orders)))
    first = report.listed()
    report.mark(first[0], "Outlier")
    report.press("Enter")
    assert report.row(first[0]).locator(".cells").is_visible()
    page.focus("#show")
    report.press("j")
    page.focus("#show")
    report.press("n")
    page.dispatch_event("body", "keydown", {"key": "щ", "code": "KeyO", "bubbles": True})
    assert report.marks() == dict(zip(first, ["outlier", "normal", "outlier"], strict=False))
    assert page.input_value("#show") == "all"


def test_marks_belong_to_one_report(report, page, show, find, save, orders, download):
    header, rows = orders
    show(find(save(header, rows)))
    report.mark(8, "Outlier")
    report.mark(21, "Normal")
    assert "9400" not in page.evaluate("JSON.stringify(localStorage)")
    download()
    rows[7][1] = 94  # The cell is corrected.
    show(find(save(header, rows)))
    assert (report.marks(), report.text("#tally")) == ({}, "No verdicts yet")
    assert not page.is_visible("#offer")
    report.mark(34, "Outlier")
    assert [line[0] for line in records(download())] == ["order_id", "00034"]


def test_the_verdicts_file_wins_and_later_marks_are_offered(
    report, page, show, find, save, orders, download
):
    table = save(*orders)
    show(find(table))
    report.mark(8, "Outlier")
    report.mark(21, "Outlier")
    verdicts = download()
    report.mark(21, "Normal")
    assert report.text("#progress") == "1 change not yet downloaded."
    verdicts.write_text(verdicts.read_text("utf-8").replace("outlier", "normal", 1), "utf-8")
    show(find(table, verdicts))
    assert report.marks() == {8: "normal", 21: "outlier"}
    page.get_by_role("button", name="Use them here").click()
    report.reload()
    assert report.marks() == {8: "normal", 21: "normal"}
    assert not page.is_visible("#offer")
    report.mark(21, "Normal")  # A second click takes the mark off.
    assert attached(find(table, download())) == {8: False}


def test_the_download_holds_verdicts_on_rows_that_are_not_listed(
    show, find, save, orders, download
):
    table, earlier = save(*orders), {number: number < 9 for number in range(1, 251)}
    show(find(table, save(["order_id", "verdict"], earlier.items(), "earlier.csv")))
    assert attached(find(table, download())) == earlier


def test_rows_too_large_for_the_page_still_take_verdicts(
    report, show, find, save, orders, download
):
    header, rows = orders
    rows = [[*cells, f"{at}" + "x" * 6000 * (at == 7)] for at, cells in enumerate(rows)]
    show(find(save([*header, "log"], rows)))
    report.mark(8, "Outlier")
    report.mark(21, "Normal")
    table = save([*header, "log"], rows[::-1])
    assert attached(find(table, download())) == {393: True, 380: False}


def test_markup_and_formulas_stay_text(report, page, show, find, save, orders, download):
    header = [MARKUP, "{{ 1 + 1 }}<i>", "=cmd|' /C calc'!A0", "note"]
    rows = [[*cells, f"note {at}"] for at, cells in enumerate(orders[1])]
    rows[7][3], rows[20][3] = f'=HYPERLINK("x"),\n{MARKUP}', "x;=1+1"
    rows[33][1], rows[33][3] = MARKUP, "-12.5"
    table = save(header, rows, "<img src=x onerror=alert(1)>.csv")
    show(find(table))
    for number in (8, 21, 34):
        report.row(number).locator(".open").click()
        cells = report.row(number).locator(".cells dd").all_text_contents()
        assert cells == list(map(str, rows[number - 1]))
        report.mark(number, "Outlier")
    assert report.row(8).locator(".cells dt").all_text_contents() == header
    assert page.locator("img, i").count() == 0
    assert table.name in page.title()
    saved = records(download())
    assert saved[0] == [*header[:2], "'" + header[2], "note", "verdict"]
    assert {line[3] for line in saved[1:]} == {"'" + rows[7][3], "x;=1+1", "-12.5"}
    assert attached(find(table, download())) == {8: True, 21: True, 34: True}


def test_marking_works_where_the_browser_stores_nothing(
    report, page, show, find, save, orders, download
):
    show(find(save(*orders)))
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    report.mark(8, "Outlier")
    report.mark(21, "Normal")
    assert "does not keep your marks" in report.text("#message")
    assert len(records(download())) == 3


def test_it_says_what_is_not_listed_and_which_rows_share_a_mark(report, show, find, save, orders):
    header, rows = orders
    rows += [[f"{at:05}", 90 + at / 50, 20 + at % 7 / 3] for at in range(401, 1200)]
    show(find(save(header, [*rows, rows[7]]), n_outliers=588))
    assert f"lists {len(report.listed())} of the 588 flagged rows" in report.text("#unlisted")
    assert "Exact copies of this row share its mark" in report.row(8).inner_text()
    report.mark(8, "Outlier")
    assert report.marks() == {8: "outlier", 1200: "outlier"}


@pytest.fixture(scope="module")
def wide(tmp_path_factory, find):
    rng = np.random.default_rng(0)
    values = rng.normal(50, 5, size=(120, 1500)).round(1)
    values[[10, 20, 30], [1400, 3, 700]] = 9000, 8000, 7000
    pl.DataFrame(values).write_csv(path := tmp_path_factory.mktemp("wide") / "wide.csv")
    return find(path)


def test_an_open_row_of_a_wide_table_shows_its_odd_cell_and_its_buttons(report, page, show, wide):
    page.set_viewport_size({"width": 1280, "height": 600})
    show(wide)
    for _ in range(report.listed().index(11)):
        report.press("j")
    report.press("Enter")
    odd = report.row(11).locator(".odd-cells .odd").first
    assert odd.locator("dt, .value").all_inner_texts() == ["column_1400", "9000.0"]
    assert is_in_view(odd) and is_in_view(report.row(11).locator("figure"))
    report.press(*"j" * 12, *"k" * 12)
    assert all(is_in_view(report.row(11).locator(part)) for part in (".open", ".why", ".verdict"))


@pytest.mark.parametrize("width", [390, 1100])
def test_long_names_neither_overflow_nor_cut_off_the_reason(
    report, page, show, find, save, orders, width
):
    page.set_viewport_size({"width": width, "height": 700})
    show(find(save(["order_id", "amount" * 90, "weight"], orders[1], "orders" * 20 + ".csv")))
    report.row(8).locator(".open").click()
    assert "9,400 (typical" in report.row(8).locator(".reason").inner_text()
    assert page.locator("html").evaluate("part => part.scrollWidth <= part.clientWidth")


@pytest.mark.parametrize("page", ["chromium"], indirect=True)
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_accessibility_linter_finds_nothing(report, page, show, find, save, orders, scheme):
    page.emulate_media(color_scheme=scheme)
    show(find(save(*orders)))
    report.press("o", "n", "Enter")
    assert report.accessibility_faults() == []


CHARACTERS_FROM_THE_LEFT = """element => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), placed = [];
  for (let node; (node = walker.nextNode()); ) {
    for (let at = 0; at < node.length; at++) {
      const range = new Range();
      range.setStart(node, at);
      range.setEnd(node, at + 1);
      placed.push([range.getBoundingClientRect().left, node.data[at]]);
    }
  }
  return placed.sort((a, b) => a[0] - b[0]).map((each) => each[1]).join("");
}"""


def test_a_value_keeps_its_order_beside_an_arabic_name_and_a_row_shows_its_line(
    report, show, find, save, orders
):
    _, rows = orders
    rows[7][1] = -7000
    show(find(save(["id", "الرصيد", "weight"], [[], [], *rows])))
    assert "-7,000" in report.row(8).locator(".reason").evaluate(CHARACTERS_FROM_THE_LEFT)
    assert report.row(8).locator(".line").text_content() == "line 11"


def test_the_report_of_a_changed_file_leads_with_the_changes(
    report, page, show, find, save, orders
):
    header, rows = orders
    model = find(save([header[0], MARKUP, header[2]], rows)).model
    later = save(
        [header[0], MARKUP, header[2]], [[i, a * 100, ""] for i, a, _ in rows], "later.csv"
    )
    show(inspect_new_file(model, open_table(later), ColumnOptions()))
    assert report.text("h1") == "The file has changed in 2 ways"
    first, second = page.locator("#changes li").all()
    assert f"{MARKUP} seems to be in another unit" in first.inner_text()
    assert second.locator("svg").get_attribute("aria-label") == "0% before, 100% now"
    assert report.accessibility_faults() == []
