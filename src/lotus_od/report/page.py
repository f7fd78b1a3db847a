"""The report: one page that needs no other file. Saved, it can reach nothing; live, its server."""

import json
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl

from lotus_od.model.threshold import DEFAULT_THRESHOLD
from lotus_od.report.charts import histogram
from lotus_od.report.listing import MOST_CAUSES, Listing, fitting_cut
from lotus_od.report.plots import Plotter
from lotus_od.report.templating import templates
from lotus_od.results import Results
from lotus_od.review.rows import KEY_COLUMN, digest, row_keys
from lotus_od.tables.columns.typed import TypedTable

# These bound the size of the page, together with the cuts of `listing`.
_LISTED = 100, 300
_LISTED_OF_EACH_CAUSE = 2  # Enough to dismiss its rule.
_LISTED_REVIEWED = 100
_CARRIED_VERDICTS = 50_000
_SAMPLE_ROWS, _SAMPLE_CELLS = 2_000, 500_000
_COLUMNS_SHOWN = 500


def report_page(results: Results) -> str:
    """The results as HTML, under 5 MB for any table."""
    review, inspection = results.review, results.inspection
    by_rank = np.argsort(results.ranks[review.rows])[:_CARRIED_VERDICTS]
    unreviewed, reviewed = _unreviewed(results), review.rows[by_rank]
    carried = np.concatenate([unreviewed, reviewed])
    listed = carried[: len(unreviewed) + _LISTED_REVIEWED]
    if whole := inspection.whole:
        rows, plotter = results.rows_at(carried), Plotter(whole.table, whole.series)
    else:
        rows = results.rows_at(np.concatenate([carried, _sample(results, carried)]))
        encoder = results.model.sample.encoder
        plotter = Plotter(TypedTable.of(rows, encoder, encoder.transform(rows)), None)

    keys = row_keys(rows.head(len(carried))).to_list()
    cut, is_whole = fitting_cut(rows.head(len(listed)))
    listing, causes, copies = (
        Listing(results, plotter, cut),
        _causes(results, listed),
        Counter(keys),
    )
    cards = listing.cards(listed, rows.head(len(listed)))
    for card, key, uncut in zip(cards, keys, is_whole, strict=False):
        card |= {"key": key, "whole": uncut, "causes": causes.get(card["number"], [])}
        card["rank"] = int(results.ranks[card["number"] - 1])
        card["hasCopies"] |= copies[key] > 1
    verdicts = np.where(review.is_outlier[by_rank], "outlier", "normal").tolist()
    earlier = dict(zip(keys[len(unreviewed) :], verdicts, strict=True))
    data = listing.table() | {"keyColumn": KEY_COLUMN, "earlier": earlier, "rows": cards}
    data["report"] = digest(json.dumps(data))
    data["file"] = digest(str(results.source.path.resolve()))
    return _page(
        results,
        data,
        live=False,
        unlisted=int(results.flagged.sum() - results.flagged[listed].sum()),
        uncarried=len(review.rows) - len(reviewed),
        histogram=histogram(results.scores, inspection.threshold),
    )


def live_page(results: Results, listing: Listing) -> str:
    """The page of `lotus review`, which asks its server for the rows."""
    return _page(results, listing.table(), live=True, unlisted=0, uncarried=0, histogram=None)


def _page(results: Results, data: dict[str, Any], live: bool, **parts: Any) -> str:
    scripts = "text.js", "plot.js", "card.js", "live.js" if live else "saved.js", "report.js"
    style, script = _asset("report.css"), "\n".join(map(_asset, scripts))
    policy = f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
    policy += "img-src data:; base-uri 'none'; form-action 'none'" + "; connect-src 'self'" * live
    page = (
        templates()
        .get_template("report.html")
        .render(
            results=results,
            name=results.source.path.name,
            total=len(results.scores),
            flagged=int(results.flagged.sum()),
            certain=DEFAULT_THRESHOLD,
            columns=sorted(results.columns, key=lambda column: column.scored)[:_COLUMNS_SHOWN],
            data=data,
            live=live,
            style=style,
            script=script,
            policy=policy,
            **parts,
        )
    )
    return page.encode(errors="replace").decode()  # A file's name need not be valid Unicode.


def _unreviewed(results: Results) -> np.ndarray:
    """The rows to review first, and then the oddest of each cause that those leave out."""
    first = results.to_review(int(np.clip(results.flagged.sum(), *_LISTED)))
    found = results.inspection.findings.select("cause", row=pl.col("row") - 1).unique()
    found = found.filter(pl.col("cause") <= MOST_CAUSES)
    found = found[np.argsort(results.ranks[found["row"].to_numpy()])]
    found = found.filter(~np.isin(found["row"].to_numpy(), results.review.rows))
    oddest = found.group_by("cause").head(_LISTED_OF_EACH_CAUSE)["row"].to_numpy()
    further = np.setdiff1d(oddest, first)
    return np.concatenate([first, further[np.argsort(results.ranks[further])]])


def _causes(results: Results, positions: np.ndarray) -> dict[int, list[int]]:
    """By the rows' numbers."""
    found = results.inspection.findings.filter(pl.col("row").is_in((positions + 1).tolist()))
    return dict(found.group_by("row").agg(pl.col("cause").unique().sort()).rows())


def _sample(results: Results, listed: np.ndarray) -> np.ndarray:
    """Other rows for the plots, where the table is not in memory."""
    total = len(results.scores)
    size = min(total, _SAMPLE_ROWS, max(200, _SAMPLE_CELLS // len(results.source.columns)))
    return np.setdiff1d(np.random.default_rng(0).choice(total, size, replace=False), listed)


def _asset(name: str) -> str:
    return (files("lotus_od.report") / "static" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
