from dataclasses import replace

import numpy as np
import pytest
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from lotus_od.errors import LotusError
from lotus_od.evaluation.methods import select
from lotus_od.evaluation.protocol import Detection, Method, Protocol
from lotus_od.evaluation.trials import run_trials

NEAR, FAR = 'KNN(method="mean", n_neighbors=5)', 'KNN(method="mean", n_neighbors=50)'


@pytest.fixture
def knowledge(made_up_knowledge, small_tables):
    """Only the two tables of the first group prefer `FAR`, and they prefer it strongly."""
    return made_up_knowledge(
        {
            (table.name, table.source_group): {NEAR: 0.1, FAR: 1.0}
            if at < 2
            else {NEAR: 0.7, FAR: 0.6}
            for at, table in enumerate(small_tables)
        }
    )


def test_results_are_pyods_on_the_protocols_rows(small_tables, knowledge, runner):
    table, protocol = small_tables[0], Protocol(seeds=[3], max_rows=80)
    methods = select(["IForest", "Best on average", "Best per table (sees labels)"])

    results = run_trials([table], knowledge, methods, protocol, runner)

    sample, results = table.sample(80, 3), results.set_index(["method", "folds"])
    forest = IForest(random_state=3).fit(sample.X)
    assert tuple(results.loc[("IForest", "group"), ["roc_auc", "average_precision", "f1"]]) == (
        roc_auc_score(sample.y, forest.decision_scores_),
        average_precision_score(sample.y, forest.decision_scores_),
        f1_score(sample.y, forest.labels_),
    )
    chosen = results.loc["Best on average"]
    assert chosen["pipeline"].to_dict() == {"group": NEAR, "table": FAR}
    near = KNN(method="mean", n_neighbors=5).fit(sample.X).decision_scores_
    assert chosen.at["group", "roc_auc"] == roc_auc_score(sample.y, near)
    assert set(results.loc["Best per table (sees labels)", "pipeline"]) == {FAR}
    # What is the same under both kinds of folds ran once: one forest, three choices, two fits.
    assert len(list(runner.cache.folder.rglob("*.json"))) == 6


def test_only_work_that_could_differ_is_repeated(small_tables, knowledge, runner):
    def fresh(X, fold, seed):
        return Detection(np.random.default_rng().random(len(X)))

    methods = {
        "plain": Method(fresh, lambda fold: None),
        "deterministic": Method(fresh, lambda fold: None, deterministic=True),
        "slow": Method(fresh, lambda fold: None, first_seed_only=True),
        "learner": Method(fresh, lambda fold: sorted(fold.knowledge.by_name)),
    }
    tables = [small_tables[0], small_tables[1].sample(90, 0)]
    protocol = Protocol(seeds=[0, 1], max_rows=90, folds=["group"])

    first = run_trials(tables, knowledge, methods, protocol, runner)
    again = run_trials(tables, knowledge.without("wine"), methods, protocol, runner)

    runs = first.groupby(["method", "table"], sort=False)["average_precision"].nunique()
    assert runs.tolist() == [2, 2, 2, 1, 1, 1, 2, 2]
    changed = first["average_precision"] != again["average_precision"]
    assert changed.tolist() == (first["method"] == "learner").tolist()


def test_scores_that_are_not_finite_are_a_failure(small_tables, knowledge, runner):
    copies = replace(small_tables[0], X=np.repeat(small_tables[0].X[:10], 10, axis=0))
    protocol = Protocol(seeds=[0], folds=["group"])
    (result,) = run_trials([copies], knowledge, select(["ABOD"]), protocol, runner).itertuples()
    assert np.isnan(result.roc_auc)
    assert "100 of 100 scores are NaN" in result.error


def test_mistyped_settings_name_the_fix():
    with pytest.raises(LotusError, match="Did you mean 'IForest'"):
        select(["Iforest"])
    with pytest.raises(LotusError, match="Did you mean 'group'"):
        Protocol(folds=["groups"])
    with pytest.raises(LotusError, match="seeds must be a list"):
        Protocol(seeds=3)
