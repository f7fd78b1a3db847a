import numpy as np
import pytest

from lotus_od import KnowledgeBase, Lotus
from lotus_od.detectors.members import relative_cost
from lotus_od.detectors.spaces import PAPER, WIDE, grid
from lotus_od.knowledge import KnownTable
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


def test_the_default_takes_what_works_on_all_the_known_tables():
    roc_auc = np.random.default_rng(0).normal(0.7, 0.005, (6, len(CANDIDATES)))
    roc_auc[:, :10] += 0.1
    tables = [known(f"t{at}", cloud(3, at), CANDIDATES, each) for at, each in enumerate(roc_auc)]
    choice = Lotus(knowledge=KnowledgeBase(tables)).fit(cloud(13, 99)).recommendation_
    assert set(choice.pipelines) <= set(CANDIDATES[:10])
    assert sum(choice.weights) == pytest.approx(1)


def test_a_matching_table_whose_incidents_were_not_kept_lends_its_winner():
    table = known("x", cloud(4, 0), CANDIDATES, np.eye(len(CANDIDATES))[7])
    choice = Lotus(knowledge=KnowledgeBase([table])).fit(cloud(4, 1)).recommendation_
    assert (choice.match, choice.pipelines[0]) == ("x", CANDIDATES[7])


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
