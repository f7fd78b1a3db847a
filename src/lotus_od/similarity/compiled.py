"""The compiled solvers, kept between runs: loading one needs neither ott-jax nor a compiler."""

import gzip
import hashlib
import logging
import platform
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from lotus_od.compute.cache import user_cache
from lotus_od.compute.forks import claim_threads
from lotus_od.storage.atomic import atomic_path

Side = tuple[np.ndarray, np.ndarray, np.ndarray]
Shapes = tuple[tuple[int, ...], ...]


def descend_all(problems: list[tuple[Side, Side]]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Run `descent.descend` on any number of problems of one shape, in batches of one size."""
    size = 4 if jax.default_backend() == "cpu" else 256
    claim_threads()
    padded = problems + problems[-1:] * (-len(problems) % size)
    n_cells, rank = problems[0][0][2].shape
    with jax.enable_x64(True):
        side = (size, n_cells), (size, n_cells, n_cells), (size, n_cells, rank)
        solver = _solver("descent", "descend", side * 2, 2)
        batches = [
            solver(
                *map(np.stack, zip(*(x + y for x, y in padded[first : first + size]), strict=True))
            )
            for first in range(0, len(padded), size)
        ]
        factors = [pair for batch in jax.device_get(batches) for pair in zip(*batch, strict=True)]
    return factors[: len(problems)]


def fused_plan(x_costs: np.ndarray, y_costs: np.ndarray, between: np.ndarray) -> np.ndarray:
    """Run `fused.solve` on square matrices of one size."""
    claim_threads()
    with jax.enable_x64(True):
        [plan] = _solver("fused", "solve", (between.shape,) * 3, 1)(x_costs, y_costs, between)
        return np.asarray(plan)


@cache
def _solver(module: str, name: str, shapes: Shapes, results: int) -> jax.stages.Compiled:
    """The function `name` of a module beside this one, from arrays to a tuple of arrays."""
    arguments = tuple(jax.ShapeDtypeStruct(shape, np.float64) for shape in shapes)
    path = user_cache() / f"solver-{_fingerprint(module, shapes)}"
    # Whatever is wrong with the file, from absent to cut short, compiling again is the remedy.
    with suppress(Exception):
        return deserialize_and_load(
            gzip.decompress(path.read_bytes()),  # For its checksum: bad code would crash.
            in_tree=jax.tree.structure((arguments, {})),
            out_tree=jax.tree.structure((0,) * results),
            execution_devices=jax.local_devices()[:1],
        )

    function = getattr(_import_quietly(module), name)
    solver = jax.jit(function).lower(*arguments).compile()
    # A cache that is read-only or full, or a device that cannot export code, costs only time.
    with suppress(OSError, ValueError, jax.errors.JaxRuntimeError), atomic_path(path) as scratch:
        scratch.touch(mode=0o600)
        scratch.write_bytes(gzip.compress(serialize(solver)[0], 1))
    return solver


def _import_quietly(module: str) -> ModuleType:
    """ott-jax imports matplotlib, which complains of a read-only home though nothing is drawn."""
    logger = logging.getLogger("matplotlib")
    logger.disabled, was_disabled = True, logger.disabled
    try:
        return import_module(f"{__package__}.{module}")
    finally:
        logger.disabled = was_disabled


def _fingerprint(module: str, shapes: Shapes) -> str:
    """A hash of all that the machine code depends on."""
    device = jax.local_devices()[0]
    parts = (
        shapes,
        Path(__file__).with_name(f"{module}.py").read_bytes(),
        [version(package) for package in ("jax", "jaxlib", "ott-jax")],
        (device.device_kind, device.client.platform_version),
        (platform.python_version(), platform.node(), platform.machine()),
        np.show_config(mode="dicts").get("SIMD Extensions"),
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
