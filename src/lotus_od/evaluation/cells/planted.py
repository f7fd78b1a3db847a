"""Errors planted in tables that the weigher has not seen."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np
import pandas as pd
import polars as pl

from lotus_od.compute import content_key, source_hash
from lotus_od.evaluation.cells.finders import Found, finders
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.protocol import Fold
from lotus_od.planting.canvas import Canvas
from lotus_od.planting.generated import generated_table
from lotus_od.planting.planter import Planted, Planter
from lotus_od.planting.records import Records, source_group

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

REAL, GENERATED = "real", "generated"
_UNSEEN_SEEDS = 1_000_000
_CASE = ["tables", "table", "source_group", "seed", "method"]


def unseen_tables(
    records: Records, knowledge: "KnowledgeBase", generated: int
) -> dict[str, Records]:
    """The records of no source that the weigher learnt from, and newly generated tables."""
    seen = set(map(source_group, set(knowledge.weigher.tables) - set(knowledge.by_name)))
    return {
        REAL: {name: frame for name, frame in records.items() if source_group(name) not in seen},
        GENERATED: {
            f"made-up {at}": generated_table(_UNSEEN_SEEDS + at) for at in range(generated)
        },
    }


def frame_key(frame: pl.DataFrame) -> str:
    return content_key(frame.write_csv(), source_hash("planting", "evaluation/cells"))


def find_planted(
    tables: dict[str, Records], knowledge: "KnowledgeBase", seeds: Sequence[int], runner: Runner
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """A line for each table, seed and method; one for each planted row; one for each finding."""
    fold = Fold("planted", knowledge)
    inputs = [(name, depends_on(fold)) for name, (_, depends_on) in finders().items()]
    cases, jobs = [], []
    for (suite, frames), seed in product(tables.items(), seeds):
        for name, frame in frames.items():
            cases.append(
                {"tables": suite, "table": name, "source_group": source_group(name), "seed": seed}
            )
            key = content_key("planted", name, frame_key(frame), seed, inputs)
            jobs.append(Job(key, partial(_trial, name, frame, fold, seed)))
    runs, errors, findings = [], [], []
    for case, outcome in zip(cases, runner.run(jobs, "Planted errors"), strict=True):
        for method, marks in (outcome.value or {"LOTUS": {"error": outcome.error}}).items():
            named = case | {"method": method}
            errors += [named | each for each in marks.pop("errors", [])]
            findings += [named | each for each in marks.pop("findings", [])]
            runs.append(named | marks)
    figures = ["found", "recall", "precision", "right_cell", "flagged_unplanted", "error"]
    return (
        pd.DataFrame(runs, columns=[*_CASE, *figures]),
        pd.DataFrame(errors, columns=[*_CASE, "kind", "found"]),
        pd.DataFrame(findings, columns=[*_CASE, "probability", "is_wrong"]),
    )


def _trial(name: str, frame: pl.DataFrame, fold: Fold, seed: int) -> dict[str, dict[str, Any]]:
    rng = np.random.default_rng([seed, crc32(name.encode())])
    planter = Planter(Canvas(frame), rng, range(len(frame)))
    planter.scatter(int(np.ceil(len(frame) * rng.uniform(0.01, 0.03))))
    planted = planter.result()
    return {
        method: mark_planted(find(planted.frame, fold, seed), planted)
        | {"flagged_unplanted": float(find(frame, fold, seed).flagged.mean())}
        for method, (find, _) in finders().items()
    }


def mark_planted(found: Found, planted: Planted) -> dict[str, Any]:
    """An error is found if its row is among the top rows, reading twice as many as were spoilt."""
    wrong, cells = planted.is_wrong, {(row, column) for row, column, _ in planted.errors}
    read = np.isin(
        np.arange(len(wrong)), np.argsort(-found.scores, kind="stable")[: 2 * wrong.sum()]
    )
    kinds = {row: kind for row, _, kind in planted.errors}
    named = [
        (row, columns[0]) in cells
        for row, columns in found.blamed.items()
        if wrong[row] and (row, "") not in cells
    ]
    return {
        "found": _mean(read[wrong]),
        "recall": _mean(found.flagged[wrong]),
        "precision": _mean(wrong[found.flagged]),
        "right_cell": _mean(np.array(named)),
        "errors": [{"kind": kind, "found": bool(read[row])} for row, kind in kinds.items()],
        "findings": [
            {"probability": p, "is_wrong": cell in cells} for cell, p in found.probabilities.items()
        ],
    }


def _mean(hits: np.ndarray) -> float:
    return float(hits.mean()) if len(hits) else np.nan


def summarise_planted(
    runs: pd.DataFrame, errors: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Means over tables, with the standard error of `found` over groups; and `found` by kind."""
    keys = ["tables", "method"]
    runs = runs.assign(failed=runs["error"].notna())
    figures = ["found", "recall", "precision", "right_cell", "flagged_unplanted"]
    means = runs.groupby(keys, sort=False)[figures].mean()
    by_group = runs.groupby([*keys, "source_group"])["found"].mean().groupby(keys)
    means.insert(1, "standard_error", by_group.sem())
    counts = runs.groupby(keys).agg(n_tables=("table", "nunique"), failed_runs=("failed", "sum"))
    by_kind = errors.astype({"found": float}).pivot_table(
        "found", ["tables", "kind"], "method", sort=False
    )
    by_kind.insert(
        0, "planted", errors[errors["method"] == "LOTUS"].groupby(["tables", "kind"]).size()
    )
    return means.join(counts).reset_index(), by_kind.sort_index().rename_axis(
        columns=None
    ).reset_index()


def calibration(findings: pd.DataFrame) -> pd.DataFrame:
    """Findings in tenths of probability, with the share of each tenth that was planted."""
    tenths = findings.assign(
        tenth=(findings["probability"].astype(float) * 10).clip(upper=9).astype(int)
    )
    bins = tenths.groupby(["tables", "tenth"]).agg(
        probability=("probability", "mean"),
        planted=("is_wrong", "mean"),
        findings=("is_wrong", "size"),
    )
    return bins.reset_index().drop(columns="tenth")
