"""The default rule: many neighbours, shrunk toward what works everywhere."""

from collections.abc import Sequence

import numpy as np

from lotus_od.detectors.members import relative_cost
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.knowledge import KnowledgeBase
from lotus_od.selection.distances import Distance
from lotus_od.selection.experience import NEIGHBOURS, experience, neighbour_weights
from lotus_od.selection.portfolio import CAUTION, choose_portfolio
from lotus_od.selection.recommendation import Neighbour, Recommendation

# Two samples of one table have a column mismatch near 1; unrelated tables are rarely under this.
_MATCH = 1.5
# A matching table with this many labelled outliers is trusted as much as all else together.
_OUTLIERS_FOR_HALF_TRUST = 3
_RESERVES = 4
_SHOWN = 4
_STAND_BY = PipelineSpec.of("knn", {"scaling": "standard", "trim": 0.15, "share": 0.06})


def neighbours_needed(knowledge: KnowledgeBase) -> int:
    """Neighbours that have earned no trust are only shown, so a few will do."""
    return NEIGHBOURS if experience(knowledge).trust > 0 else _SHOWN


def recommend_default(
    distances: Sequence[Distance], knowledge: KnowledgeBase, n_features: int
) -> Recommendation:
    known = experience(knowledge)
    by_name = {distance.other: distance for distance in distances}
    distances = [by_name[table.name] for table in known.tables]
    transport = np.array([distance.debiased for distance in distances])
    mismatch = np.array([distance.column_mismatch for distance in distances])
    matching = mismatch <= min(_MATCH, 1.25 * mismatch.min())
    match = known.tables[mismatch.argmin()].name if matching.any() else None
    unfamiliar = not match and min(each.shell_cost for each in distances) > known.horizon

    if match:
        outliers = matching * np.array([table.provenance["outliers"] for table in known.tables])
        voices = outliers / outliers.sum()
        trust = outliers.sum() / (outliers.sum() + _OUTLIERS_FOR_HALF_TRUST)
        basis = f"This table closely matches {match}, so what worked there was chosen."
    else:
        voices = neighbour_weights(transport, known.table_weights)
        trust = 0.0 if unfamiliar else known.trust
        basis = _basis(unfamiliar, trust, len(known.tables))

    shares = trust * voices + (1 - trust) * known.table_weights
    expected = shares @ known.gains
    # A match settles most of the doubt about which pipelines suit the table.
    doubt = 1 - trust if match else 1.0
    spread = known.gains - known.table_weights @ known.gains
    covariance = doubt**2 * (spread.T * known.table_weights) @ spread
    costs = np.array([relative_cost(spec, n_features) for spec in known.pipelines])
    chosen = choose_portfolio(expected, covariance, costs)
    safest_first = np.argsort(CAUTION * np.sqrt(np.diag(covariance)) - expected, kind="stable")
    reserves = [at for at in safest_first if at not in chosen and costs[at] <= 1][:_RESERVES]

    pipelines, weights = tuple(known.pipelines[at] for at in chosen), tuple(chosen.values())
    if not match and not known.is_broad:
        pipelines, weights = (_STAND_BY,), (1.0,)
        basis = "No known table is a close match, and too few are known to generalise from."

    order = np.lexsort((transport, np.where(matching, mismatch, np.inf)))
    order = order[(matching | np.isfinite(transport))[order]]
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
        unfamiliar=unfamiliar,
        reserves=tuple(known.pipelines[at] for at in reserves),
    )


def _basis(unfamiliar: bool, trust: float, n_tables: int) -> str:
    overall = f"what works across all {n_tables:,}"
    if unfamiliar:
        return f"This table is unlike any known one, so the choice rests on {overall}."
    if round(trust, 2) == 0:
        return f"No known table is a close match, so the choice rests on {overall}."
    return f"The choice rests {trust:.0%} on the nearest known tables, and otherwise on {overall}."


def recommend_for_any_table(knowledge: KnowledgeBase, n_features: int = 20) -> Recommendation:
    """The choice for a table that is near no known one."""
    far = [
        Distance(table.name, 1.0, 1.0, np.inf, np.inf)
        for table in knowledge.searched_tables("wide")
    ]
    return recommend_default(far, knowledge, n_features)
