"""Algorithm 1 of the paper: the best pipeline of the one nearest table."""

from collections.abc import Sequence
from math import isfinite

from lotus_od.knowledge import KnowledgeBase
from lotus_od.selection.distances import Distance
from lotus_od.selection.recommendation import Neighbour, Recommendation

_SHOWN = 10


def recommend_paper(
    distances: Sequence[Distance], knowledge: KnowledgeBase, n_features: int
) -> Recommendation:
    nearest = sorted((each for each in distances if isfinite(each.cost)), key=lambda d: d.cost)
    winner = knowledge.by_name[nearest[0].other]
    metric = winner.provenance["search"]["metric"]
    pipeline, _ = knowledge.performance("paper").best(winner.name, metric)
    neighbours = tuple(
        Neighbour(each.other, knowledge.by_name[each.other].source_group, each.cost, float(at == 0))
        for at, each in enumerate(nearest[:_SHOWN])
    )
    basis = f"The nearest known table is {winner.name}, so its best pipeline was chosen."
    basis += " This method is for reproducing the paper, and may rank plain outliers last."
    return Recommendation("paper", (pipeline,), (1.0,), neighbours, basis)
