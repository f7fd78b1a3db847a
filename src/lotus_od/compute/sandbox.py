"""A subprocess that runs functions and can be killed when one of them hangs.

It is a plain subprocess, since `multiprocessing` refuses to start one from a daemonic Dask
worker, hangs if it forks after OpenMP or JAX, and runs the user's script again if it spawns.
pebble is built on it. loky is not, but can neither stop one task nor stream its results.
"""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Self, TypeVar

import cloudpickle

from lotus_od.compute.sandbox_child import Reply, read_messages, write_message

T = TypeVar("T")

_ONE_THREAD = dict.fromkeys(
    (f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")), "1"
)
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from lotus_od.compute.sandbox_child import serve; serve()"
)


class SandboxTimeout(TimeoutError):
    """The function ran past its time limit, and its process was killed."""


class SandboxDied(RuntimeError):
    """The process ended without an answer: it crashed, or was killed for want of memory."""


class Sandbox:
    """Runs one function at a time in a single-threaded process that ends with its parent.

    The process starts on first use, serves call after call, and is replaced once it is killed.

    >>> with Sandbox() as sandbox:
    ...     sandbox.call(pow, 2, 10, timeout=5)
    1024
    """

    def __init__(self) -> None:
        self._child: _Child | None = None

    def call(self, function: Callable[..., T], *args: Any, timeout: float | None = None) -> T:
        """Return `function(*args)` or raise what it raises. Imports do not count as its time."""
        (result,) = self.stream(_once, function, args, timeout=timeout)
        return result

    def stream(
        self,
        function: Callable[..., Iterable[T]],
        *args: Any,
        timeout: float | Callable[[], float | None] | None = None,
    ) -> Generator[T, None, None]:
        """Yield the items of `function(*args)` as they come, waiting `timeout` seconds for each.

        A `timeout` that is a function is asked before each item. Leaving early kills the process.
        """
        request = cloudpickle.dumps((function, args))
        if self._child is None or self._child.process.poll() is not None:
            self.close()
            self._child = _Child()
        child, busy = self._child, True
        try:
            child.send(request)
            reply, value = child.receive(timeout=None)
            while reply in (Reply.STARTED, Reply.ITEM):
                if reply is Reply.ITEM:
                    yield value
                reply, value = child.receive(timeout() if callable(timeout) else timeout)
            busy = False
        finally:
            if busy:
                child.kill()
        if reply is Reply.RAISED:
            raise value

    def close(self) -> None:
        """Kill the process. Another thread may call this to stop a call in progress."""
        if self._child is not None:
            self._child.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _once(function: Callable[..., T], args: tuple[Any, ...]) -> Iterator[T]:
    yield function(*args)


class _Child:
    """The parent's end of one process."""

    def __init__(self) -> None:
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        Thread(target=_launch_and_listen, args=(self._inbox,), daemon=True).start()
        self.process = self._inbox.get()
        if isinstance(self.process, OSError):
            raise self.process
        self.kill = weakref.finalize(self, _kill, self.process)

    def send(self, request: bytes) -> None:
        with suppress(OSError, ValueError):  # `receive` reports a process that has ended.
            write_message(self.process.stdin, request)

    def receive(self, timeout: float | None) -> tuple[Reply, Any]:
        try:
            message = self._inbox.get(timeout=timeout)
        except Empty:
            raise SandboxTimeout(f"Stopped after {timeout:.3g} seconds.") from None
        if message is None:
            raise SandboxDied(f"The process died with exit code {self.process.wait()}.")
        return pickle.loads(message)


def _launch_and_listen(inbox: SimpleQueue[Any]) -> None:
    """Put the process in `inbox`, then each of its messages, then None.

    Linux ties a child's life to the thread that started it, and only this one lives as long.
    """
    try:
        process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,  # Ctrl-C goes to the parent, which decides.
        )
    except OSError as error:
        inbox.put(error)
        return
    inbox.put(process)
    assert process.stdout is not None
    with process.stdout:
        for message in read_messages(process.stdout):
            inbox.put(message)
    inbox.put(None)


def _kill(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    assert process.stdin is not None
    with suppress(OSError):
        process.stdin.close()


class _ThreadState(threading.local):
    """Each worker thread keeps its sandbox from task to task, and so its imports."""

    def __init__(self) -> None:
        self.sandbox = Sandbox()


this_thread = _ThreadState()
