"""The few kilobytes that stand for a table in a knowledge base."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lotus_od.similarity.cells import Cells, require_rank, shell_masses, summarise
from lotus_od.similarity.couplings import overlap
from lotus_od.similarity.solver import solve
from lotus_od.storage.codec import require

MIN_CELL_ROWS = 5
MIN_CELLS = 48
# Sixteen bits hold an inner product to 3e-5 of its bound, and a sketch in 3 kB.
PRODUCT_STEPS = 2**14


@dataclass(frozen=True, eq=False)
class Sketch:
    """Aggregates over cells of at least five rows, in a shape that depends on the rank alone."""

    rank: int
    counts: np.ndarray  # rows in each cell, zero in the padding
    norms: np.ndarray  # the mean squared norm of each cell's rows
    products: np.ndarray  # of the cells' means: the upper triangle, in steps of their bound
    mean_square_cost: float
    self_cost: float  # above zero, since a low rank cannot match each row to itself

    def __post_init__(self) -> None:
        size = _cell_count(self.rank)
        shapes = self.counts.shape, self.norms.shape, self.products.shape
        require(shapes == ((size,), (size,), (size * (size + 1) // 2,)), "a sketch of its rank")

    @cached_property
    def cells(self) -> Cells:
        steps = np.zeros((len(self.counts), len(self.counts)))
        rows, columns = np.triu_indices_from(steps)
        steps[rows, columns] = steps[columns, rows] = self.products
        masses = self.counts / self.counts.sum()
        return Cells(masses, self.norms, steps * _step_sizes(self.norms), self.mean_square_cost)

    @cached_property
    def shell_profile(self) -> np.ndarray:
        """Costs between norm shells, weighted so that inner products price the shell start."""
        masses = shell_masses(self.rank)
        costs = self.cells.costs_between(overlap(self.cells.masses, masses))
        return (costs * np.sqrt(np.outer(masses, masses))).ravel()


def sketch(cloud: np.ndarray, rank: int = 6) -> Sketch:
    """Summarise a cloud for transport at this rank. Under five rows make a single cell."""
    require_rank(rank)
    cells, labels = summarise(cloud, rank, _cell_count(rank), MIN_CELL_ROWS)
    sizes = _step_sizes(cells.norms)
    steps = np.rint(cells.products / np.where(sizes > 0, sizes, 1.0)).astype(np.int16)
    draft = Sketch(
        rank=int(rank),
        counts=np.bincount(labels, minlength=len(steps)),
        norms=cells.norms,
        products=steps[np.triu_indices_from(steps)],
        mean_square_cost=cells.mean_square_cost,
        self_cost=np.nan,
    )
    return replace(draft, self_cost=solve(draft.cells, [draft.cells], rank)[0].cost)


def _cell_count(rank: int) -> int:
    return max(MIN_CELLS, 4 * rank)


def _step_sizes(norms: np.ndarray) -> np.ndarray:
    return np.outer(np.sqrt(norms), np.sqrt(norms)) / PRODUCT_STEPS
