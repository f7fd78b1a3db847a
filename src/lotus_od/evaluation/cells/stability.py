"""Whether the flags stay put when the seed or the order changes, and stay away from noise."""

from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import polars as pl

from lotus_od.compute import content_key, source_hash
from lotus_od.evaluation.cells.finders import lotus
from lotus_od.evaluation.cells.planted import frame_key
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.learners import lotus_inputs
from lotus_od.evaluation.protocol import Fold
from lotus_od.planting.canvas import Canvas
from lotus_od.planting.generated import noise_columns
from lotus_od.planting.planter import Planter
from lotus_od.planting.records import Records

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

_CHANGES = ["seed", "row_order", "column_order"]


def measure_stability(
    tables: dict[str, Records], knowledge: "KnowledgeBase", runner: Runner
) -> pd.DataFrame:
    """The share of the rows flagged in either of two runs that only one of them flags."""
    fold = Fold("stability", knowledge)
    inputs = lotus_inputs(fold)
    cases = [(suite, frame) for suite, frames in tables.items() for frame in frames.values()]
    jobs = [
        Job(content_key("stability", frame_key(frame), inputs), partial(_changes, frame, fold))
        for _, frame in cases
    ]
    runs = pd.DataFrame(
        [each.value or {} for each in runner.run(jobs, "Stability")], columns=_CHANGES, dtype=float
    )
    by_suite = runs.assign(tables=[suite for suite, _ in cases]).melt("tables", var_name="change")
    return (
        by_suite.groupby(["tables", "change"], sort=False)["value"]
        .agg(mean="mean", largest="max")
        .reset_index()
    )


def _changes(frame: pl.DataFrame, fold: Fold) -> dict[str, float]:
    rng = np.random.default_rng(0)
    planter = Planter(Canvas(frame), rng, range(len(frame)))
    planter.scatter(len(frame) // 50)
    frame = planter.result().frame
    # Which of two equal rows is the copy depends on their order, so they count as one.
    content, order = frame.hash_rows().to_numpy(), rng.permutation(len(frame))
    first = set(content[lotus(frame, fold, 0).flagged])
    others = (
        content[lotus(frame, fold, 1).flagged],
        content[order][lotus(frame[order], fold, 0).flagged],
        content[lotus(frame[:, rng.permutation(frame.width).tolist()], fold, 0).flagged],
    )
    pairs = zip(_CHANGES, map(set, others), strict=True)
    return {change: len(first ^ other) / max(len(first | other), 1) for change, other in pairs}


def flag_shaped_noise(knowledge: "KnowledgeBase", rows: list[int], runner: Runner) -> pd.DataFrame:
    """The share of rows flagged in tables of 1, 4 and 12 independent columns of one shape."""
    fold = Fold("noise", knowledge)
    inputs = lotus_inputs(fold), source_hash("planting", "evaluation/cells")
    cases = list(product(noise_columns(np.random.default_rng(0), 0), rows, (1, 4, 12)))
    jobs = [
        Job(content_key("shaped noise", case, inputs), partial(_flagged_share, fold, *case))
        for case in cases
    ]
    runs = pd.DataFrame(cases, columns=["shape", "rows", "columns"])
    runs["share"] = np.array([each.value for each in runner.run(jobs, "Skewed noise")], dtype=float)
    shares = runs.groupby("shape", sort=False)["share"]
    return shares.agg(
        flagged_share="mean", largest_share="max", failed_runs=lambda s: s.isna().sum()
    ).reset_index()


def _flagged_share(fold: Fold, shape: str, rows: int, columns: int) -> float:
    draw = noise_columns(np.random.default_rng([rows, columns, 2]), rows)[shape]
    return float(
        lotus(pl.DataFrame({f"x{at}": draw() for at in range(columns)}), fold, 0).flagged.mean()
    )
