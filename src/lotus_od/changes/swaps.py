"""Two columns that have changed places."""

from itertools import combinations, islice

from lotus_od.changes.change import Change, distance
from lotus_od.changes.profile import Profile

_ALIKE, _MOST_COMPARED = 0.15, 30


def with_swaps(changes: list[Change], before: Profile, after: Profile) -> list[Change]:
    """`changes`, with those of two columns reworded where each has the other's old values."""
    moved = (c.column for c in changes if c.column and c.kind in ("unit", "shift", "format"))
    names = islice((name for name in moved if len(after.columns[name].values)), _MOST_COMPARED)
    partners: dict[str | None, str] = {}
    for first, second in combinations(list(names), 2):
        crossed = (
            distance(before.columns[old].values, after.columns[new].values)
            for old, new in ((first, second), (second, first))
        )
        if max(map(abs, crossed)) < _ALIKE:
            partners |= {first: second, second: first}
    return [
        Change(c.column, "swap", f"{c.column} has changed places with {other}.", c.bars, (other,))
        if (other := partners.get(c.column))
        else c
        for c in changes
    ]
