"""A live review: its verdicts, its ranking, and what the page is told of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from lotus_od.detection import reviewed_results
from lotus_od.errors import LotusError, require_known
from lotus_od.live.ranking import Reranker
from lotus_od.model.findings import reasons
from lotus_od.model.fitted import Model
from lotus_od.model.review_order import highest
from lotus_od.model.scan import Scan
from lotus_od.report.listing import MOST_CAUSES, Listing
from lotus_od.report.page import live_page
from lotus_od.report.plots import Plotter
from lotus_od.report.templating import score_text
from lotus_od.results import Results, Review
from lotus_od.review.store import NORMAL, OUTLIER, UNREVIEWED, VERDICT_NAMES, VerdictStore
from lotus_od.tables import TableSource, with_results, write_scores

_CUT = 1_000, 1_000
_RECENT = 20  # Reviews from which the analyst can judge whether to go on.
_LAST_MARKED = 3  # Rows that lead a fresh list, to show where the analyst left off.
_RAISED = 0.15  # A change in the estimated verdict that is worth a remark.
_CODES = {name: code for code, name in VERDICT_NAMES.items()}
_SHOWN = "all", "flagged", "unreviewed", "outlier", "normal"


@dataclass(frozen=True)
class View:
    """Which rows the page wants: those in one state, of one cause, and with all these words."""

    show: str = "all"
    cause: int | None = None
    words: Sequence[str] = ()
    limit: int = 30


@dataclass(frozen=True)
class Marking:
    """Of `rows`, counted from 1, or those of `cause`, each whose verdict `was` that gets `now`.

    So a tab cannot overwrite a verdict that it has not seen.
    """

    was: str | None
    now: str | None
    rows: Sequence[int] = ()
    cause: int | None = None


class Session:
    """Its methods may be called from any thread. `scan` has judged all rows `in_table`."""

    def __init__(self, source: TableSource, model: Model, scan: Scan, store: VerdictStore) -> None:
        assert scan.whole is not None and scan.in_table is not None
        self._fit, self._store, self._lock = (source, model, scan), store, Lock()
        # Causes and reasons stay as they were before any verdict, so that none goes missing.
        self._first = first = reviewed_results(*self._fit, Review())
        self._listing = Listing(first, Plotter(scan.whole.table, scan.whole.series), _CUT)
        self._cards: dict[int, dict[str, Any]] = {}
        pairs = first.inspection.findings.select("cause", pl.col("row") - 1).unique()
        self._causes, self._cause_rows = pairs.sort("cause", "row").to_numpy().T
        told = reasons(first.inspection.suspicions, np.arange(source.n_rows)).fill_null("")
        numbers = pl.int_range(1, source.n_rows + 1, eager=True).cast(pl.String)
        self._text = (numbers + "\n" + told + "\n" + store.text).str.to_lowercase()
        self._in_bulk = np.zeros(source.n_rows, bool)
        self._reranker, self.version = Reranker(model, scan.in_table), 0
        # Trials, so that the first mark does not wait for imports and compilation.
        trial = np.where(np.arange(source.n_rows) == 0, OUTLIER, UNREVIEWED)
        self._reranker.rank(trial).to_review(np.arange(source.n_rows), 1)
        self._ranked = self._reranker.rank(store.verdicts)
        self._cards_at(np.argmin(first.scores, keepdims=True))

    def page(self) -> str:
        return live_page(self._first, self._listing)

    def state(
        self, view: View, keep: Sequence[int] = (), change: Marking | None = None
    ) -> dict[str, Any]:
        """Make any `change`; then give the rows of `view`, and those numbered `keep`."""
        require_known("choice of rows", view.show, _SHOWN)
        kept = self._positions(keep)
        with self._lock:
            if self._store.refresh():
                self._rerank()
            changed = self._apply(change) if change else []
            rows, matching = self._rows(view, with_last_marked=not len(kept))
            verdicts = self._store.verdicts
            recent = self._store.order[~self._in_bulk[self._store.order]][-_RECENT:]
            return {
                "version": self.version,
                "changed": changed,
                "kept": self._cards_at(kept),
                "rows": self._cards_at(rows),
                "matching": matching,
                "flagged": int(self._ranked.flagged.sum()),
                "tally": _tally(verdicts),
                "causes": self._cause_tallies(),
                "recent": {"reviews": len(recent), "outliers": _tally(verdicts[recent])["outlier"]},
                "warning": " ".join(self._store.notes),
            }

    def results(self) -> Results:
        """As `lotus detect` would give them with the verdicts file."""
        with self._lock:
            review = self._store.review()
        return reviewed_results(*self._fit, review)

    def write_upheld(self, path: Path) -> None:
        """The rows marked as outliers, as the scores file has them."""
        with self._lock:
            rows, scores = np.flatnonzero(self._store.verdicts == OUTLIER), self._ranked.scores
        inspection = replace(self._first.inspection, scores=scores)
        cells = self._first.rows_at(rows)
        told = reasons(self._first.findings_at(rows, cells), rows)
        upheld = with_results(cells, scores[rows], inspection.ranks[rows], np.ones(len(rows)), told)
        write_scores(path, [upheld], self._first.model.sample.encoder.decimal)

    def _apply(self, change: Marking) -> list[int]:
        if change.was not in _CODES or change.now not in _CODES:
            raise LotusError("A verdict is outlier, normal or null.")
        rows = self._of_cause(change.cause) if change.cause else self._positions(change.rows)
        rows = rows[self._store.verdicts[rows] == _CODES[change.was]]
        if len(rows):
            self._store.set(rows, _CODES[change.now])
            originals = self._store.originals[rows]
            self._in_bulk[originals] = originals != originals[0]  # A cause counts as one review.
            self._rerank()
        return (rows + 1).tolist()

    def _rerank(self) -> None:
        self._ranked = self._reranker.rank(self._store.verdicts)
        self.version += 1

    def _rows(self, view: View, with_last_marked: bool) -> tuple[np.ndarray, int]:
        """The first rows of a view, and how many it has."""
        store, ranked = self._store, self._ranked
        wanted = np.ones(len(store.verdicts), bool)
        if view.show == "flagged":
            wanted &= ranked.flagged
        elif view.show != "all":
            wanted &= store.verdicts == _CODES.get(view.show, UNREVIEWED)
        if view.cause:
            wanted &= np.isin(np.arange(len(wanted)), self._of_cause(view.cause))
        for word in view.words:
            wanted &= self._text.str.contains(word, literal=True).to_numpy()
        is_open = store.verdicts == UNREVIEWED
        queue = ranked.to_review(np.flatnonzero(wanted & is_open), view.limit)
        marked = np.flatnonzero(wanted & ~is_open)
        places = np.zeros(len(wanted), int)
        places[store.order] = np.arange(len(store.order))
        latest = marked[highest(places[store.originals[marked]], view.limit)]
        lead = latest[: _LAST_MARKED * bool(with_last_marked and len(queue))]
        rest = latest[len(lead) :][: view.limit - len(queue)]
        return np.concatenate([lead[::-1], queue, rest]), int(wanted.sum())

    def _cards_at(self, rows: np.ndarray) -> list[dict[str, Any]]:
        if len(new := np.setdiff1d(rows, list(self._cards))):
            cards = self._listing.cards(new, self._first.rows_at(new))
            self._cards |= zip(new.tolist(), cards, strict=True)
        ranked, store = self._ranked, self._store
        is_raised = (
            (ranked.change > _RAISED) & (store.verdicts == UNREVIEWED) & ~self._first.flagged
        )
        return [
            self._cards[row]
            | {
                "score": score_text(ranked.scores[row]),
                "flagged": bool(ranked.flagged[row]),
                "verdict": VERDICT_NAMES[store.verdicts[row]],
                "hasCopies": bool(store.has_copies[row]),
                "isRaised": bool(is_raised[row]),
            }
            for row in rows.tolist()
        ]

    def _cause_tallies(self) -> list[dict[str, int]]:
        tallies = []
        for cause in range(1, min(len(self._first.inspection.causes), MOST_CAUSES) + 1):
            rows = self._of_cause(cause)
            verdicts = self._store.verdicts[rows]
            cleared = (verdicts == UNREVIEWED) & ~self._ranked.flagged[rows]
            tallies.append(_tally(verdicts) | {"cleared": int(cleared.sum())})
        return tallies

    def _of_cause(self, cause: int) -> np.ndarray:
        return self._cause_rows[slice(*np.searchsorted(self._causes, [cause, cause + 1]))]

    def _positions(self, numbers: Sequence[int]) -> np.ndarray:
        if not all(0 < number <= len(self._in_bulk) for number in numbers):
            raise LotusError("The table has no such row.")
        return np.array(numbers, int) - 1


def _tally(verdicts: np.ndarray) -> dict[str, int]:
    codes = {"outlier": OUTLIER, "normal": NORMAL, "unreviewed": UNREVIEWED}
    return {name: int(np.count_nonzero(verdicts == code)) for name, code in codes.items()}
