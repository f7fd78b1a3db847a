"""The default rule: the few detectors that do well together across all known tables."""

from collections.abc import Sequence

import numpy as np

from lotus_od.detectors.members import relative_cost
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.knowledge import KnowledgeBase
from lotus_od.selection.distances import Distance
from lotus_od.selection.experience import experience
from lotus_od.selection.portfolio import CAUTION, choose_portfolio
from lotus_od.selection.recommendation import Neighbour, Recommendation

# Two samples of one table have a column mismatch near 1; unrelated tables are rarely under this.
_MATCH = 1.5
# A matching table with this many labelled outliers is trusted as much as all else together.
_OUTLIERS_FOR_HALF_TRUST = 3
_RESERVES, _NAMED = 4, 5
_STAND_BY = PipelineSpec.of("knn", {"scaling": "standard", "trim": 0.15, "share": 0.06})


def recommend_default(
    distances: Sequence[Distance], knowledge: KnowledgeBase, n_features: int
) -> Recommendation:
    """A known table that has no memory of its incidents can still be matched by its columns'
    names. All that it can then offer is the detectors that suited it."""
    known = experience(knowledge)
    by_name = {distance.other: distance for distance in distances}
    distances = [by_name[table.name] for table in known.tables]
    transport = np.array([distance.debiased for distance in distances])
    mismatch = np.array([distance.column_mismatch for distance in distances])
    mismatch[[table.memory is not None for table in known.tables]] = np.inf
    matching = mismatch <= min(_MATCH, 1.25 * mismatch.min())
    match = known.tables[mismatch.argmin()].name if matching.any() else None

    outliers = matching * np.array([table.provenance["outliers"] for table in known.tables])
    left_to_all = _OUTLIERS_FOR_HALF_TRUST / (outliers.sum() + _OUTLIERS_FOR_HALF_TRUST)
    shares = left_to_all * (outliers / _OUTLIERS_FOR_HALF_TRUST + known.table_weights)
    expected = shares @ known.gains
    spread = known.gains - known.table_weights @ known.gains
    covariance = left_to_all**2 * (spread.T * known.table_weights) @ spread
    costs = np.array([relative_cost(spec, n_features) for spec in known.pipelines])
    chosen = choose_portfolio(expected, covariance, costs)
    safest_first = np.argsort(CAUTION * np.sqrt(np.diag(covariance)) - expected, kind="stable")
    reserves = [at for at in safest_first if at not in chosen and costs[at] <= 1][:_RESERVES]

    pipelines, weights = tuple(known.pipelines[at] for at in chosen), tuple(chosen.values())
    basis = f"These detectors work best across all {len(known.tables):,} known tables."
    if match:
        basis = f"This table closely matches {match}, so what worked there was chosen."
    elif not known.is_broad:
        pipelines, weights = (_STAND_BY,), (1.0,)
        basis = "Too few tables are known to choose detectors from, so a safe one is used."

    order = np.lexsort((-shares, transport, np.where(matching, mismatch, np.inf)))
    order = order[: max(np.count_nonzero(matching | np.isfinite(transport)), _NAMED)]
    neighbours = tuple(
        Neighbour(
            known.tables[at].name,
            known.tables[at].source_group,
            float(transport[at]) if np.isfinite(transport[at]) else None,
            float(shares[at]),
        )
        for at in order
    )
    return Recommendation(
        method="default",
        pipelines=pipelines,
        weights=weights,
        neighbours=neighbours,
        basis=basis,
        match=match,
        reserves=tuple(known.pipelines[at] for at in reserves),
    )


def recommend_for_any_table(knowledge: KnowledgeBase, n_features: int = 20) -> Recommendation:
    """The choice for a table that matches no known one."""
    far = [
        Distance(table.name, 1.0, 1.0, np.inf, np.inf)
        for table in knowledge.searched_tables("wide")
    ]
    return recommend_default(far, knowledge, n_features)
