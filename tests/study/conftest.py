import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def demo_study(clone):
    """A clone in which the demo study has run. LOTUS_STUDY_CACHE may name a cache to reuse."""
    folder = clone()
    if kept := os.environ.get("LOTUS_STUDY_CACHE"):
        cache = folder / "data/demo/02_intermediate/evaluations"
        cache.parent.mkdir(parents=True)
        cache.symlink_to(kept)
    command = [sys.executable, "-m", "kedro", "run", "--env", "demo", "--pipelines", "study"]
    command += ["--params", "workers.processes=1"]  # The other tests have the other cores.
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return folder
