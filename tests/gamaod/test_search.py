import random
import sys
from concurrent.futures import ThreadPoolExecutor
from math import nan

import numpy as np
import pytest

from lotus_od.detectors.spaces import PAPER, SPACES, grid
from lotus_od.errors import LotusError
from lotus_od.gamaod import Evaluation, SearchSettings, replay_search
from lotus_od.gamaod.evaluation import best_evaluation
from lotus_od.gamaod.ledger import Ledger
from lotus_od.gamaod.search import _search

SEARCHES = ["evolution", "random", "asha", "grid"]


def landscape(spec):
    """LODA is best with 20 bins and many cuts; all the others tie."""
    if spec.detector != "LODA":
        return 0.5
    return 0.8 - abs(spec.params["n_bins"] - 20) / 100 + spec.params["n_random_cuts"] / 2000


def replay(search, budget, score=landscape, **settings):
    return replay_search(score, SearchSettings(search, max_evaluations=budget, **settings))


@pytest.mark.parametrize("budget", [1, 2, 9, 60])
@pytest.mark.parametrize("search", SEARCHES)
def test_the_budget_is_spent_exactly_and_never_twice_on_one_thing(search, budget):
    evaluations = replay(search, budget)
    assert len({(item.pipeline, item.rows) for item in evaluations}) == len(evaluations) == budget
    assert {item.pipeline for item in evaluations} <= set(grid(PAPER))
    assert evaluations[-1].rows == 2000


@pytest.mark.parametrize("search", SEARCHES)
def test_a_budget_larger_than_the_space_ends_with_the_optimum(search):
    evaluations = replay(search, 10_000)
    assert len({item.pipeline for item in evaluations}) == 302
    assert best_evaluation(evaluations, "roc_auc").roc_auc == pytest.approx(0.9)


@pytest.mark.parametrize("search", SEARCHES[:3])
def test_a_seed_repeats_in_threads_and_leaves_global_state_alone(search):
    def noisy(spec):
        random.random()
        return landscape(spec)

    state = random.getstate()
    expected = replay(search, 80, seed=1)
    assert random.getstate() == state
    with ThreadPoolExecutor(3) as threads:
        runs = list(threads.map(lambda _: replay(search, 80, noisy, seed=1), range(3)))
    assert [repr(run) for run in runs] == [repr(expected)] * 3
    assert repr(replay(search, 80, seed=2)) != repr(expected)


def test_evolution_climbs_where_random_search_does_not():
    def late_mean(search):
        runs = [replay(search, 50, seed=seed)[25:] for seed in range(8)]
        return np.mean([item.roc_auc for run in runs for item in run])

    assert late_mean("evolution") > late_mean("random") + 0.05


def test_asha_promotes_the_better_pipelines():
    evaluations = replay("asha", 100)
    rungs = [[item.roc_auc for item in evaluations if item.rows == n] for n in (222, 666, 2000)]
    assert len(rungs[0]) > len(rungs[1]) > len(rungs[2]) > 0
    assert np.mean(rungs[0]) < np.mean(rungs[1]) < np.mean(rungs[2])


@pytest.mark.parametrize("search", SEARCHES)
def test_failures_do_not_end_a_search(search):
    assert [item.error for item in replay(search, 40, lambda _: nan)] == ["No score."] * 40


@pytest.mark.parametrize("search", SEARCHES)
def test_a_budget_in_seconds_counts_what_each_evaluation_took(search):
    def an_hour_each(specs, rows, time_left):
        yield from (Evaluation(spec, rows, 0.5, 0.5, seconds=3600) for spec in specs)

    settings = SearchSettings(search, max_seconds=4.5 * 3600)
    evaluations = _search(Ledger(settings, an_hour_each, [10, 30, 90]))
    assert len(evaluations) == (6 if search == "asha" else 5)  # ASHA still owes a full one.
    assert evaluations[-1].rows == 90


@pytest.mark.parametrize("search", SEARCHES)
def test_spaces_combine_even_with_nothing_to_tune(search, monkeypatch):
    monkeypatch.setitem(SPACES, "one", {"ECOD": {}})
    monkeypatch.setitem(SPACES, "two", {"KNN": {"n_neighbors": (3, 7)}, "ECOD": {}})
    for spaces, size in [(("one",), 1), (("one", "two"), 3)]:
        evaluations = replay(search, 50, spaces=spaces, metric="average_precision")
        assert len({item.pipeline for item in evaluations}) == size
        assert evaluations[0].average_precision == 0.5


def test_an_interruption_passes_through_asha():
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replay("asha", 10, interrupt)


def test_importing_gama_leaves_no_stand_ins_behind():
    from sklearn.metrics import _scorer

    replay("random", 1)
    assert not hasattr(_scorer, "SCORERS")
    assert type(sys.modules.get("pkg_resources", sys)) is type(sys)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search": "evolutoin"}, "Did you mean 'evolution'"),
        ({"metric": "auc"}, "metric"),
        ({"spaces": "paper"}, "list"),
        ({"spaces": ["papr"]}, "Did you mean 'paper'"),
        ({"max_evaluations": 0}, "max_evaluations"),
        ({"max_seconds": nan}, "max_seconds"),
        ({"timeout": "10"}, "timeout"),
        ({"max_rows": 20_000}, "10,000"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(LotusError, match=message):
        SearchSettings(**settings)
