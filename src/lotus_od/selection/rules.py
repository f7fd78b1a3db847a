"""The selection rules by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lotus_od.errors import LotusError, require_known
from lotus_od.knowledge import KnowledgeBase
from lotus_od.recognition.matching import SHORTLIST
from lotus_od.selection.default import recommend_default
from lotus_od.selection.distances import Distance, measure_distances
from lotus_od.selection.paper import recommend_paper
from lotus_od.selection.recommendation import Recommendation
from lotus_od.similarity.signature import Signature


@dataclass(frozen=True)
class Rule:
    recommend: Callable[[Sequence[Distance], KnowledgeBase, int], Recommendation]
    space: str
    debiased: bool
    shortlist: int


METHODS = {
    "default": Rule(recommend_default, "wide", debiased=True, shortlist=SHORTLIST),
    # The shortlist is longer than ADBench, so that the paper's search is exhaustive there.
    "paper": Rule(recommend_paper, "paper", debiased=False, shortlist=64),
}


def _rule(method: str) -> Rule:
    require_known("method", method, METHODS)
    return METHODS[method]


def distances_for(signature: Signature, knowledge: KnowledgeBase, method: str) -> list[Distance]:
    """The distances that `method` needs."""
    rule = _rule(method)
    known = knowledge.searched_tables(rule.space)
    # A team's own tables get a shortlist to themselves.
    own = [table for table in known if table.memory and method == "default"]
    others = [table for table in known if table not in own]
    return [
        distance
        for tables in filter(None, (others, own))
        for distance in measure_distances(signature, tables, "ica", rule.shortlist, rule.debiased)
    ]


def recommend(
    distances: Sequence[Distance], knowledge: KnowledgeBase, method: str, n_features: int
) -> Recommendation:
    rule = _rule(method)
    if {each.other for each in distances} != set(knowledge.performance(rule.space).tables):
        raise LotusError(
            "The distances were measured for another method or knowledge base: measure them again."
        )
    return rule.recommend(distances, knowledge, n_features)
