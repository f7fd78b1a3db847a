"""Rows that were loaded twice: within the new file, or from the fitted one."""

from collections.abc import Iterator

import numpy as np

from lotus_od.changes.change import Bar, Change, Share, Tests
from lotus_od.changes.profile import Profile

_MANY_COPIES = 0.04


def loaded_twice(before: Profile, counts: np.ndarray, tests: Tests) -> Iterator[Change]:
    """`counts` says how often each distinct row is in the new file."""
    if before.row_keys is None:
        return
    rows, old_counts = int(counts.sum()), before.row_keys.counts
    old, new = Share(before.rows - len(old_counts), before.rows), Share(rows - len(counts), rows)
    # Rows are equal by chance more often in a longer file, so both are cut to one length.
    length = min(before.rows, rows)
    old_cut, new_cut = (
        Share(round(_copies_among(c, length)), length) for c in (old_counts, counts)
    )
    has_key = any(
        c.kind == "identifier" and c.distinct == before.rows for c in before.columns.values()
    )
    at_most = (old.count + 3 * (not has_key)) * max(1, rows / before.rows)
    if tests.has_risen(old_cut, new_cut, _MANY_COPIES) or tests.has_risen(
        Share(min(at_most, before.rows), before.rows), new, _MANY_COPIES
    ):
        reason = f"Rows seem to be loaded twice: {new} are exact copies, against {old} before."
        yield Change(None, "duplicates", reason, (Bar("copies", old.value, new.value),))


def _copies_among(counts: np.ndarray, length: int) -> float:
    """How many of `length` rows, drawn at random, are expected to repeat an earlier one."""
    return max(length - float((1 - (1 - length / counts.sum()) ** counts).sum()), 0)


def share_seen_before(before: Profile, n_rows: int, after: Profile) -> float:
    """The share of the new rows that the fitted `n_rows` had, or 0 if chance explains it."""
    old, new = before.row_keys, after.row_keys
    if old is None or new is None:
        return 0.0
    matches = int(np.minimum(old.counts_of(new.keys), new.counts).sum())
    by_chance = 2 * (before.rows - len(old.keys)) * after.rows / before.rows
    if matches < 2 * by_chance + 5:
        return 0.0
    return min(matches / after.rows * n_rows / before.rows, 1.0)
