import os
import time
from dataclasses import replace
from math import inf

import numpy as np
import pytest

from lotus_od.compute import ResultCache, Sandbox
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.gamaod import SearchSettings
from lotus_od.gamaod.evaluator import Evaluator, still_holds

TABLE = LabelledTable("t", "t", np.array([[1.0], [2], [3], [4]]), np.array([0, 1, 0, 1]))


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def evaluate(sandbox, tmp_path):
    """Evaluates detectors that act out their names; returns the results and those that ran."""
    log = tmp_path / "ran"

    def scorer(specs, X, seed):
        for spec in specs:
            with log.open("a") as file:
                print(spec.detector, file=file)
            time.sleep(600 * (spec.detector == "hang"))
            if spec.detector == "crash":
                os._exit(1)
            outcomes = {"fail": ValueError("no\ngood"), "nan": X[:, 0] * np.nan}
            yield spec, outcomes.get(spec.detector, X[:, 0])

    def evaluate(names, table=TABLE, **settings):
        log.write_text("")
        evaluator = Evaluator(SearchSettings(**settings), sandbox, ResultCache(tmp_path), scorer)
        specs = [PipelineSpec.of(name, {}) for name in names.split()]
        return list(evaluator.evaluate(specs, table, lambda: inf)), log.read_text().split()

    return evaluate


def test_each_kind_of_failure_costs_one_recorded_evaluation(evaluate):
    names = "first fail nan hang crash last"
    results, ran = evaluate(names, timeout=2)
    assert ran == names.split()
    assert [item.error for item in results] == [
        None,
        "ValueError: no good",
        "ValueError: 4 of 4 scores are NaN or infinite.",
        "Timeout: Stopped after 2 seconds.",
        "Crash: SandboxDied: The process died with exit code 1.",
        None,
    ]
    assert (results[-1].roc_auc, results[-1].average_precision) == pytest.approx((3 / 4, 5 / 6))
    assert np.isnan([item.roc_auc for item in results[1:-1]]).all()
    assert evaluate("first fail nan hang last", timeout=2)[1] == []


def test_only_what_is_new_or_changed_is_evaluated(evaluate):
    first, _ = evaluate("a b")
    again, ran = evaluate("a c b", replace(TABLE, name="renamed"))
    assert (again[::2], ran) == (first, ["c"])
    assert evaluate("a", replace(TABLE, X=TABLE.X + 1e-9))[1] == ["a"]
    assert evaluate("a", replace(TABLE, y=1 - TABLE.y))[1] == ["a"]
    assert evaluate("a", seed=1)[1] == ["a"]


@pytest.mark.parametrize(
    ("error", "timeout", "holds"),
    [
        (None, 20, True),
        (None, 5, False),
        ("Timeout: Stopped.", 10, True),
        ("Timeout: Stopped.", 20, False),
        ("Crash: Died.", 20, False),
    ],
)
def test_a_record_holds_only_where_a_new_run_would_agree(error, timeout, holds):
    assert still_holds({"error": error, "seconds": 10}, timeout) is holds
