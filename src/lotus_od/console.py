"""What a command needs of its terminal and its process."""

import atexit
import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def escape_what_cannot_be_printed() -> None:
    """A console's code page, such as cp1252, lacks most of the world's letters."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")


def exit_on_termination() -> dict[int, Any]:
    """Let `kill` unwind as an error does, which deletes partial files. Gives the old handlers."""
    if threading.current_thread() is not threading.main_thread():
        return {}
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    return {
        number: signal.signal(number, lambda caught, _: sys.exit(128 + caught))
        for number in numbers
        if signal.getsignal(number) == signal.SIG_DFL  # nohup has set SIGHUP to be ignored.
    }


def collect_garbage_seldom() -> None:
    """Imports make many objects and no garbage, and the end of the process frees them all."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@contextmanager
def tolerant() -> Iterator[None]:
    escape_what_cannot_be_printed()
    handlers = exit_on_termination()
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
