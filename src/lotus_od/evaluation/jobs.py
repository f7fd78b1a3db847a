"""Measurements that are timed, stopped when they hang, and never made twice."""

import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from lotus_od.compute import (
    ResultCache,
    SandboxDied,
    SandboxTimeout,
    Workers,
    run_tasks,
    this_thread,
)


@dataclass(frozen=True)
class Job:
    """`work` returns JSON values that `key` determines.

    `warm_up` is the same work on a few rows: it runs first, off the clock, once in each process
    for each `kind`, so that imports and compilation are not charged to one table.
    """

    key: str
    work: Callable[[], Any]
    kind: str = ""
    warm_up: Callable[[], Any] | None = None


@dataclass(frozen=True)
class Outcome:
    """A job's `value`, or the `error` in its place."""

    value: Any = None
    cpu_seconds: float = float("nan")
    error: str = ""
    stopped_after: float | None = None


@dataclass(frozen=True)
class Runner:
    """Runs the jobs whose outcome is not in `cache`, each for at most `timeout` seconds."""

    cache: ResultCache
    workers: Workers
    timeout: float = 900

    def run(self, jobs: Sequence[Job], description: str) -> list[Outcome]:
        outcomes = {job.key: found for job in jobs if (found := self._cached(job))}
        missing = {job.key: job for job in jobs if job.key not in outcomes}

        def keep(job: Job, outcome: Outcome) -> None:
            outcomes[job.key] = outcome
            if outcome.error != _DIED:  # most likely the machine's fault, so worth another try
                self.cache.put(job.key, asdict(outcome))

        # In this process the sandbox stays, with its imports, for the study's next step.
        guarded = partial(_in_sandbox, timeout=self.timeout)
        run_tasks(guarded, missing.values(), self.workers, description, keep)
        return [outcomes[job.key] for job in jobs]

    def _cached(self, job: Job) -> Outcome | None:
        stored = self.cache.get(job.key)
        if stored is None or (stored["stopped_after"] or self.timeout) < self.timeout:
            return None
        return Outcome(**stored)


_DIED = "Its process died, perhaps for want of memory."
_warm: set[str] = set()


def _in_sandbox(job: Job, timeout: float) -> Outcome:
    try:
        return this_thread.sandbox.call(_measure, job, timeout=timeout)
    except SandboxTimeout as error:
        return Outcome(error=str(error), stopped_after=timeout)
    except SandboxDied:
        return Outcome(error=_DIED)


def _measure(job: Job) -> Outcome:
    with warnings.catch_warnings(action="ignore"):
        if job.warm_up and job.kind not in _warm:
            _warm.add(job.kind)
            with suppress(Exception):  # only what happens on the real rows counts
                job.warm_up()
        start = time.process_time()
        try:
            return Outcome(job.work(), time.process_time() - start)
        except ImportError:
            raise  # a broken installation is no result
        except MemoryError:
            return Outcome(error=_DIED)
        except Exception as error:
            message = f"{type(error).__name__}: {error}".splitlines()[0]
            return Outcome(cpu_seconds=time.process_time() - start, error=message)
