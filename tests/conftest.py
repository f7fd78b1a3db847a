import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from lotus_od import cli

PROJECT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def project():
    return PROJECT


@pytest.fixture(scope="session")
def example():
    return PROJECT / "data" / "01_raw" / "example_orders.csv"


@pytest.fixture(scope="session")
def shared_data():
    folder = PROJECT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public tables in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def planted():
    """600 rows of five correlated columns; the first six are outliers."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5)) @ (np.eye(5) + 0.3)
    X[:6] += rng.choice([-9, 9], size=(6, 5))
    X.flags.writeable = False
    return X


@pytest.fixture
def lotus():
    """Run the command line in this process, and expect it to succeed unless told otherwise."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def kedro():
    """Run `kedro run` as a user would, with its results in the folder `data`."""

    def run(data, *arguments, code=0, **params):
        settings = ",".join(f"{name}={value}" for name, value in {"data": data, **params}.items())
        command = [sys.executable, "-m", "kedro", "run", *arguments, "--params", settings]
        environment = os.environ | {"COLUMNS": "200"}
        done = subprocess.run(command, cwd=PROJECT, env=environment, capture_output=True, text=True)
        assert done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    return run
