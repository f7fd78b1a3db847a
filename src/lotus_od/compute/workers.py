"""Running independent tasks in this process, in local processes or on a Dask cluster."""

import pickle
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

import cloudpickle
from tqdm import tqdm

from lotus_od.compute.sandbox import Sandbox, SandboxDied
from lotus_od.errors import LotusError, require_extra

Task = TypeVar("Task")
Result = TypeVar("Result")
Jobs = Sequence[Callable[[], Any]]
Finished = Generator[tuple[int, Any], None, None]


@dataclass(frozen=True)
class Workers:
    """Where tasks run.

    By default there is one single-threaded process for each core; `processes=1` stays in this
    process. `scheduler`, the address of a running Dask scheduler, takes the place of both.
    """

    processes: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.processes is not None and (type(self.processes) is not int or self.processes < 1):
            raise LotusError(f"processes must be a whole number from 1 up, not {self.processes!r}.")
        if not isinstance(self.scheduler, str | None):
            raise LotusError(f"scheduler must be a Dask address, not {self.scheduler!r}.")


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: Workers,
    description: str,
    on_result: Callable[[Task, Result], None] | None = None,
) -> list[Result]:
    """Return `function(task)` for each task, in order, behind a progress bar.

    `on_result` is called in this process as each task ends, so that its result can be kept
    whatever becomes of the rest. The first error stops the run and is raised.
    """
    tasks = list(tasks)
    if not tasks:
        return []
    results = {}
    with (
        closing(_run([partial(function, task) for task in tasks], workers)) as finished,
        tqdm(total=len(tasks), desc=description) as progress,
    ):
        for index, result in finished:
            results[index] = result
            if on_result is not None:
                on_result(tasks[index], result)
            progress.update()
    return [results[index] for index in range(len(tasks))]


def _run(jobs: Jobs, workers: Workers) -> Finished:
    from joblib import cpu_count  # Unlike the standard library's, it knows a container's quota.

    if workers.scheduler:
        return _on_cluster(jobs, workers.scheduler)
    processes = workers.processes or cpu_count()
    if processes == 1:
        return ((index, job()) for index, job in enumerate(jobs))
    return _in_processes(jobs, processes)


def _in_processes(jobs: Jobs, processes: int) -> Finished:
    sandboxes = [Sandbox() for _ in range(processes)]
    idle: SimpleQueue[Sandbox] = SimpleQueue()
    for sandbox in sandboxes:
        idle.put(sandbox)

    def run(job: Callable[[], Any]) -> Any:
        sandbox = idle.get()
        try:
            return sandbox.call(job)
        finally:
            idle.put(sandbox)

    threads = ThreadPoolExecutor(processes)
    try:
        futures = {threads.submit(run, job): index for index, job in enumerate(jobs)}
        for future in as_completed(futures):
            yield futures[future], future.result()
    except SandboxDied as error:
        raise LotusError(
            f"A worker was lost. {error} If memory ran out, use fewer processes."
        ) from error
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        # A thread may be just starting its process, so one round of kills is not enough.
        while True:
            for sandbox in sandboxes:
                sandbox.close()
            if idle.qsize() == processes:
                break
            time.sleep(0.01)


def _on_cluster(jobs: Jobs, scheduler: str) -> Finished:
    require_extra("distributed", "dask")
    import distributed
    from distributed.comm import CommClosedError

    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LotusError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        with warnings.catch_warnings():
            # Data goes inside the task, so that the scheduler can hand a lost task out again.
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = {
                client.submit(_run_pickled, cloudpickle.dumps(job), pure=False): index
                for index, job in enumerate(jobs)
            }
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except (CancelledError, ConnectionError, CommClosedError) as error:
            raise LotusError(
                f"The Dask scheduler at {scheduler} was lost. Finished work is kept: run again."
            ) from error
        except distributed.KilledWorker as error:
            raise LotusError(
                "A task killed several Dask workers. Give them more memory."
            ) from error


def _run_pickled(job: bytes) -> Any:
    """Bytes pass through Dask untouched; it would take tuples and dataclasses apart."""
    return pickle.loads(job)()
