"""Columns that no longer go together."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import NormalDist

import numpy as np

from lotus_od.changes.change import Bar, Change, Tests
from lotus_od.tables.columns import wording

_MAX_ROWS, _MAX_FEATURES, _MIN_ROWS = 3000, 2000, 10
_STRONG, _LEAST_KEPT = 0.6, 0.4


def broken_relations(
    before: np.ndarray,
    after: np.ndarray,
    columns: Sequence[str],
    left_out: Collection[str],
    tests: Tests,
) -> Iterator[Change]:
    """Strong rank correlations between encoded features that have lost most of their strength.

    `columns` names each feature's column. The one with most broken relations is blamed first.
    """
    kept = np.flatnonzero([name not in left_out for name in columns])[:_MAX_FEATURES]
    if min(len(before), len(after)) < _MIN_ROWS or len(kept) < 2:
        return
    (old, old_rows), (new, new_rows) = (_correlations(each, kept) for each in (before, after))
    names = np.array(columns, object)[kept]
    strong = np.triu(np.abs(old) >= _STRONG) & (names[:, None] != names)
    first, second = np.nonzero(strong & (new * np.sign(old) < _LEAST_KEPT * np.abs(old)))
    was, now = old[first, second], new[first, second]
    noise = np.sqrt(
        sum(
            1.06 / np.minimum(rows[first], rows[second]).clip(1e-9) for rows in (old_rows, new_rows)
        )
    )
    surprise = np.abs(np.arctanh(was.clip(-0.99, 0.99)) - np.arctanh(now.clip(-0.99, 0.99))) / noise
    order = np.argsort(np.abs(was))
    order = order[surprise[order] > -NormalDist().inv_cdf(tests.level / 2)]
    pairs = {(names[first[at]], names[second[at]]): (was[at], now[at]) for at in order}
    intact = Counter(names[np.nonzero((strong | strong.T) & (np.abs(new) >= _STRONG))[0]])
    while pairs:
        broken = Counter(name for pair in pairs for name in pair)
        # Of two columns, the one whose other relations still hold is not at fault.
        column = max(broken, key=lambda name: (broken[name], -intact[name]))
        ours = {
            a if b == column else b: pairs.pop((a, b)) for a, b in list(pairs) if column in (a, b)
        }
        others = sorted(ours, key=lambda name: -abs(ours[name][0]))[:3]
        reason = (
            f"{column} no longer goes with {wording.listed(others)}: their rank correlation is "
            f"{ours[others[0]][1]:.2f}, and was {ours[others[0]][0]:.2f}."
        )
        bars = (
            Bar(f"with {n}", abs(ours[n][0]), max(ours[n][1] * np.sign(ours[n][0]), 0))
            for n in others
        )
        yield Change(column, "relation", reason, tuple(bars), tuple(others))


def _correlations(matrix: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Also gives, for each feature, how many rows it is worth: few, if nearly all are tied."""
    lines = matrix[:: len(matrix) // _MAX_ROWS + 1, features].T
    ranks, worth = np.empty(lines.shape, np.float32), np.empty(len(lines))
    for at, line in enumerate(lines):
        _, codes, counts = np.unique(line, return_inverse=True, return_counts=True)
        ranks[at] = (np.cumsum(counts) - counts / 2)[codes] - len(line) / 2
        worth[at] = min(len(line) - 3, 2 * (len(line) - counts.max()))
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-9)
    return (ranks @ ranks.T).astype(float), worth
