"""Costs from one table to many known ones."""

from collections.abc import Sequence

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.similarity.sketches import Sketch
from lotus_od.similarity.solver import solve


def transport_costs(
    query: Sketch, known: Sequence[Sketch], *, debiased: bool = False, shortlist: int | None = None
) -> np.ndarray:
    """The GW-LR cost from `query` to each known sketch.

    `debiased` subtracts the mean of the two costs to themselves. With a `shortlist`, only that
    many sketches, the nearest by `shell_costs`, are solved, and the others cost infinity.
    """
    if shortlist is not None and shortlist < 1:
        raise LotusError(f"The shortlist must hold at least 1 table, not {shortlist}.")
    nearest = np.argsort(shell_costs(query, known, debiased=debiased), kind="stable")[:shortlist]
    costs = np.full(len(known), np.inf)
    if len(known):
        couplings = solve(query.cells, [known[index].cells for index in nearest], query.rank)
        costs[nearest] = [coupling.cost for coupling in couplings]
    if debiased:
        costs -= (query.self_cost + np.array([other.self_cost for other in known])) / 2
    # Only a cost to itself that is a local minimum can take the difference below zero.
    return np.maximum(costs, 0.0)


def shell_costs(query: Sketch, known: Sequence[Sketch], *, debiased: bool = False) -> np.ndarray:
    """The cost of matching norm shell to norm shell: a closed form, and an upper bound on GW-LR.

    `debiased` subtracts the mean of the two shell costs to themselves.
    """
    if other_ranks := {other.rank for other in known} - {query.rank}:
        raise LotusError(
            f"A sketch of rank {query.rank} cannot be compared with one of rank "
            f"{min(other_ranks)}: sketch both tables at the same rank."
        )
    profiles = np.reshape([other.shell_profile for other in known], (-1, query.rank**2))
    if debiased:
        return np.square(profiles - query.shell_profile).sum(axis=1)
    constants = query.mean_square_cost + np.array([other.mean_square_cost for other in known])
    return np.maximum(constants - 2 * (profiles * query.shell_profile).sum(axis=1), 0.0)
