from dataclasses import replace

import numpy as np
import pytest

from lotus_od import KnowledgeBase, Lotus
from lotus_od.detectors.members import relative_cost
from lotus_od.detectors.spaces import PAPER, WIDE, grid
from lotus_od.knowledge import KnownTable
from lotus_od.selection.experience import experience
from lotus_od.selection.portfolio import choose_portfolio
from lotus_od.similarity import featurize, sketch, transport_costs
from lotus_od.similarity.columns import column_mismatch, profile_columns
from lotus_od.similarity.signature import Signature, SketchSettings

CANDIDATES = [spec for spec in grid(WIDE) if spec.detector == "knn"]


def cloud(width, seed, rows=300):
    return np.random.default_rng(seed).normal(size=(rows, width))


def known(name, X, specs, roc_auc):
    signature = Signature.of(X, [f"{name}{at}" for at in range(X.shape[1])], SketchSettings())
    results = np.column_stack([roc_auc, roc_auc, np.zeros(len(specs))])
    provenance = {"outliers": 30, "search": {"metric": "roc_auc"}}
    return KnownTable(name, name, signature, tuple(s.key for s in specs), results, provenance)


@pytest.fixture(scope="module")
def two_worlds():
    """Narrow tables favour the first ten candidates, and wide ones the last ten."""
    tables = []
    for seed in range(40):
        roc_auc = np.random.default_rng(seed).normal(0.7, 0.005, len(CANDIDATES))
        roc_auc[slice(-10, None) if seed % 2 else slice(10)] += 0.2
        width = (12 if seed % 2 else 2) + seed % 3
        tables.append(known(f"t{seed}", cloud(width, seed), CANDIDATES, roc_auc))
    return KnowledgeBase(tables)


def test_neighbours_decide_where_they_have_proved_right(two_worlds):
    assert experience(two_worlds).trust > 0.8
    for width, favoured in [(3, CANDIDATES[:10]), (13, CANDIDATES[-10:])]:
        choice = Lotus(knowledge=two_worlds).fit(cloud(width, 99)).recommendation_
        shares = zip(choice.pipelines, choice.weights, strict=True)
        assert sum(weight for spec, weight in shares if spec in favoured) > 0.6
        assert sum(choice.weights) == pytest.approx(1)


def test_neighbours_are_not_trusted_where_they_tell_nothing(two_worlds):
    rng = np.random.default_rng(0)
    tables = [replace(t, results=rng.permutation(t.results)) for t in two_worlds.tables]
    assert experience(KnowledgeBase(tables)).trust < 0.3


def test_a_table_unlike_any_known_one_is_told_so(two_worlds):
    choice = Lotus(knowledge=two_worlds).fit(cloud(60, 0)).recommendation_
    assert choice.unfamiliar
    assert "unlike any known" in choice.basis
    assert len({round(neighbour.weight, 9) for neighbour in choice.neighbours}) == 1


def test_the_paper_takes_the_best_pipeline_of_the_table_with_the_lowest_raw_cost():
    specs = grid(PAPER)[54:66]
    clouds = [cloud(2 + 3 * at, at) for at in range(4)]
    tables = [known(f"t{at}", X, specs, np.eye(12)[at]) for at, X in enumerate(clouds)]
    X = cloud(8, 9)
    costs = transport_costs(sketch(featurize(X)), [sketch(featurize(each)) for each in clouds])
    choice = Lotus("paper", knowledge=KnowledgeBase(tables)).fit(X).recommendation_
    assert choice.pipelines == (specs[costs.argmin()],)
    assert [each.distance for each in choice.neighbours] == pytest.approx(np.sort(costs))


def test_the_cheaper_of_two_equal_members_is_chosen():
    assert choose_portfolio(np.array([0.1, 0.1]), np.zeros((2, 2)), np.array([1, 0.05])) == {1: 1}


def test_members_that_fail_in_different_places_are_mixed():
    covariance = 0.01 * np.array([[1, 1, -1], [1, 1, -1], [-1, -1, 1]])
    weights = choose_portfolio(np.array([0.02, 0.015, 0.01]), covariance, np.zeros(3))
    assert weights == {0: 0.5, 2: 0.5}


@pytest.mark.parametrize("width", [3, 40, 800])
def test_the_choice_stays_within_the_speed_budget(width):
    choice = Lotus().fit(cloud(width, 0, rows=100)).recommendation_
    assert sum(relative_cost(spec, width) for spec in choice.pipelines) <= 2.4


def test_columns_match_by_name_in_any_order_and_unit():
    def draw(seed, mixing):
        return np.random.default_rng(seed).gamma(2, size=(800, 5)) @ mixing

    mixing, other_mixing = np.random.default_rng(0).normal(size=(2, 5, 5))
    first = profile_columns(draw(1, mixing), "abcde")
    assert column_mismatch(first, profile_columns(1e3 * draw(2, mixing)[:, ::-1], "EDCBA")) < 1.5
    assert column_mismatch(first, profile_columns(draw(2, other_mixing), "abcde")) > 3
    assert column_mismatch(first, profile_columns(draw(2, mixing), "vwxyz")) == np.inf
