"""Meta-data: a search on every table of a corpus, gathered in one performance table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from lotus_od.compute import ResultCache, Workers, run_tasks, this_thread
from lotus_od.corpus.labelled import LabelledTable, require_distinct_names
from lotus_od.gamaod.evaluation import Evaluation
from lotus_od.gamaod.evaluator import Evaluator, evaluation_keys
from lotus_od.gamaod.search import rung_samples, search_table
from lotus_od.gamaod.settings import SearchSettings

Records = dict[str, Any]

COLUMNS = (
    *("table", "source_group", "pipeline"),
    *("roc_auc", "average_precision", "seconds", "error", "rows"),
)


def collect_meta_data(
    tables: Sequence[LabelledTable],
    settings: SearchSettings,
    workers: Workers,
    cache_folder: Path | str,
) -> pd.DataFrame:
    """One row for each evaluation, table by table and in the order made.

    A table's largest value of `rows` marks evaluations on its whole sample; smaller ones are
    ASHA's lower rungs. Only evaluations that `cache_folder` lacks are run.
    """
    require_distinct_names(tables)
    cache = ResultCache(cache_folder)
    with suppress(OSError):
        cache.folder.mkdir(parents=True, exist_ok=True)

    def keep(_: _Job, result: tuple[list[Evaluation], Records]) -> None:
        for key, record in result[1].items():
            if cache.get(key) != record:
                cache.put(key, record)

    jobs = [_prepare(table, settings, cache) for table in tables]
    try:
        results = run_tasks(_run, jobs, workers, "Searching tables", on_result=keep)
    finally:
        this_thread.sandbox.close()
    rows = [
        {"table": table.name, "source_group": table.source_group}
        | vars(evaluation)
        | {"pipeline": evaluation.pipeline.key}
        for table, (evaluations, _) in zip(tables, results, strict=True)
        for evaluation in evaluations
    ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"error": "string"})


@dataclass(frozen=True)
class _Job:
    """A table's sample and what is known about it: a worker may not see the client's disk."""

    sample: LabelledTable
    settings: SearchSettings
    cache: ResultCache
    known: Records


@dataclass
class _JobStore:
    """Gathers new records for the client, and also caches each at once if its folder is here."""

    job: _Job
    made: Records = field(default_factory=dict)

    def get(self, key: str) -> Any:
        # The cache is newer if another worker was killed part of the way through this job.
        return self.job.cache.get(key) or self.job.known.get(key)

    def put(self, key: str, value: Any) -> None:
        if self.job.cache.folder.is_dir():
            self.job.cache.put(key, value)
        self.made[key] = value


def _prepare(table: LabelledTable, settings: SearchSettings, cache: ResultCache) -> _Job:
    sample = table.sample(settings.max_rows, settings.seed)
    known = {
        key: record
        for rung in rung_samples(sample, settings).values()
        for key in evaluation_keys(settings.pipelines, rung, settings.seed).values()
        if (record := cache.get(key)) is not None
    }
    return _Job(sample, settings, cache, known)


def _run(job: _Job) -> tuple[list[Evaluation], Records]:
    store = _JobStore(job)
    evaluator = Evaluator(job.settings, this_thread.sandbox, store)
    return search_table(job.sample, evaluator), store.made
