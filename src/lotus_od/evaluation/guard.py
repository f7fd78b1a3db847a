"""How often a broken export is stopped, and how often a healthy one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import product
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np
import pandas as pd
import polars as pl

from lotus_od.compute import content_key, source_hash
from lotus_od.estimator import Lotus
from lotus_od.evaluation.cells.planted import REAL, frame_key
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.learners import lotus_inputs
from lotus_od.evaluation.protocol import Fold, Protocol
from lotus_od.model.comparison import changes_in
from lotus_od.planting.breakages import breakages
from lotus_od.planting.records import Records, source_group
from lotus_od.tables import Encoder

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

HALF, LATER = "a random half", "a later period"
# What stops a new table: for each change, its column and the reason.
Guard = Callable[[pl.DataFrame], list[tuple[str | None, str]]]
_COLUMNS = [
    "table",
    "source_group",
    "seed",
    "method",
    "case",
    "column",
    "stopped",
    "named",
    "reasons",
]


def _lotus(fitted: pl.DataFrame, knowledge: "KnowledgeBase") -> Guard:
    model = Lotus(knowledge=knowledge).fit(fitted)._model
    return lambda new: [(c.column, c.reason) for c in changes_in(new, model.aligned(new)[0])]


def _evidently(fitted: pl.DataFrame, _: "KnowledgeBase") -> Guard:
    """Its default test of each column. Its test of the whole table needs half of them to drift."""
    from evidently import Report
    from evidently.presets import DataDriftPreset

    def read(frame: pl.DataFrame) -> pd.DataFrame:
        from io import StringIO

        return pd.read_csv(StringIO(frame.write_csv()))

    def guard(new: pl.DataFrame) -> list[tuple[str | None, str]]:
        try:
            run = Report([DataDriftPreset()], include_tests=True).run(read(new), read(fitted))
        except Exception as error:  # That stops a job too.
            return [(next((n for n in new.columns if f"'{n}'" in str(error)), None), "an error")]
        failed = [test for test in run.dict()["tests"] if test["status"].value == "FAIL"]
        return [(t["metric_config"]["params"].get("column"), t["name"]) for t in failed]

    return guard


def guards() -> dict[str, tuple[Callable[[pl.DataFrame, "KnowledgeBase"], Guard], str]]:
    """Each with its version. Evidently takes part if it is installed."""
    peers = {"Evidently": (_evidently, version("evidently"))} if find_spec("evidently") else {}
    return {"LOTUS": (_lotus, source_hash("changes")), **peers}


def guard_exports(
    tables: dict[str, Records], knowledge: "KnowledgeBase", protocol: Protocol, runner: Runner
) -> pd.DataFrame:
    """A line for each table, seed, method and case. One half is fitted, and the other is tried."""
    code = source_hash("evaluation/guard.py"), lotus_inputs(Fold("guard", knowledge))
    cases, jobs = [], []
    for (name, frame), seed, method in product(tables[REAL].items(), protocol.seeds, guards()):
        cases.append(
            {"table": name, "source_group": source_group(name), "seed": seed, "method": method}
        )
        key = content_key("guard", name, frame_key(frame), seed, method, guards()[method][1], code)
        is_first = seed == protocol.seeds[0]
        jobs.append(Job(key, partial(_trial, name, frame, seed, method, knowledge, is_first)))
    outcomes = zip(cases, runner.run(jobs, "Broken exports"), strict=True)
    lines = [
        case | line
        for case, outcome in outcomes
        for line in outcome.value or [{"case": "failed", "reasons": outcome.error}]
    ]
    return pd.DataFrame(lines, columns=_COLUMNS)


def _trial(
    name: str,
    frame: pl.DataFrame,
    seed: int,
    method: str,
    knowledge: "KnowledgeBase",
    in_time: bool,
) -> list[dict[str, Any]]:
    rng, fit = np.random.default_rng([seed, crc32(name.encode())]), guards()[method][0]
    is_new = rng.permutation(len(frame)) % 2 == 1
    guard, new = fit(frame.filter(~is_new), knowledge), frame.filter(is_new)
    lines = [_line(HALF, None, guard(new))]
    lines += [_line(each.kind, each.column, guard(each.frame)) for each in breakages(new, rng)]
    for earlier, later in _periods(frame) if in_time else ():
        lines.append(_line(LATER, None, fit(earlier, knowledge)(later)))
    return lines


def _line(
    case: str, column: str | None, changes: Sequence[tuple[str | None, str]]
) -> dict[str, Any]:
    named = column in [each for each, _ in changes]
    reasons = " ".join(reason for _, reason in changes[:12])
    return {
        "case": case,
        "column": column,
        "stopped": bool(changes),
        "named": named,
        "reasons": reasons,
    }


def _periods(frame: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The first three quarters of a dated table, and the last."""
    encoder = Encoder.fit(frame)
    values = encoder.transform(frame).values
    periods = encoder.with_periods(values).periods
    dates = [c.name for c in encoder.columns if c.kind == "date" and c.name in periods]
    for name in (dates + [name for name, period in periods.items() if period.is_year])[:1]:
        cut = np.nanquantile(values[name], 0.75)
        if np.mean(values[name] > cut) > 0.05:
            yield frame.filter(values[name] <= cut), frame.filter(values[name] > cut)


def summarise_guard(lines: pd.DataFrame) -> pd.DataFrame:
    """The shares that are stopped, and that are stopped with the right column named."""
    broken = lines[~lines["case"].isin([HALF, LATER, "failed"])].assign(case="all breakages")
    cases = pd.concat([broken, lines]).astype({"stopped": float, "named": float})
    means = cases.groupby(["method", "case"], sort=False).agg(
        trials=("table", "size"), stopped=("stopped", "mean"), named=("named", "mean")
    )
    means = means.reset_index()
    return means.assign(named=means["named"].mask(means["case"].isin([HALF, LATER])))
