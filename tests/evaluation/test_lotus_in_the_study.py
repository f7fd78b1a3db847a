from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from lotus_od import KnowledgeBase, Lotus, LotusError
from lotus_od.compute import Workers
from lotus_od.corpus.demo import demo_corpus
from lotus_od.evaluation import halves, noise, suites
from lotus_od.evaluation.methods import LOTUS, META_OD, PAPER_RULE, select
from lotus_od.evaluation.protocol import Protocol, require_full_grids
from lotus_od.evaluation.trials import run_trials
from lotus_od.gamaod import SearchSettings
from lotus_od.learning import learn

SEARCH = SearchSettings(search="random", spaces=("paper", "wide"), max_evaluations=16)


@pytest.fixture(scope="module")
def learn_quickly(tmp_path_factory):
    return partial(learn, cache=tmp_path_factory.mktemp("cache"), workers=Workers(1), search=SEARCH)


@pytest.fixture(scope="module")
def knowledge(small_tables, learn_quickly):
    return learn_quickly(small_tables, KnowledgeBase())


def test_a_held_out_groups_labels_cannot_change_what_is_recommended(
    small_tables, knowledge, learn_quickly, runner
):
    table, sibling = small_tables[:2]
    flipped = learn_quickly([replace(each, y=1 - each.y) for each in (table, sibling)], knowledge)
    methods = select([LOTUS, PAPER_RULE, META_OD, "Best on average", "Random neighbour"])

    def choices(known, fold):
        results = run_trials(small_tables, known, methods, Protocol([0], folds=[fold]), runner)
        return results.loc[results["table"] == table.name, ["pipeline", "roc_auc"]]

    assert choices(knowledge, "group").notna().all(axis=None)
    assert choices(knowledge, "group").equals(choices(flipped, "group"))
    # The control: where its sibling is not left out, the group's labels do reach the choice.
    assert not choices(knowledge, "table").equals(choices(flipped, "table"))


def test_the_study_reports_what_the_estimator_gives(small_tables, knowledge, runner):
    table, protocol = small_tables[0], Protocol(seeds=[1], folds=["group"])
    results = run_trials([table], knowledge, select([LOTUS, PAPER_RULE]), protocol, runner)
    sample, fold = table.sample(protocol.max_rows, 1), knowledge.without(table.source_group)
    for method, reported in zip(("default", "paper"), results["roc_auc"], strict=True):
        scores = Lotus(method, knowledge=fold, random_state=1).fit(sample.X).decision_scores_
        assert reported == roc_auc_score(sample.y, scores)


def test_a_learnt_half_is_recognised(small_tables, knowledge, learn_quickly, runner):
    unsplittable = replace(small_tables[2], name="one", y=(np.arange(100) == 0).astype(int))
    found = halves.score_other_halves(
        [demo_corpus()[0], unsplittable], knowledge, learn_quickly, Protocol(), runner
    )
    assert found.set_index("table").at["cancer_means", "matched"] == 1
    summary = halves.summarise_halves(found).iloc[0]
    assert (summary.tables, summary.failed_tables, summary.matched) == (2, 1, 0.5)


def test_iforest_flags_a_tenth_of_noise(runner):
    flagged = noise.flagged_noise(KnowledgeBase(), select(["IForest"]), [(200, 3)], [0, 1], runner)
    assert flagged["flagged_share"].tolist() == [0.1]


def test_a_further_suite_runs_the_main_contenders_only(small_tables, knowledge, runner):
    stranger = replace(small_tables[2], name="new", source_group="new")
    results = suites.run_suites({"rare_events": [stranger]}, knowledge, Protocol([0]), runner)
    assert tuple(results["method"]) == suites.SUITE_METHODS
    assert (results["roc_auc"] > 0.7).all()


def test_a_partial_grid_is_refused(small_tables, knowledge):
    with pytest.raises(LotusError, match="--env full"):
        require_full_grids(knowledge, small_tables)
