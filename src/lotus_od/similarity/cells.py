"""A cloud as cells: all that is needed to price, exactly, a coupling that is uniform in each."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.similarity.features import as_cloud
from lotus_od.similarity.partition import mean_square_product, partition

# The mass inside each edge of six norm shells. The thin outer ones weigh most in the cost.
SHELL_EDGES = (0.0, 0.4, 0.7, 0.87, 0.96, 0.99, 1.0)
# The fourth power of more than this, summed over columns, may not fit a float.
LARGEST_VALUE = 1e70


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells of a centred cloud in order of norm, followed by empty ones up to a fixed number."""

    masses: np.ndarray
    norms: np.ndarray  # the mean squared norm of each cell's rows
    products: np.ndarray  # the inner products of the cells' means
    mean_square_cost: float  # of the squared distance, over all pairs of rows

    @property
    def costs(self) -> np.ndarray:
        """The mean squared distance from a row of one cell to a row of another."""
        return self.norms[:, None] + self.norms - 2 * self.products

    def costs_between(self, factor: np.ndarray) -> np.ndarray:
        """The same between the columns of a factor, each a distribution over the cells."""
        shares = factor / factor.sum(axis=0)
        return shares.T @ self.costs @ shares


def summarise(
    cloud: np.ndarray, rank: int, n_cells: int, min_rows: int
) -> tuple[Cells, np.ndarray]:
    """Cut a cloud into cells. Returns them, and the cell of each row."""
    cloud = as_cloud(cloud)
    if np.abs(cloud).max() > LARGEST_VALUE:
        raise LotusError(f"Values above {LARGEST_VALUE:g} overflow the cost: scale them down.")
    cloud = cloud - cloud[0]  # so that a huge offset does not blur the mean
    cloud -= cloud.mean(axis=0)
    labels = partition(cloud, shell_masses(rank), n_cells, min_rows)
    counts = np.bincount(labels, minlength=n_cells)
    sums = np.zeros((n_cells, cloud.shape[1] + 1))
    norms = np.square(cloud).sum(axis=1)
    np.add.at(sums, labels, np.column_stack([norms, cloud]))
    means = sums / np.maximum(counts, 1)[:, None]
    cells = Cells(
        masses=counts / len(cloud),
        norms=means[:, 0],
        products=means[:, 1:] @ means[:, 1:].T,
        mean_square_cost=float(
            2 * np.square(norms).mean() + 2 * norms.mean() ** 2 + 4 * mean_square_product(cloud)
        ),
    )
    return cells, labels


def shell_masses(rank: int) -> np.ndarray:
    """The masses of `rank` norm shells, from the centre outwards."""
    steps = np.linspace(0, len(SHELL_EDGES) - 1, rank + 1)
    return np.diff(np.interp(steps, np.arange(len(SHELL_EDGES)), SHELL_EDGES))


def require_rank(rank: int) -> None:
    if not isinstance(rank, Integral) or rank < 1:
        raise LotusError(f"The rank must be a whole number of at least 1, not {rank!r}.")
