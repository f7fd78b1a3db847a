"""Read-only installs, damaged caches, forked processes and plain terminals."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from lotus_od.compute.jit import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


def run(script, **environment):
    done = subprocess.run(
        [sys.executable, script],
        env=os.environ | {"NUMBA_CACHE_DIR": ""} | environment,
        capture_output=True,
        timeout=100,
    )
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout.decode().split()


def test_a_kernel_runs_where_nothing_can_be_written(tmp_path):
    (script := tmp_path / "script.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()  # Permissions would not stop root.
    assert run(script, HOME=os.devnull, XDG_CACHE_HOME=os.devnull) == ["42", "0"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again(tmp_path, suffix):
    (script := tmp_path / "script.py").write_text(KERNEL)
    run(script)
    [file] = tmp_path.glob(f"__pycache__/*.{suffix}")
    whole = file.read_bytes()
    file.write_bytes(whole[:200] + bytes(400) + whole[600:])
    assert run(script) == ["42", "0"]
    assert run(script) == ["42", "1"]


FORK = """
import multiprocessing, warnings
import numpy as np, pandas as pd
from lotus_od import Lotus, LotusError
from lotus_od.tables import open_table

warnings.filterwarnings("ignore", ".*fork")
rng = np.random.default_rng(0)
X = pd.DataFrame({"a": rng.normal(size=200), "b": rng.choice(["x", "y"], 200)})
model = Lotus().fit(X)

def work(_):
    try:
        open_table(__file__)
    except LotusError as error:
        refusal = str(error)
    return model.decision_function(X), Lotus().fit(X).decision_scores_, refusal

with multiprocessing.get_context("fork").Pool(1) as pool:
    [(scored, fitted, refusal)] = pool.map(work, [0])
print(*(np.allclose(each, model.decision_scores_) for each in (scored, fitted)), "spawn" in refusal)
"""


def test_a_process_forked_after_a_fit_works_or_says_why_not(tmp_path):
    (script := tmp_path / "script.py").write_text(FORK)
    assert run(script) == ["True"] * 3


def test_a_header_cannot_send_commands_to_the_terminal(lotus, tmp_path):
    (tmp_path / "t.csv").write_text("a,\x1b]0;red\x07\n1,2\n3,5\n")
    said = lotus("detect", tmp_path / "t.csv", "--ignore", "zzz", code=1)
    assert "red" in said
    assert said.rstrip("\n").isprintable()
