"""Evaluating pipelines in a process that can be killed, and never evaluating one twice."""

import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from typing import Any, Protocol

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from lotus_od import __version__
from lotus_od.compute import Sandbox, SandboxTimeout, content_key
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.detectors.scoring import code_behind, score_batch
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.gamaod.evaluation import Evaluation
from lotus_od.gamaod.settings import SearchSettings

Scorer = Callable[
    [Sequence[PipelineSpec], np.ndarray, int], Iterable[tuple[PipelineSpec, np.ndarray | Exception]]
]
_TIMED_OUT = "Timeout"
_CRASHED = "Crash"


class Store(Protocol):
    def get(self, key: str) -> Any: ...
    def put(self, key: str, value: Any) -> None: ...


@dataclass(frozen=True)
class Evaluator:
    """Answers from `store` where it can, and otherwise runs `scorer` in `sandbox`."""

    settings: SearchSettings
    sandbox: Sandbox
    store: Store | None = None
    scorer: Scorer = score_batch

    def evaluate(
        self, specs: Sequence[PipelineSpec], sample: LabelledTable, time_left: Callable[[], float]
    ) -> Generator[Evaluation, None, None]:
        """Yield an evaluation for each spec, in order, storing each as soon as it is made."""
        keys = evaluation_keys(specs, sample, self.settings.seed)
        records: dict[PipelineSpec, Any] = {
            spec: self.store.get(key) if self.store else None for spec, key in keys.items()
        }
        missing = [spec for spec in specs if not still_holds(records[spec], self.settings.timeout)]
        with closing(self._run(missing, sample, time_left)) as fresh:
            for spec in specs:
                while spec in missing:
                    evaluation = next(fresh)
                    missing.remove(evaluation.pipeline)
                    record = asdict(evaluation)
                    del record["pipeline"]
                    records[evaluation.pipeline] = record
                    if self.store:
                        self.store.put(keys[evaluation.pipeline], record)
                yield Evaluation(spec, **records[spec])

    def _run(
        self, specs: list[PipelineSpec], sample: LabelledTable, time_left: Callable[[], float]
    ) -> Generator[Evaluation, None, None]:
        """A hang or a crash is charged to the pipeline at work, and the rest start again."""
        pending, limit = list(specs), self.settings.timeout

        def patience() -> float | None:
            nonlocal limit
            limit = max(0.0, min(self.settings.timeout, time_left()))
            return limit if pending else None

        while pending:
            started = time.monotonic()
            task = (self.scorer, pending, sample, self.settings.seed)
            with closing(self.sandbox.stream(_measure, *task, timeout=patience)) as stream:
                try:
                    while pending:
                        evaluation = next(stream)
                        pending.remove(evaluation.pipeline)
                        if not pending:
                            next(stream, None)  # A stream left unfinished would lose its process.
                        yield evaluation
                        started = time.monotonic()
                except SandboxTimeout as error:
                    seconds, cause = limit, f"{_TIMED_OUT}: {error}"
                except Exception as error:
                    seconds, cause = time.monotonic() - started, f"{_CRASHED}: {_one_line(error)}"
            if pending:
                yield Evaluation(pending.pop(0), len(sample.y), seconds=seconds, error=cause)


def evaluation_keys(
    specs: Iterable[PipelineSpec], sample: LabelledTable, seed: int
) -> dict[PipelineSpec, str]:
    """Cache keys, from everything that can change a score. The table's name cannot."""
    context = content_key(sample.X, sample.y, seed, _library_versions())
    return {spec: content_key(context, spec.key, code_behind(spec)) for spec in specs}


def still_holds(record: dict[str, Any] | None, timeout: float) -> bool:
    """Whether evaluating again, with this time limit, would end as the stored record did."""
    if record is None:
        return False
    cause = (record["error"] or "").partition(":")[0]
    if cause == _TIMED_OUT:
        return record["seconds"] >= timeout
    # A crash or a lack of memory may say more about the machine than about the pipeline.
    return cause not in (_CRASHED, "MemoryError") and record["seconds"] <= timeout


@cache
def _library_versions() -> dict[str, str]:
    libraries = ("numpy", "pyod", "scikit-learn", "scipy")
    return {"lotus_od": __version__} | {name: version(name) for name in libraries}


def _measure(
    scorer: Scorer, specs: list[PipelineSpec], sample: LabelledTable, seed: int
) -> Iterator[Evaluation]:
    """Runs in the sandbox. The scorer gets the rows alone; only the metrics see the labels."""
    warnings.simplefilter("ignore")
    y, started = sample.y, time.process_time()
    for spec, scores in scorer(specs, sample.X, seed):
        seconds = time.process_time() - started
        if not isinstance(scores, Exception) and (bad := np.count_nonzero(~np.isfinite(scores))):
            scores = ValueError(f"{bad} of {len(y)} scores are NaN or infinite.")
        if isinstance(scores, Exception):
            yield Evaluation(spec, len(y), seconds=seconds, error=_one_line(scores))
        else:
            metrics = roc_auc_score(y, scores), average_precision_score(y, scores)
            yield Evaluation(spec, len(y), float(metrics[0]), float(metrics[1]), seconds)
        started = time.process_time()


def _one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
