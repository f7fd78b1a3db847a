"""Pairing two tables' columns by optimal transport (fused Gromov-Wasserstein; Vayer et al., 2019).

A pair costs what its shapes differ, and two pairs what their rank correlations differ.
"""

import numpy as np

from lotus_od.recognition.shapes import Shapes

# A column stays alone if its best partner's shape is about this many times the noise away.
_ALONE = np.log1p(5.0**2) / 2
_SAME_NAME = 4.0
_CORRELATION_GAP = 0.3
# Each size is compiled once. The spare places are for the columns that stay alone.
_SIZES, _SPARE = (24, 64, 160), 4
MAX_CANDIDATES = _SIZES[-1] - _SPARE

Pairs = tuple[np.ndarray, np.ndarray]


def pair_costs(known: Shapes, new: Shapes) -> np.ndarray:
    return np.log1p(known.gaps_to(new) ** 2) - _SAME_NAME * known.same_names(new)


def by_shape(costs: np.ndarray) -> tuple[Pairs, float]:
    """The cheapest pairs without regard to correlations, and their mean cost."""
    from scipy.optimize import linear_sum_assignment

    capped = costs.clip(max=2 * _ALONE)
    pairs = linear_sum_assignment(capped)
    return pairs, float(capped[pairs].mean())


def by_transport(costs: np.ndarray, known: np.ndarray, new: np.ndarray) -> Pairs:
    """`known` and `new` are the correlations of the rows and of the columns of `costs`."""
    from scipy.optimize import linear_sum_assignment

    from lotus_od.similarity.compiled import fused_plan

    rows, columns = costs.shape
    size = next(size for size in _SIZES if size >= max(rows, columns) + _SPARE)
    between = np.zeros((size, size))
    between[:rows] += _ALONE
    between[:, :columns] += _ALONE
    between[:rows, :columns] = costs
    # The solver takes a mean over all places, and a column's evidence is a sum over its partners.
    scale = np.sqrt(size / max(rows / 8, 1)) / _CORRELATION_GAP
    x_costs, y_costs = (np.pad(each * scale, (0, size - len(each))) for each in (known, new))
    first, second = linear_sum_assignment(fused_plan(x_costs, y_costs, between), maximize=True)
    real = (first < rows) & (second < columns)
    return first[real], second[real]
