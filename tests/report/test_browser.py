import csv

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from lotus_od.cli import main

MARKUP = "</script><img src=x onerror=alert(1)><!--"


def listed(page):
    return [int(text) for text in page.locator("#rows .open").all_text_contents()]


def row(page, number):
    return page.locator("#rows tbody").filter(has=page.get_by_label(f"Row {number}:"))


def mark(page, number, verdict):
    row(page, number).get_by_role("button", name=verdict).click()


def marks(page):
    pairs = "all => all.map(b => [b.querySelector('.open').textContent, b.dataset.verdict])"
    return {int(n): v for n, v in page.locator("#rows tbody").evaluate_all(pairs) if v}


def records(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def attached(findings):
    return dict(zip(findings.review.rows + 1, findings.review.is_outlier, strict=True))


def test_the_whole_loop_through_the_command_line(page, save, download, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 4)).round(3)
    values[:12, 0] += 6  # Odd, and what the analyst is after.
    values[12:24, 1] += 9  # Odder, but harmless.
    header = ["order_id", "a", "b", "<b>c</b>", "=d", "comment"]
    rows = [[f"{at + 1:05}", *cells, f"={at}+{MARKUP}"] for at, cells in enumerate(values)]

    def detect(*options):
        arguments = ["detect", save(header, rows), "--out", tmp_path / "out", *options]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        page.goto((tmp_path / "out" / "report.html").as_uri())
        scores = pl.read_csv(tmp_path / "out" / "scores.csv").sort("order_id")
        return scores["outlier_rank"].to_numpy()

    before = detect()
    verdicts = dict.fromkeys([1, 2, 3, 4], "outlier") | dict.fromkeys([13, 14, 15, 16], "normal")
    for number, verdict in verdicts.items():
        mark(page, number, verdict)
    page.reload()
    assert marks(page) == verdicts

    rows.reverse()
    rows += [[f"{at:05}", *rng.normal(size=4).round(3), f"new {at}"] for at in range(601, 650)]
    after = detect("--verdicts", download())
    assert "Applied 8 of the 8 verdicts" in page.inner_text("#notes")
    assert marks(page) == {601 - number: verdict for number, verdict in verdicts.items()}
    assert set(listed(page)[-8:]) == set(marks(page))
    assert after[4:12].mean() < before[4:12].mean()
    assert after[16:24].mean() > before[16:24].mean()

    page.evaluate("localStorage.clear()")
    page.reload()
    page.keyboard.press("o")
    assert len(records(download())) == 1 + 9


def test_sorting_filtering_and_the_map(page, show, find, save, orders):
    findings = find(save(*orders))
    show(findings)
    by_score = (np.argsort(-findings.scores)[:100] + 1).tolist()
    assert listed(page) == by_score
    assert row(page, 8).locator(".reason").inner_text().startswith("amount 9,400 (typical")
    page.get_by_role("button", name="Row", exact=True).click()
    assert listed(page) == sorted(by_score)
    page.locator("[data-sort=number]").press("Enter")
    assert listed(page) == sorted(by_score, reverse=True)
    page.select_option("#show", "flagged")
    assert sorted(listed(page)) == (np.flatnonzero(findings.flagged) + 1).tolist()
    page.locator("#search").press_sequentially("no such row")
    assert listed(page) == []
    page.fill("#search", "WEIGHT 00021")
    assert (listed(page), marks(page)) == ([21], {})

    page.locator(f"#map [data-row='{by_score.index(8)}']").click()
    assert page.inner_text(".current .open") == "8"
    assert row(page, 8).locator("dd").all_inner_texts() == list(map(str, orders[1][7]))


def test_marking_by_keyboard(page, show, find, save, orders):
    show(find(save(*orders)))
    first = listed(page)
    for key in ["o", "n", "ArrowDown", "O", "o", "k", "u", "Control+o", "Enter"]:
        page.keyboard.press(key)
    assert marks(page) == {first[0]: "outlier", first[1]: "normal", first[3]: "outlier"}
    assert page.inner_text("#tally") == "2 outlier, 1 normal"
    assert row(page, first[4]).locator("dl").is_visible()
    page.reload()
    assert listed(page)[:2] == [first[2], first[4]]


