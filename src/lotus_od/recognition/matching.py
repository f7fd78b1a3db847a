"""Which of a team's own tables a new one is a further sample of."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lotus_od.recognition.memory import Memory
from lotus_od.recognition.pairing import MAX_CANDIDATES, by_shape, by_transport, pair_costs
from lotus_od.recognition.shapes import Shapes, rank_correlations, sampled_rows, usable_values
from lotus_od.tables.columns.features import Feature

SHORTLIST = 4
_MAX_MATCHES = 3
# The least share of the columns that two matching tables have in common.
_LEAST_SHARED = 0.6
# Shapes that differ by this many times the sampling noise are those of different columns.
_OTHER_SHAPE = 5.0
# Two large samples' correlations may differ by this much.
_DRIFT = 0.03
# With more sampling noise in a correlation than this, a table would match anything.
_MOST_CHANCE = 0.08
# The mismatch that is allowed on shapes alone, and where names or values agree too. With these,
# about 1% of the tables in MacrOData's development groups match a stranger.
_BY_SHAPE, _FAMILIAR = 2.1, 3.5
# The share of the pairs whose names or values must agree for that.
_MOSTLY = 0.85


@dataclass(frozen=True)
class Pair:
    """The known table's feature `known` is `factor` times this one's `feature`, plus `offset`."""

    column: str
    known_column: str
    feature: int
    known: int
    factor: float
    offset: float


@dataclass(frozen=True)
class Match:
    """`mismatch` is a share of what is allowed, so below 1 for a match."""

    table: str
    mismatch: float
    pairs: tuple[Pair, ...]

    @property
    def columns(self) -> dict[str, str]:
        """Each paired column, with the known table's name for it."""
        columns: dict[str, str] = {}
        for pair in sorted(self.pairs, key=lambda pair: pair.feature):
            columns.setdefault(pair.column, pair.known_column)
        return columns


class NewTable:
    def __init__(self, X: np.ndarray, features: Sequence[Feature]) -> None:
        self._positions, self._values = usable_values(X[sampled_rows(len(X))], features)
        self._features = [features[at] for at in self._positions]
        self._shapes = Shapes.of(self._values, self._features) if self._features else None

    def shape_cost(self, memory: Memory) -> float:
        """How well the columns pair by shape alone; infinite if they are too few or many."""
        widths = sorted([len(self._features), memory.width])
        if self._shapes is None or widths[0] < _LEAST_SHARED * widths[1]:
            return np.inf
        return by_shape(pair_costs(memory.shapes, self._shapes))[1]

    def compared_with(self, name: str, memory: Memory) -> Match:
        assert self._shapes is not None
        costs = pair_costs(memory.shapes, self._shapes)
        promise = costs.min(axis=0)
        promise[by_shape(costs)[0][1]] = -np.inf
        candidates = np.sort(np.argsort(promise, kind="stable")[:MAX_CANDIDATES])
        ours = rank_correlations(self._values[:, candidates])
        theirs = memory.correlations.astype(float)
        known, new = by_transport(costs[:, candidates], theirs, ours)
        first, second = memory.shapes[known], self._shapes[candidates[new]]
        # One name is not enough to make partners of columns that share neither shape nor values.
        alike = (first.gaps_to(second).diagonal() < _OTHER_SHAPE) | second.same_values(first)
        known, new = known[alike], new[alike]
        if not len(known):
            return Match(name, np.inf, ())
        gaps = np.abs(theirs[np.ix_(known, known)] - ours[np.ix_(new, new)])
        mismatch = self._mismatch(memory, known, candidates[new], gaps)
        return Match(name, mismatch, self._pairs(memory, known, candidates[new]))

    def _mismatch(
        self, memory: Memory, known: np.ndarray, new: np.ndarray, gaps: np.ndarray
    ) -> float:
        """`gaps` are those between the paired columns' correlations."""
        assert self._shapes is not None
        first, second, count = memory.shapes[known], self._shapes[new], len(known)
        chance = np.sqrt(1 / memory.n_rows + 1 / len(self._values) + _DRIFT**2)
        of_shapes = first.gaps_to(second).diagonal().clip(max=_OTHER_SHAPE).mean()
        of_correlations = np.median(gaps.sum(axis=1)) / max(count - 1, 1) / chance
        paired = count / len(memory.correlations) * min(1, memory.width / len(self._features))
        found = (3 * of_shapes + of_correlations) / 4 / paired**2 * max(1, chance / _MOST_CHANCE)
        same_values = second.same_values(first)
        is_familiar = np.mean(first.same_names(second).diagonal() == 1) >= _MOSTLY or (
            same_values.mean() >= _MOSTLY and (same_values & ~first.is_yes_or_no).sum() > 1
        )
        # A few columns may well have the same shapes by chance.
        allowed = _FAMILIAR if is_familiar else _BY_SHAPE * (1 - 1 / count)
        return float(found / allowed) if allowed and paired >= _LEAST_SHARED else np.inf

    def _pairs(self, memory: Memory, known: np.ndarray, new: np.ndarray) -> tuple[Pair, ...]:
        assert self._shapes is not None
        factors, offsets = self._shapes[new].conversion_to(memory.shapes[known])
        return tuple(
            Pair(
                self._features[ours].column,
                memory.shapes.columns[theirs],
                int(self._positions[ours]),
                int(theirs),
                float(self._features[ours].sign * factor),
                float(offset),
            )
            for ours, theirs, factor, offset in zip(new, known, factors, offsets, strict=True)
        )

    def shortlist(self, memories: Mapping[str, Memory], near: Collection[str]) -> list[str]:
        """The tables that are `near` by GW-LR, and those whose columns' shapes pair best.

        ICA's cloud changes with each column that is added or lost, and so may miss a table.
        """
        costs = {name: self.shape_cost(memory) for name, memory in memories.items()}
        possible = sorted((name for name in costs if costs[name] < np.inf), key=costs.__getitem__)
        return [name for at, name in enumerate(possible) if at < SHORTLIST or name in near]


def find_matches(
    X: np.ndarray,
    features: Sequence[Feature],
    memories: Mapping[str, Memory],
    near: Collection[str],
) -> tuple[Match, ...]:
    """The closest of the tables that `X` matches, closest first."""
    if not memories:
        return ()
    table = NewTable(X, features)
    compared = [
        table.compared_with(name, memories[name]) for name in table.shortlist(memories, near)
    ]
    matches = sorted(
        (each for each in compared if each.mismatch < 1), key=lambda each: each.mismatch
    )
    return tuple(matches[:_MAX_MATCHES])
