"""The causes and rows that the page lists, as the data of its script."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from jinja2.utils import htmlsafe_json_dumps

from lotus_od.report.plots import Plotter
from lotus_od.report.templating import clip, score_text
from lotus_od.results import Results
from lotus_od.review.rows import own_columns, text_cells

MOST_CAUSES = 200
_CELL_BYTES = 1_500_000
_FINDINGS, _RELATED = 3, 3
_NAME_CHARACTERS, _REASON_CHARACTERS, _ODD_CELL_CHARACTERS = 48, 400, 80
# How many columns, and characters of each cell, to keep.
Cut = tuple[int, int]
CUTS: tuple[Cut, ...] = ((1_000, 5_000), (1_000, 200), (100, 200), (30, 60), (8, 30))


class Listing:
    """Turns rows of `results` into cards. `plotter` has the whole table, or else the rows that
    `cards` is given, in that order."""

    def __init__(self, results: Results, plotter: Plotter, cut: Cut) -> None:
        self._results, self._plotter, self._cut = results, plotter, cut
        self._names = own_columns(results.source.columns)
        self._places = {name: at for at, name in enumerate(self._names)}
        labels = sorted((" ".join(name.split()) for name in self._names), key=len, reverse=True)
        self._long_names = [label for label in labels if len(label) > _NAME_CHARACTERS]

    def table(self) -> dict[str, Any]:
        """What all cards share: the columns, and the causes."""
        (width, length), causes = self._cut, self._results.inspection.causes
        kinds = {column.name: column.kind for column in self._results.columns}
        shown = [kinds.get(name) for name in self._names[:width]]
        return {
            "columns": [clip(name, length) for name in self._names[:width]],
            "columnsLeftOut": len(self._names) - len(shown),
            "nameColumn": next(
                (shown.index(k) for k in ("identifier", "text") if k in shown), None
            ),
            "causes": [
                {
                    "id": each["cause"],
                    "sentence": self._brief(each["sentence"]),
                    "rows": each["rows"],
                }
                for each in causes.head(MOST_CAUSES).to_dicts()
            ],
        }

    def cards(self, positions: np.ndarray, rows: pl.DataFrame) -> list[dict[str, Any]]:
        """`rows` are the file's rows at `positions`."""
        results, findings = self._results, defaultdict(list)
        for finding in results.findings_at(positions, rows).to_dicts():
            findings[finding["row"]].append(finding)
        cells, lines = _cells(rows, self._names, self._cut), results.source.lines(positions)
        cards = []
        for at, position in enumerate(positions.tolist()):
            found = findings[position][:_FINDINGS]
            reasons = (self._brief(results.with_lines(each["reason"])) for each in found)
            in_plotter = position if results.inspection.whole else at
            plots = (self._plotter.plot(in_plotter, each) for each in found)
            cards.append(
                {
                    "number": position + 1,
                    "fileLine": None if lines is None else int(lines[at]),
                    "score": score_text(results.scores[position]),
                    "flagged": bool(results.flagged[position]),
                    "reasons": list(dict.fromkeys(reasons)),
                    "hasCopies": any(each["kind"] == "duplicate" for each in found),
                    "cells": cells[at],
                    "oddCells": self._odd_cells(found, rows, at),
                    "plot": next(filter(None, plots), None),
                }
            )
        return cards

    def _odd_cells(
        self, findings: Sequence[Mapping[str, Any]], rows: pl.DataFrame, at: int
    ) -> list[dict[str, Any]]:
        """The cells that the findings name, and then those that they were held against."""
        odd, related = dict[str, str | None](), list[str]()
        for each in findings:
            others = (each["related"] or [])[:_RELATED]
            for name in [each["column"]] if each["column"] else others:
                odd.setdefault(name, each["expected"])
            related += others
        names = [name for name in dict.fromkeys([*odd, *related]) if name in self._places]
        names = names[: _FINDINGS + _RELATED]
        cells = text_cells(rows.slice(at, 1), names).row(0) if names else ()
        return [
            {
                "place": self._places[name],
                "column": _shortened(name),
                "value": clip(cell or "", _ODD_CELL_CHARACTERS),
                "expected": clip(odd.get(name) or "", _ODD_CELL_CHARACTERS),
                "isOdd": name in odd,
            }
            for name, cell in zip(names, cells, strict=True)
        ]

    def _brief(self, sentence: str) -> str:
        """Long names give way, so that what is said of them is not cut off."""
        for name in self._long_names if len(sentence) > _NAME_CHARACTERS else ():
            sentence = sentence.replace(name, _shortened(name))
        return clip(sentence, _REASON_CHARACTERS)


def fitting_cut(rows: pl.DataFrame) -> tuple[Cut, list[bool]]:
    """The mildest cut that leaves these rows room in a page, and which of them it leaves whole."""
    names = own_columns(rows.columns)
    uncut = [names, *_cells(rows, names, (CUTS[0][0], CUTS[0][1] + 1))]
    for width, length in CUTS:
        kept = [[clip(cell, length) for cell in line[:width]] for line in uncut]
        if len(htmlsafe_json_dumps(kept, ensure_ascii=False).encode()) <= _CELL_BYTES:
            break
    whole = [cut == line for cut, line in zip(kept, uncut, strict=True)]
    return (width, length), [whole[0] and each for each in whole[1:]]


def _cells(rows: pl.DataFrame, names: Sequence[str], cut: Cut) -> list[list[str]]:
    width, length = cut
    text = text_cells(rows, names[:width]).select(pl.all().fill_null("").str.head(length + 1))
    return [[clip(cell, length) for cell in line] for line in text.rows()]


def _shortened(name: str) -> str:
    """Names often differ only at the end, as the parts of one question in a survey do."""
    half = _NAME_CHARACTERS // 2
    return name if len(name) <= _NAME_CHARACTERS else clip(name, half) + name[-half:]
