import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lotus_od import KnowledgeBase, learning


def versions(data, name):
    return sorted(data.glob(f"*/{name}/*/{name}"))


def test_the_main_job_equals_the_command_line_and_can_be_replayed(kedro, lotus, example, tmp_path):
    said = kedro(tmp_path, input=example).stdout
    [scores] = versions(tmp_path, "scores.csv")
    assert "rows of example_orders.csv stand out" in said
    assert str(scores) in said
    lotus("detect", example, "--out", tmp_path / "cli")
    assert scores.read_bytes() == (tmp_path / "cli/scores.csv").read_bytes()

    for pipeline in ("featurization", "distance", "detection"):
        kedro(tmp_path, "--pipelines", pipeline, input=example, method="paper")
    assert (
        json.loads(versions(tmp_path, "recommendation.json")[-1].read_text())["method"] == "paper"
    )
    assert versions(tmp_path, "scores.csv")[-1].read_bytes() != scores.read_bytes()

    other = kedro(tmp_path, "--pipelines", "detection", code=1, input=example, ignore="date")
    assert "another table" in other.stderr

    earlier = f"table_distances:{scores.parent.name}"
    kedro(tmp_path, "--pipelines", "detection", "--load-versions", earlier, input=example)
    assert versions(tmp_path, "scores.csv")[-1].read_bytes() == scores.read_bytes()


def test_a_teams_folder_gives_the_base_that_learn_gives(
    kedro, lotus, planted, tmp_path, monkeypatch
):
    (tmp_path / "team").mkdir()
    table = pd.DataFrame(planted, columns=list("abcde")).assign(bad=np.arange(600) < 6)
    table.to_csv(tmp_path / "team" / "sensors.csv", index=False)
    settings = {"corpus.folder": tmp_path / "team", "corpus.label": "bad", "extend": "shipped"}
    kedro(tmp_path, "--pipelines", "meta_data", **settings, **{"workers.processes": 1})
    [built] = versions(tmp_path, "knowledge_base.lotus")
    knowledge = KnowledgeBase.load(built)
    assert set(knowledge.by_name) == {*KnowledgeBase.shipped().by_name, "sensors"}
    monkeypatch.setattr(learning, "user_cache", lambda: tmp_path / "user cache")
    options = "--label", "bad", "--out", tmp_path / "learnt", "--processes", 1
    lotus("learn", tmp_path / "team/sensors.csv", *options)
    assert KnowledgeBase.load(tmp_path / "learnt").fingerprint == knowledge.fingerprint
    said = kedro(
        tmp_path, input=tmp_path / "team/sensors.csv", label="bad", knowledge=built.parents[1]
    )
    assert "closely matches sensors" in said.stdout


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"input": "nowhere.csv"}, "There is no file"),
        ({"imput": "orders.csv"}, "Unknown parameter 'imput'. Did you mean 'input'?"),
        ({"search.timout": 3}, "Did you mean 'search.timeout'?"),
        ({"ignore": "amont"}, "Did you mean 'amount'?"),
    ],
)
def test_a_mistake_gets_one_line(kedro, tmp_path, params, cause):
    done = kedro(tmp_path, code=1, **params)
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1
    assert "Traceback" not in done.stdout


@pytest.mark.parametrize("runner", ["ParallelRunner", "ThreadRunner"])
def test_other_runners_are_refused_before_any_work(kedro, tmp_path, runner):
    done = kedro(tmp_path, "--runner", runner, code=1)
    assert done.stderr.startswith(f"Error: LOTUS does not run under {runner}")
    assert list(tmp_path.iterdir()) == []


def test_a_path_with_a_comma_goes_in_the_local_parameters(kedro, clone, example, tmp_path):
    conf, table = clone() / "conf", tmp_path / "orders, June.csv"
    table.write_bytes(example.read_bytes())
    (conf / "local/parameters.yml").write_text(f'input: "{table}"\n')
    assert "rows of orders, June.csv stand out" in kedro(tmp_path, "--conf-source", conf).stdout


def test_brackets_in_the_projects_path_and_in_the_datas(clone, example, tmp_path):
    project = clone().rename(tmp_path / "project [1]")
    shutil.copy(example, project / "orders [final].csv")
    settings = "input=orders [final].csv,data=results [2]"
    command = [sys.executable, "-m", "kedro", "run", "--params", settings]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert str(versions(project / "results [2]", "scores.csv")[0]) in done.stdout


def test_a_sql_query_is_fitted_and_scored_and_a_change_stops_the_run(
    kedro, clone, example, tmp_path
):
    conf, orders = clone() / "conf", pd.read_csv(example)
    page = (Path(__file__).parents[2] / "docs/nightly.md").read_text()
    catalog, credentials = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    (conf / "local/catalog.yml").write_text(catalog)
    (conf / "local/credentials.yml").write_text(
        credentials.replace("shop.db", f"{tmp_path}/shop.db")
    )

    def run(rows, *arguments, **options):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
            rows.to_sql("orders", database, if_exists="replace", index=False)
        return kedro(tmp_path, "--conf-source", conf, *arguments, **options).stdout

    assert "of the 1,000 rows" in run(orders[::2])
    in_cents = orders[1::2].assign(postage=orders["postage"] * 100)
    assert "multiplied by 100" in run(in_cents, "--pipelines", "scoring", gate="true", code=3)
    summary = json.loads(versions(tmp_path, "summary.json")[-1].read_text())
    assert [(each["column"], each["kind"]) for each in summary["changes"]] == [("postage", "unit")]
    assert len(versions(tmp_path, "report.html")) == 2
