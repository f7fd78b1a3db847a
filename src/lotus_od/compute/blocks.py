"""Spreading row-wise work over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import numpy as np

# Small enough to stay in a core's cache, and large enough to drown Python's overhead.
_BLOCK_CELLS = 80_000
_MAX_BLOCK_ROWS = 4096
_MIN_BLOCK_ROWS = 256
# Each holds a chunk of a table, so this bounds the memory.
_MAX_CHUNKS_AT_ONCE = 4

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _threads() -> int:
    from joblib import cpu_count

    # Worker processes set this, so that each keeps to one core.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(limit)) if limit.isdecimal() else cpu_count()


def by_blocks(
    function: Callable[..., np.ndarray], rows: np.ndarray, *beside: np.ndarray
) -> np.ndarray:
    """`function(rows, *beside)`, which must treat each row on its own and release the GIL."""
    fitting = min(_MAX_BLOCK_ROWS, _BLOCK_CELLS // rows.shape[1])
    size = max(_MIN_BLOCK_ROWS, min(fitting, -(-len(rows) // _threads())))
    if len(rows) <= size:
        return function(rows, *beside)
    blocks = [np.split(part, range(size, len(rows), size)) for part in (rows, *beside)]
    with ThreadPoolExecutor(_threads()) as threads:
        return np.concatenate(list(threads.map(function, *blocks)))


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map(function, items)` on several threads, which read only a few items ahead."""
    items, count = iter(items), min(_threads(), _MAX_CHUNKS_AT_ONCE)
    first = list(islice(items, 2))
    if len(first) < 2 or count < 2:
        yield from map(function, chain(first, items))
        return
    with ThreadPoolExecutor(count) as threads:
        running = deque(threads.submit(function, first.pop(0)) for _ in range(2))
        for item in items:
            running.append(threads.submit(function, item))
            if len(running) > count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
