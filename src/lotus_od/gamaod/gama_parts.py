"""The parts of gama 23.0.0 that GAMAOD uses, and all that it takes to make them work."""

import random
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from importlib.metadata import distribution
from types import FunctionType, SimpleNamespace
from typing import Any, Self
from unittest.mock import patch

from sklearn.metrics import _scorer

with ExitStack() as _lent:
    # gama and stopit import names that scikit-learn and setuptools have since dropped.
    _lent.enter_context(patch.multiple(_scorer, create=True, _ProbaScorer=object, SCORERS={}))
    if "pkg_resources" not in sys.modules:
        sys.modules["pkg_resources"] = SimpleNamespace(get_distribution=distribution)  # type: ignore[assignment]
        _lent.callback(sys.modules.pop, "pkg_resources")
    from gama.genetic_programming import (
        components,
        crossover,
        mutation,
        nsga2,
        operations,
        selection,
    )
    from gama.genetic_programming.operator_set import OperatorSet
    from gama.search_methods.asha import asha as _asha
    from gama.search_methods.async_ea import async_ea as _async_ea
    from gama.search_methods.random_search import random_search as _random_search
    from gama.utilities.evaluation_library import Evaluation as GamaEvaluation

__all__ = [
    "GamaEvaluation",
    "OperatorSet",
    "asha",
    "async_ea",
    "components",
    "crossover",
    "drawing_from",
    "mutation",
    "operations",
    "random_search",
    "selection",
]

_generator: ContextVar[Any] = ContextVar("generator", default=random)


class _CurrentGenerator:
    """Takes the place of the `random` module, whose state every thread of a Dask worker shares."""

    def __getattr__(self, name: str) -> Any:
        return getattr(_generator.get(), name)


for _module in (crossover, mutation, nsga2, operations, selection):
    _module.random = _CurrentGenerator()


@contextmanager
def drawing_from(generator: random.Random) -> Iterator[None]:
    """Have gama take its random numbers from `generator`, in this thread alone."""
    token = _generator.set(generator)
    try:
        yield
    finally:
        _generator.reset(token)


class _InTurn:
    """Takes the place of gama's pool of forked workers, which can hang and never repeats a run."""

    def __init__(self) -> None:
        self._jobs: deque[Callable[[], Any]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._jobs.clear()

    @property
    def job_queue_size(self) -> int:
        return len(self._jobs)

    def submit(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        self._jobs.append(partial(function, *args, **kwargs))

    def wait_next(self) -> SimpleNamespace:
        return SimpleNamespace(result=self._jobs.popleft()(), exception=None)


def _in_turn(search: Any) -> Callable[..., Any]:
    """A copy of one of gama's searches that finds `_InTurn` under the name of gama's pool."""
    names = search.__globals__ | {"AsyncEvaluator": _InTurn}
    return FunctionType(search.__code__, names, argdefs=search.__defaults__)


async_ea = _in_turn(_async_ea)
random_search = _in_turn(_random_search)


def asha(*args: Any, **kwargs: Any) -> None:
    try:
        _in_turn(_asha)(*args, **kwargs)
    except UnboundLocalError as mask:  # Its `finally` block trips over any exception in flight.
        raise (mask.__context__ or mask) from None
