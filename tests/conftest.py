import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from lotus_od import cli

PROJECT = Path(__file__).parents[1]


def pytest_configure(config):
    # Threads that wait by spinning would slow the other workers many times over.
    if getattr(config.option, "numprocesses", None):
        os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture stay in one worker, and the demo study starts first."""
    for item in items:
        in_study = item.path.parent.name == "study"
        item.add_marker(pytest.mark.xdist_group("study" if in_study else item.path.stem))
    items.sort(key=lambda item: item.path.parent.name != "study")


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


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def launch(downloads):
    """Start the browser of this name that is on PATH, once."""
    programs = {
        "chromium": ("chromium", "chromium-browser", "google-chrome"),
        "firefox": ("firefox-esr", "firefox"),
    }

    @cache
    def launch(name):
        path = next(filter(None, map(shutil.which, programs[name])), None)
        if path is None:
            pytest.skip(f"there is no {name} on PATH")
        # This channel drives an unpatched Firefox.
        channel = "moz-firefox" if name == "firefox" else None
        return getattr(playwright, name).launch(
            executable_path=path, channel=channel, downloads_path=downloads
        )

    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield launch


@pytest.fixture(scope="session")
def browser(launch):
    return launch("chromium")


@pytest.fixture(scope="session")
def clone(tmp_path_factory, example):
    """Make a copy of the project in which nothing has run and nothing is set locally."""

    def make():
        folder = tmp_path_factory.mktemp("clone")
        shutil.copytree(PROJECT / "conf", folder / "conf", ignore=shutil.ignore_patterns("local"))
        for name in ("conf/local", "data/01_raw", "notebooks", "src"):
            (folder / name).mkdir(parents=True)
        for file in (PROJECT / "pyproject.toml", PROJECT / ".telemetry", example):
            shutil.copy(file, folder / file.relative_to(PROJECT))
        return folder

    return make
