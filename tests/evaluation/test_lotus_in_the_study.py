from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from lotus_od import KnowledgeBase, Lotus, LotusError
from lotus_od.compute import ResultCache, Workers, content_key
from lotus_od.corpus.demo import demo_corpus
from lotus_od.corpus.held_out import is_held_out
from lotus_od.evaluation import halves, noise, suites, trials
from lotus_od.evaluation.ablations.recognition import recognise_halves
from lotus_od.evaluation.jobs import Runner
from lotus_od.evaluation.methods import LOTUS, META_OD, PAPER_RULE, select
from lotus_od.evaluation.protocol import Fold, Protocol, leave_out, require_full_grids
from lotus_od.evaluation.trials import run_trials
from lotus_od.gamaod import SearchSettings
from lotus_od.learning import learn
from lotus_od.selection.experience import experience

SEARCH = SearchSettings(search="random", spaces=("paper", "wide"), max_evaluations=16)


@pytest.fixture(scope="module")
def shared_runner(tmp_path_factory):
    return Runner(ResultCache(tmp_path_factory.mktemp("cache")), Workers(1))


@pytest.fixture(scope="module")
def seven_groups(small_tables):
    further = [demo_corpus()[at].sample(100, 0) for at in (3, 4, 6)]
    return [*small_tables, *(replace(table, source_group=table.name) for table in further)]


@pytest.fixture(scope="module")
def knowledge(seven_groups, shared_runner):
    where = {"cache": shared_runner.cache.folder, "workers": shared_runner.workers}
    return learn(seven_groups, KnowledgeBase(), search=SEARCH, keep_incidents=False, **where)


LEARNERS = [LOTUS, PAPER_RULE, META_OD, "Best on average", "Random neighbour"]
LEARNERS += ["Best single candidate"]


@pytest.fixture(scope="module")
def leaky(knowledge):
    """Two knowledge bases of seven groups, which differ only in what they hold of the first group.

    That group is large and its results are extreme, so any method that saw it would follow it.
    The other groups' results are nearly level.
    """

    def built(winner):
        rng, tables = np.random.default_rng(0), []
        for known in knowledge.tables:
            spaces = np.array([key[0].islower() for key in known.pipelines])
            own = known.source_group == knowledge.tables[0].source_group
            roc_auc = 0.5 + rng.random(len(spaces)) / 1000
            for space in (spaces, ~spaces) if own else ():
                roc_auc[np.flatnonzero(space)[winner]] = 1
            tables.append(replace(known, results=np.tile(roc_auc, (3, 1)).T, memory=None))
        return KnowledgeBase(tables)

    return built(0), built(-1)


@pytest.mark.parametrize("method", LEARNERS)
def test_a_groups_labels_never_reach_it_and_a_leak_would_show(
    method, seven_groups, leaky, shared_runner, monkeypatch
):
    # MetaOD needs the other tables' rows, and a random neighbour needs several draws.
    tables = seven_groups if method == META_OD else seven_groups[:1]
    protocol = Protocol(list(range(8 if method == "Random neighbour" else 1)), folds=["group"])

    def choices():
        runs = (
            run_trials(tables, each, select([method]), protocol, shared_runner) for each in leaky
        )
        return [run.loc[run["table"] == tables[0].name, "pipeline"].tolist() for run in runs]

    first, second = choices()
    assert first == second
    assert all(first)
    assert experience(leaky[0].without(seven_groups[0].source_group)).is_broad
    monkeypatch.setattr(trials, "leave_out", lambda knowledge, *_: knowledge)
    first, second = choices()
    assert first != second


def test_the_ranker_is_left_out_for_a_group_that_it_has_learnt_from(small_tables):
    shipped = KnowledgeBase.shipped()
    seen = replace(small_tables[0], source_group=shipped.ranker.groups[-1])
    assert leave_out(shipped, seen, "group").ranker.trees is None
    assert leave_out(shipped, small_tables[0], "group").ranker.trees is not None


def test_a_reference_rule_runs_again_when_the_groups_change(knowledge):
    regrouped = KnowledgeBase(replace(each, source_group="one") for each in knowledge.tables)
    depends_on = select(["Best on average"])["Best on average"].depends_on
    assert len({content_key(depends_on(Fold("t", each))) for each in (knowledge, regrouped)}) == 2


def test_the_study_reports_what_the_estimator_gives(small_tables, knowledge, runner):
    table, protocol = small_tables[0], Protocol(seeds=[1], folds=["group"])
    results = run_trials([table], knowledge, select([LOTUS, PAPER_RULE]), protocol, runner)
    sample, fold = table.sample(protocol.max_rows, 1), knowledge.without(table.source_group)
    for method, reported in zip(("default", "paper"), results["roc_auc"], strict=True):
        scores = Lotus(method, knowledge=fold, random_state=1).fit(sample.X).decision_scores_
        assert reported == roc_auc_score(sample.y, scores)


def test_a_learnt_half_is_recognised(small_tables, knowledge, runner):
    unsplittable = replace(small_tables[2], name="one", y=(np.arange(100) == 0).astype(int))
    tables = [demo_corpus()[0], unsplittable]
    found = halves.score_other_halves(tables, {}, knowledge, Protocol(), runner)
    same = halves.summarise_halves(found).iloc[0]
    assert (same.change, same.tables, same.failed_tables, same.matched) == ("the same", 2, 1, 1)
    recognised = recognise_halves(demo_corpus()[:4], {}, 4, runner).iloc[0]
    assert (recognised.first_by_columns, recognised.stranger_matched, recognised.tables) == (
        1,
        0,
        4,
    )


def test_iforest_flags_a_tenth_of_noise(runner):
    flagged = noise.flagged_noise(KnowledgeBase(), select(["IForest"]), [(200, 3)], [0, 1], runner)
    assert flagged["flagged_share"].tolist() == [0.1]


def test_a_further_suite_runs_the_main_contenders_only(small_tables, knowledge, runner):
    stranger = replace(
        small_tables[2], name="new", source_group=next(filter(is_held_out, "abcdefg"))
    )
    results = suites.run_suites({"rare_events": [stranger]}, knowledge, Protocol([0]), runner)
    assert tuple(results["method"]) == suites.SUITE_METHODS
    assert (results["roc_auc"] > 0.7).all()
    summary = suites.summarise_suites(results).set_index("method")
    lead = summary.at[LOTUS, "roc_auc"] - summary.at["IForest", "roc_auc"]
    assert summary.at["IForest", "roc_auc_lead"] == pytest.approx(lead)


def test_a_partial_grid_is_refused(small_tables, knowledge):
    with pytest.raises(LotusError, match="--env full"):
        require_full_grids(knowledge, small_tables)