def test_marks_follow_their_rows_and_stay_with_their_table(page, show, find, save, orders):
    header, rows = orders
    show(find(save(header, rows)))
    mark(page, 8, "Outlier")
    assert "9400" not in page.evaluate("JSON.stringify(localStorage)")
    show(find(save(header, rows, "other.csv")))
    assert marks(page) == {}
    show(find(save(header, [[order, amount + 1, weight] for order, amount, weight in rows])))
    assert page.locator("#download").is_disabled()
    show(find(save(header, rows[::-1])))
    assert marks(page) == {393: "outlier"}


def test_a_verdicts_file_and_a_mark_give_way_to_the_later(page, show, find, save, orders, download):
    table = save(*orders)
    show(find(table))
    mark(page, 8, "Outlier")
    show(find(table, save(["order_id", "verdict"], [[8, "normal"], [21, "yes"]], "edited.csv")))
    assert marks(page) == {8: "normal", 21: "outlier"}
    mark(page, 8, "Outlier")
    mark(page, 21, "Outlier")  # A second click takes the mark off.
    page.reload()
    assert attached(find(table, download())) == {8: True}


def test_the_download_holds_verdicts_on_rows_that_are_not_listed(
    show, find, save, orders, download
):
    table, earlier = save(*orders), {number: number < 9 for number in range(1, 251)}
    show(find(table, save(["order_id", "verdict"], earlier.items(), "earlier.csv")))
    assert attached(find(table, download())) == earlier


def test_rows_too_large_for_the_page_still_take_verdicts(page, show, find, save, orders, download):
    header, rows = orders
    rows = [[*cells, f"{at}" + "x" * 6000 * (at == 7)] for at, cells in enumerate(rows)]
    show(find(save([*header, "log"], rows)))
    mark(page, 8, "Outlier")
    mark(page, 21, "Normal")
    table = save([*header, "log"], rows[::-1])
    assert attached(find(table, download())) == {393: True, 380: False}


def test_markup_and_formulas_stay_text(page, show, find, save, orders, download):
    header = [MARKUP, "{{ 1 + 1 }}<i>", "=cmd|' /C calc'!A0", "note"]
    rows = [[*cells, f"note {at}"] for at, cells in enumerate(orders[1])]
    rows[7][3], rows[20][3] = f'=HYPERLINK("x"),\n{MARKUP}', "x;=1+1"
    rows[33][1], rows[33][3] = MARKUP, "-12.5"
    table = save(header, rows, "<img src=x onerror=alert(1)>.csv")
    show(find(table))
    for number in (8, 21, 34):
        row(page, number).locator(".open").click()
        assert row(page, number).locator("dd").all_text_contents() == list(
            map(str, rows[number - 1])
        )
        mark(page, number, "Outlier")
    assert row(page, 8).locator("dt").all_text_contents() == header
    assert page.locator("img, i").count() == 0
    assert table.name in page.title()
    saved = records(download())
    assert saved[0] == [*header[:2], "'" + header[2], "note", "verdict"]
    assert {line[3] for line in saved[1:]} == {"'" + rows[7][3], "x;=1+1", "-12.5"}
    assert attached(find(table, download())) == {8: True, 21: True, 34: True}


def test_marking_works_where_the_browser_stores_nothing(page, show, find, save, orders, download):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    show(find(save(*orders)))
    mark(page, 8, "Outlier")
    mark(page, 21, "Normal")
    assert page.is_visible("#unsaved")
    assert len(records(download())) == 3


@pytest.mark.parametrize("width", [320, 700, 1100])
def test_nothing_overflows_a_narrow_screen(page, show, find, save, orders, width):
    page.set_viewport_size({"width": width, "height": 700})
    show(find(save(["order_id", "amount" * 20, "weight"], orders[1], "orders" * 20 + ".csv")))
    for part in ("html", "#scroller"):
        assert page.locator(part).evaluate("part => part.scrollWidth <= part.clientWidth")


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
    page, save, orders, lotus, tmp_path
):
    _, rows = orders
    rows[7][1] = -7000
    lotus("detect", save(["id", "الرصيد", "weight"], [[], [], *rows]), "--out", tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert "-7,000" in row(page, 8).locator(".reason").evaluate(CHARACTERS_FROM_THE_LEFT)
    assert row(page, 8).locator(".line").text_content() == "line 11"
