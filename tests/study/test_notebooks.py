import shutil

import nbformat
import pytest
from nbclient import NotebookClient

DEMO_CACHE = "data/demo/02_intermediate"


@pytest.fixture
def execute(project, monkeypatch, tmp_path):
    """Run a notebook in the kernel that `kedro jupyter lab` sets up, and return its outputs."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))

    def run(name, folder):
        notebook = nbformat.read(project / "notebooks" / f"{name}.ipynb", as_version=4)
        assert not any(cell.get("outputs") for cell in notebook.cells), "Clear its outputs."
        client = NotebookClient(
            notebook, kernel_name="python3", extra_arguments=["--ext", "kedro.ipython"]
        )
        client.execute(cwd=folder / "notebooks")
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
        assert not (folder / "notebooks/data").exists()
        return [output for cell in notebook.cells for output in cell.get("outputs", [])]

    return run


def shown(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", {})]


def printed(outputs):
    return "".join(output.get("text", "") for output in outputs)


def test_finding_and_reviewing_outliers(execute, clone):
    outputs = execute("1_find_outliers", clone())
    assert "rows of example_orders.csv stand out" in printed(outputs)
    reviewed = shown(outputs, "text/html")[-1]
    assert "score_after_review" in reviewed
    assert "amount 9,400" in reviewed
    assert len(shown(outputs, "image/png")) == 1


def test_why_tables_are_near(execute, clone):
    outputs = execute("2_why_tables_are_near", clone())
    assert any("<th>debiased</th>" in html for html in shown(outputs, "text/html"))
    assert len(shown(outputs, "image/png")) == 3


def test_the_demo_study_is_run_if_there_is_none(execute, clone, demo_study):
    folder = clone()
    shutil.copytree(demo_study / DEMO_CACHE, folder / DEMO_CACHE)
    outputs = execute("3_read_the_study", folder)
    assert "The demo study, of 8 tables." in printed(outputs)
    assert len(shown(outputs, "image/png")) == 3


@pytest.mark.parametrize(("study", "data"), [("demo", "data/demo"), ("full", "data")])
def test_a_finished_study_is_only_read(execute, clone, demo_study, study, data):
    folder = clone()
    for layer in ("07_model_output", "08_reporting"):
        shutil.copytree(demo_study / "data/demo" / layer, folder / data / layer)
    assert f"The {study} study" in printed(execute("3_read_the_study", folder))
    assert not (folder / DEMO_CACHE).exists()
