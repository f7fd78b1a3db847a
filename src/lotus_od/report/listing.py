"""The rows that the page lists, as the data of its script."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from jinja2.utils import htmlsafe_json_dumps

from lotus_od.report.templating import clip, score_text
from lotus_od.results import Results
from lotus_od.review.rows import KEY_COLUMN, digest, own_columns, row_keys, text_cells

_CELL_BYTES = 1_500_000
_REASON_CHARACTERS = 300
# How many columns, and characters of each cell, to keep. The first cut that fits is taken.
_CUTS = ((1_000, 5_000), (1_000, 200), (100, 200), (30, 60), (8, 30))


def listing(
    results: Results, positions: np.ndarray, rows: pl.DataFrame, n_listed: int
) -> dict[str, Any]:
    """`rows` are the file's rows at `positions`: those to list, then further reviewed ones."""
    source, review = results.source, results.review
    listed, names = rows.head(n_listed), own_columns(source.columns)
    header, cells, whole = _fitting_cells(listed, names)
    keys, reasons = row_keys(rows).to_list(), results.reasons(positions[:n_listed], listed)
    reviewed = np.flatnonzero(np.isin(positions, review.rows))
    is_outlier = review.is_outlier[np.searchsorted(review.rows, positions[reviewed])]
    earlier = {
        verdict: [keys[at] for at in reviewed[is_outlier == value]]
        for verdict, value in (("outlier", True), ("normal", False))
    }
    lines = source.lines(positions[:n_listed])
    kinds = {column.name: column.kind for column in results.columns}
    shown = [kinds.get(name) for name in names[: len(header)]]
    return {
        "table": digest("\n".join([str(source.path.resolve()), *sorted(names)])),
        "keyColumn": KEY_COLUMN,
        "columns": header,
        "columnsLeftOut": len(names) - len(header),
        "nameColumn": next((shown.index(k) for k in ("identifier", "text") if k in shown), None),
        "earlier": earlier,
        "rows": [
            {
                "key": keys[at],
                "number": int(row) + 1,
                "fileLine": None if lines is None else int(lines[at]),
                "rank": int(results.ranks[row]),
                "score": score_text(results.scores[row]),
                "flagged": bool(results.flagged[row]),
                "reason": clip(results.with_lines(reasons[at]), _REASON_CHARACTERS),
                "cells": cells[at],
                "whole": whole[at],
            }
            for at, row in enumerate(positions[:n_listed])
        ],
    }


def _fitting_cells(
    rows: pl.DataFrame, names: Sequence[str]
) -> tuple[list[str], list[list[str]], list[bool]]:
    """The header and cells that the page has room for, and which rows they give in full."""
    text = text_cells(rows, names[: _CUTS[0][0]])
    text = text.select(pl.all().fill_null("").str.head(_CUTS[0][1] + 1))
    lines = [tuple(names), *text.rows()]
    for width, length in _CUTS:
        kept = [[clip(cell, length) for cell in line[:width]] for line in lines]
        if len(htmlsafe_json_dumps(kept, ensure_ascii=False).encode()) <= _CELL_BYTES:
            break
    whole = [tuple(cut) == line for cut, line in zip(kept, lines, strict=True)]
    return kept[0], kept[1:], [whole[0] and each for each in whole[1:]]
