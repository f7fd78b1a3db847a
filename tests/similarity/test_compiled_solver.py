import subprocess
import sys

import jax
import numpy as np
import pytest

from lotus_od.similarity import compiled, sketch, transport_costs

CLOUD = np.random.default_rng(0).random((200, 2))


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout.split()


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setattr(compiled, "user_cache", lambda: folder)
    compiled._solver.cache_clear()
    return folder


def test_importing_loads_no_heavy_library():
    code = "import sys, lotus_od.similarity; print(*sys.modules)"
    assert not {"jax", "ott", "sklearn", "scipy"} & set(run_python(code))


def test_a_damaged_cache_is_rebuilt_and_then_spares_another_process_ott(cache_folder):
    cost = sketch(CLOUD).self_cost
    (path,) = cache_folder.iterdir()
    path.write_bytes(path.read_bytes()[:1000])
    compiled._solver.cache_clear()
    assert sketch(CLOUD).self_cost == cost
    assert run_python(f"""
import pathlib, sys, numpy
from lotus_od.similarity import compiled, sketch
compiled.user_cache = lambda: pathlib.Path({str(cache_folder)!r})
print(sketch(numpy.array({CLOUD.tolist()})).self_cost, "ott" in sys.modules)
""") == [str(cost), "False"]


def test_one_compilation_serves_all_shapes_even_without_a_cache(cache_folder, caplog):
    cache_folder.write_text("a file, so that nothing can be written below it")
    jax.clear_caches()
    with jax.log_compiles():
        query = sketch(CLOUD)
        assert "Compiling" in caplog.text
        caplog.clear()
        for count in (1, 2, 7):
            transport_costs(query, [sketch(np.eye(9 * count))] * count)
        assert "Compiling" not in caplog.text
    assert not jax.config.jax_enable_x64
