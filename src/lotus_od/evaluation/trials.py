"""Every method on every table, seed and fold, as one long table of results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lotus_od.compute import content_key, source_hash
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.errors import require_extra
from lotus_od.evaluation import meta_od
from lotus_od.evaluation.jobs import Job, Outcome, Runner
from lotus_od.evaluation.protocol import Detection, Fold, Method, Protocol, leave_out, mark

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

WARM_UP_ROWS = 120
RANDOMISED_DETECTORS = {"IForest", "LODA"}


@dataclass(frozen=True)
class Result:
    """One row of the results. A failure has an `error` and no metrics.

    `seed_run` differs from `seed` where the first seed's result stands for a later one.
    """

    folds: str
    method: str
    table: str
    source_group: str
    seed: int
    seed_run: int
    outlier_share: float
    roc_auc: float = np.nan
    average_precision: float = np.nan
    f1: float = np.nan
    precision: float = np.nan
    cpu_seconds: float = 0.0
    pipeline: str = ""
    error: str = ""

    def after(self, outcome: Outcome) -> "Result":
        seconds = self.cpu_seconds + outcome.cpu_seconds
        return replace(self, **(outcome.value or {}), cpu_seconds=seconds, error=outcome.error)


class Samples:
    """The protocol's sample of each table for each seed, drawn and hashed once."""

    def __init__(self, tables: Sequence[LabelledTable], protocol: Protocol) -> None:
        self.rows = {
            (table.name, seed): table.sample(protocol.max_rows, seed)
            for table, seed in product(tables, protocol.seeds)
        }
        self.keys = {at: content_key(sample.X, sample.y) for at, sample in self.rows.items()}


def run_trials(
    tables: Sequence[LabelledTable],
    knowledge: "KnowledgeBase",
    methods: Mapping[str, Method],
    protocol: Protocol,
    runner: Runner,
) -> pd.DataFrame:
    """One `Result` for each kind of folds, method, table and seed."""
    samples = Samples(tables, protocol)
    described: dict[str, Outcome] = {}
    if any(method.needs_meta_features for method in methods.values()):
        described = describe_tables(tables, protocol, runner)
    features = {name: np.array(found.value) for name, found in described.items() if found.value}
    left_out = cache(partial(leave_out, knowledge))

    results, jobs = [], []
    for seed, folds, name, table in product(protocol.seeds, protocol.folds, methods, tables):
        method = methods[name]
        seed_run = protocol.seed_needed(table, seed, method.deterministic)
        seed_run = protocol.seeds[0] if method.first_seed_only else seed_run
        sample = samples.rows[table.name, seed_run]
        result = Result(
            folds, name, table.name, table.source_group, seed, seed_run, sample.y.mean()
        )
        fold = Fold(table.name, knowledge if method.sees_labels else left_out(table, folds))
        if method.needs_meta_features:
            fold = replace(fold, meta_features=features)
            result = replace(result, cpu_seconds=described[table.name].cpu_seconds)
        inputs = samples.keys[table.name, seed_run], seed_run, method.depends_on(fold)
        key = content_key("trial", name, *inputs, source_hash("evaluation/protocol.py"))
        trial = partial(_trial, method, fold, seed_run)
        warm_up = partial(trial, sample.sample(WARM_UP_ROWS, seed_run))
        results.append(result)
        jobs.append(Job(key, partial(trial, sample), name, warm_up))
    results = list(map(Result.after, results, runner.run(jobs, "Methods")))
    results = _fit_chosen(results, tables, samples, protocol, runner)
    return pd.DataFrame(map(asdict, results))


def describe_tables(
    tables: Sequence[LabelledTable], protocol: Protocol, runner: Runner
) -> dict[str, Outcome]:
    """MetaOD's meta-features of each table, on the first seed's rows."""
    require_extra("metaod", "study")
    jobs = []
    for table in tables:
        X = table.sample(protocol.max_rows, protocol.seeds[0]).X
        key = content_key("meta-features", X, meta_od.code_versions())
        warm_up = partial(meta_od.meta_features, X[:WARM_UP_ROWS, :5])
        jobs.append(Job(key, partial(meta_od.meta_features, X), "meta-features", warm_up))
    outcomes = runner.run(jobs, "MetaOD's meta-features")
    return {table.name: outcome for table, outcome in zip(tables, outcomes, strict=True)}


def _fit_chosen(
    results: list[Result],
    tables: Sequence[LabelledTable],
    samples: Samples,
    protocol: Protocol,
    runner: Runner,
) -> list[Result]:
    """Complete the results that only name a pipeline. Equal choices share one fit."""
    named, pyod = {table.name: table for table in tables}, version("pyod")
    jobs, code = {}, source_hash("detectors/paper", "evaluation/protocol.py")
    for index, result in enumerate(results):
        if result.error or not np.isnan(result.roc_auc):
            continue
        spec = PipelineSpec.from_key(result.pipeline)
        deterministic = spec.detector not in RANDOMISED_DETECTORS
        seed = protocol.seed_needed(named[result.table], result.seed_run, deterministic)
        sample, fit = samples.rows[result.table, seed], partial(_fit, spec, seed)
        key = content_key("pipeline", spec.key, samples.keys[result.table, seed], seed, pyod, code)
        warm_up = partial(fit, sample.sample(WARM_UP_ROWS, seed))
        jobs[index] = Job(key, partial(fit, sample), f"{spec.detector} pipeline", warm_up)
    fits = dict(zip(jobs, runner.run(list(jobs.values()), "Chosen pipelines"), strict=True))
    return [result.after(fits[i]) if i in fits else result for i, result in enumerate(results)]


def _trial(method: Method, fold: Fold, seed: int, sample: LabelledTable) -> dict[str, Any]:
    answer = method.run(sample.X, fold, seed)
    return {"pipeline": answer.key} if isinstance(answer, PipelineSpec) else mark(answer, sample.y)


def _fit(spec: PipelineSpec, seed: int, sample: LabelledTable) -> dict[str, Any]:
    from lotus_od.detectors.paper import fit_paper

    return mark(Detection(fit_paper(spec, sample.X, seed).train_scores, None, spec.key), sample.y)
