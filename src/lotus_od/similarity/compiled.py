"""The compiled solver, kept between runs: loading it needs neither ott-jax nor a compiler."""

import gzip
import hashlib
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from lotus_od.compute.cache import user_cache
from lotus_od.compute.forks import claim_threads
from lotus_od.storage.atomic import atomic_path

Side = tuple[np.ndarray, np.ndarray, np.ndarray]


def descend_all(problems: list[tuple[Side, Side]]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Run `descent.descend` on any number of problems of one shape, in batches of one size."""
    size = 4 if jax.default_backend() == "cpu" else 256
    claim_threads()
    padded = problems + problems[-1:] * (-len(problems) % size)
    n_cells, rank = problems[0][0][2].shape
    with jax.enable_x64(True):
        solver = _solver(size, n_cells, rank)
        batches = [
            solver(*jax.tree.map(lambda *arrays: np.stack(arrays), *padded[first : first + size]))
            for first in range(0, len(padded), size)
        ]
        factors = [pair for batch in jax.device_get(batches) for pair in zip(*batch, strict=True)]
    return factors[: len(problems)]


@cache
def _solver(size: int, n_cells: int, rank: int) -> jax.stages.Compiled:
    shapes = (size, n_cells), (size, n_cells, n_cells), (size, n_cells, rank)
    side = tuple(jax.ShapeDtypeStruct(shape, np.float64) for shape in shapes)
    path = user_cache() / f"solver-{_fingerprint(shapes)}"
    # Whatever is wrong with the file, from absent to cut short, compiling again is the remedy.
    with suppress(Exception):
        return deserialize_and_load(
            gzip.decompress(path.read_bytes()),  # For its checksum: bad code would crash.
            in_tree=jax.tree.structure(((side, side), {})),
            out_tree=jax.tree.structure(side[:2]),
            execution_devices=jax.local_devices()[:1],
        )

    from lotus_od.similarity.descent import descend

    solver = jax.jit(descend).lower(side, side).compile()
    # A cache that is read-only or full, or a device that cannot export code, costs only time.
    with suppress(OSError, ValueError, jax.errors.JaxRuntimeError), atomic_path(path) as scratch:
        scratch.touch(mode=0o600)
        scratch.write_bytes(gzip.compress(serialize(solver)[0], 1))
    return solver


def _fingerprint(shapes: object) -> str:
    """A hash of all that the machine code depends on."""
    device = jax.local_devices()[0]
    parts = (
        shapes,
        Path(__file__).with_name("descent.py").read_bytes(),
        [version(package) for package in ("jax", "jaxlib", "ott-jax")],
        (device.device_kind, device.client.platform_version),
        (platform.python_version(), platform.node(), platform.machine()),
        np.show_config(mode="dicts").get("SIMD Extensions"),
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
