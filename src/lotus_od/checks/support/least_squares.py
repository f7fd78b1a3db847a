"""Linear fits that choose a few terms, and that errors in some rows do not bend."""

from dataclasses import dataclass

import numpy as np

from lotus_od.checks.support.deviations import spread_of
from lotus_od.checks.support.groups import SEARCH_ROWS
from lotus_od.tables.columns.typed import Measured

# Wider tables are searched in blocks of adjacent columns, so that time grows with their width.
BLOCK_COLUMNS = 100
_ROWS_PER_TERM = 10


@dataclass(frozen=True)
class Fit:
    terms: np.ndarray
    weights: np.ndarray
    intercept: float
    spread: float


def sparse_fit(
    design: np.ndarray, target: np.ndarray, most: int, least_gain: float, rounds: int = 3
) -> Fit:
    """Add terms (rows of `design`) while each removes `least_gain` of the variance that is left.

    Each round leaves out the rows that the last fitted badly; the first, those with a value far
    from the rest of its term.
    """
    both = np.vstack([design, target])
    farthest = np.abs(both).max(axis=0)
    kept = farthest <= max(4.0, np.quantile(farthest, 0.7))
    most = min(most, len(target) // _ROWS_PER_TERM)
    for _ in range(rounds):
        part = both.compress(kept, axis=1)
        means = part.mean(axis=1)
        part -= means[:, None]
        terms, weights = _forward(part @ part.T, most, max(least_gain, 15 / part.shape[1]))
        intercept = means[-1] - weights @ means[terms]
        residuals = target - weights @ design[terms] - intercept
        middle = np.median(residuals)
        spread = spread_of(residuals - middle)
        kept = np.abs(residuals - middle) <= 3 * spread + 1e-9
    return Fit(terms, weights, float(intercept + middle), spread)


def _forward(gram: np.ndarray, most: int, least_gain: float) -> tuple[np.ndarray, np.ndarray]:
    """Forward selection. The last row and column of `gram` are the target's."""
    left, start, chosen = gram.copy(), np.diag(gram).copy(), list[int]()
    while len(chosen) < most and len(gram) > 1 and left[-1, -1] > 1e-12 * start[-1]:
        variances = np.diag(left)[:-1]
        usable = variances > 1e-6 * start[:-1] + 1e-12
        gains = np.where(usable, left[-1, :-1] ** 2 / np.where(usable, variances, 1), 0)
        best = int(gains.argmax())
        if gains[best] <= min(least_gain, 0.5) * left[-1, -1]:
            break
        chosen.append(best)
        left -= np.outer(left[best], left[best] / left[best, best])
    terms = np.array(chosen, int)
    return terms, np.linalg.solve(gram[np.ix_(terms, terms)], gram[terms, -1])


def blocks_of(columns: list[Measured]) -> list[list[Measured]]:
    count = -(-len(columns) // BLOCK_COLUMNS)
    return [
        columns[at * len(columns) // count : (at + 1) * len(columns) // count]
        for at in range(count)
    ]


def search_matrix(columns: list[Measured]) -> np.ndarray:
    """The rows to search, with a line for each column: scaled, and with gaps at the centre."""
    return np.nan_to_num(np.array([column.scaled[:SEARCH_ROWS] for column in columns]))


def associations(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How closely each two lines go together, alone or given the rest, from 0 to 1; and the
    share of each line's variance that the rest leave unexplained."""
    centred = matrix - matrix.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)
    plain = centred @ centred.T
    np.fill_diagonal(plain, 1)
    ridge = 0.01 + len(plain) / matrix.shape[1]
    precision = np.linalg.inv(plain + ridge * np.eye(len(plain)))
    left = 1 / np.diag(precision)
    closeness = np.maximum(np.abs(plain), np.abs(precision) * np.sqrt(np.outer(left, left)))
    np.fill_diagonal(closeness, 0)
    return closeness, left - ridge
