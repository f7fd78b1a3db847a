"""Published tables in a dirty and a clean version. No weigher learns from them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import polars as pl

from lotus_od.compute import content_key
from lotus_od.errors import LotusError
from lotus_od.evaluation.cells.finders import Finder, finders
from lotus_od.evaluation.cells.planted import frame_key
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.protocol import Fold
from lotus_od.planting.records import read_text_cells

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase


def score_dirty_tables(
    folder: str | None, knowledge: "KnowledgeBase", runner: Runner
) -> pd.DataFrame:
    """The named cells' precision, recall and F1 in each subfolder with dirty.csv and clean.csv."""
    files = sorted(Path(folder).expanduser().glob("*/dirty.csv")) if folder else []
    if folder and not files:
        raise LotusError(f"No subfolder of {folder} has a dirty.csv.")
    fold, cases, jobs = Fold("dirty", knowledge), [], []
    for file in files:
        dirty, clean = read_text_cells(file), read_text_cells(file.with_name("clean.csv"))
        for method, (find, depends_on) in finders().items():
            if method != "IForest":  # It names no cells.
                key = content_key(
                    "dirty", method, frame_key(dirty), frame_key(clean), depends_on(fold)
                )
                jobs.append(Job(key, partial(_cell_scores, find, dirty, clean, fold)))
                cases.append({"table": file.parent.name, "method": method})
    outcomes = runner.run(jobs, "Dirty tables")
    rows = [case | (each.value or {}) for case, each in zip(cases, outcomes, strict=True)]
    return pd.DataFrame(
        rows, columns=["table", "method", "wrong_cells", "precision", "recall", "f1"]
    )


def _cell_scores(
    find: Finder, dirty: pl.DataFrame, clean: pl.DataFrame, fold: Fold
) -> dict[str, float]:
    differs = dirty.fill_null("").to_numpy() != clean.fill_null("").to_numpy()
    wrong = {(row, dirty.columns[at]) for row, at in np.argwhere(differs).tolist()}
    named = {
        (row, column)
        for row, columns in find(dirty, fold, 0).blamed.items()
        for column in columns
        if column
    }
    hits = len(named & wrong)
    return {
        "wrong_cells": len(wrong),
        "precision": hits / max(len(named), 1),
        "recall": hits / max(len(wrong), 1),
        "f1": 2 * hits / max(len(named) + len(wrong), 1),
    }
