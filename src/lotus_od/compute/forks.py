"""Working in a process that was forked after LOTUS had run.

A fork copies the thread pools of polars, JAX and OpenMP, but not their threads, so work that is
handed to them never ends.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast

from lotus_od.compute.sandbox import Sandbox
from lotus_od.errors import LotusError

Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass
class _Helper:
    sandbox: Sandbox = field(default_factory=Sandbox)
    turn: Lock = field(default_factory=Lock)


# The process that started the threads, and a helper for each fork of it that has needed one.
_owner: list[int] = []
_helpers: dict[int, _Helper] = {}


def _is_fork() -> bool:
    return bool(_owner) and _owner[0] != os.getpid()


def claim_threads() -> None:
    """To be called before work that uses a thread pool."""
    if _is_fork():
        raise LotusError(
            "This process was forked after LOTUS had run, and would hang. Start it with "
            "multiprocessing's 'spawn' method, or with joblib."
        )
    _owner[:] = [os.getpid()]


def fork_safe(method: Method) -> Method:
    """In a fork, run an estimator's `method` in a fresh process, and take over what it changes."""

    @wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not _is_fork():
            return method(self, *args, **kwargs)
        modules = (type(each).__module__ for each in (*args, *kwargs.values()))
        if any(module.startswith(("polars", "lotus_od")) for module in modules):
            claim_threads()  # Even to send such a table takes polars' threads.
        helper = _helpers.setdefault(os.getpid(), _Helper())
        with helper.turn:
            result, after = helper.sandbox.call(_call, self, method.__name__, args, kwargs)
        if after is not None:
            vars(self).clear()
            vars(self).update(vars(after))
        return self if result is after else result

    return cast(Method, call)


def _call(estimator: Any, name: str, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """The result, and the estimator if it has changed."""
    before = dict(vars(estimator))
    result = getattr(estimator, name)(*args, **kwargs)
    same = all(before.get(key) is value for key, value in vars(estimator).items())
    return result, None if same and result is not estimator else estimator
