"""Spreading row-wise work over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

# Small enough to stay in a core's cache, and large enough to drown Python's overhead.
_BLOCK_CELLS = 80_000
_MAX_BLOCK_ROWS = 4096
_MIN_BLOCK_ROWS = 256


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
