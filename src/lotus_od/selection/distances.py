"""Distances from a table to the known ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.knowledge import KnownTable
from lotus_od.similarity import shell_costs, transport_costs
from lotus_od.similarity.columns import column_mismatch
from lotus_od.similarity.signature import Signature


@dataclass(frozen=True)
class Distance:
    """How far the known table `other` is. Off the shortlist, the GW-LR costs are infinite."""

    other: str
    cost: float
    debiased: float
    shell_cost: float  # the debiased closed form
    column_mismatch: float


def measure_distances(
    signature: Signature,
    known: Sequence[KnownTable],
    feature_map: str = "ica",
    shortlist: int | None = None,
    debiased: bool = True,
) -> list[Distance]:
    """Solve GW-LR for the `shortlist` tables with the lowest shell cost, `debiased` or raw."""
    signatures = [signature, *(table.signature for table in known)]
    if any(feature_map not in each.sketches for each in signatures):
        raise LotusError(f"Some tables have no {feature_map!r} sketch: add it to feature_maps.")
    query = signature.sketches[feature_map]
    sketches = [table.sketches[feature_map] for table in known]
    shells = shell_costs(query, sketches, debiased=True)
    closed_form = shells if debiased else shell_costs(query, sketches)
    nearest = np.argsort(closed_form, kind="stable")[:shortlist]
    costs = np.full(len(known), np.inf)
    costs[nearest] = transport_costs(query, [sketches[at] for at in nearest])
    return [
        Distance(
            table.name,
            float(cost),
            max(0.0, float(cost - (query.self_cost + sketch.self_cost) / 2)),
            float(shell),
            column_mismatch(signature.profile, table.signature.profile),
        )
        for table, sketch, cost, shell in zip(known, sketches, costs, shells, strict=True)
    ]


def distances_by_columns(signature: Signature, known: Sequence[KnownTable]) -> list[Distance]:
    """Without transport."""
    mismatches = (column_mismatch(signature.profile, table.signature.profile) for table in known)
    return [
        Distance(table.name, np.inf, np.inf, np.inf, mismatch)
        for table, mismatch in zip(known, mismatches, strict=True)
    ]
