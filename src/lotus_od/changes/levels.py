"""Values of a category that have come, gone, or changed their shares."""

from collections.abc import Iterator

import numpy as np

from lotus_od.changes.change import Bar, Change, Share
from lotus_od.changes.pair import (
    LARGE_DISTANCE,
    OVER_DRIFT,
    TELLING_SHARE,
    ColumnPair,
)
from lotus_od.changes.profile import Tally
from lotus_od.tables.columns import wording

_LEVELS_SHOWN = 5


def other_levels(pair: ColumnPair) -> Iterator[Change]:
    old, new, drift = pair.before.levels, pair.after.levels, OVER_DRIFT * pair.before.drift
    if not pair.before.has_levels or pair.before.kind == "constant" or pair.is_calendar:
        return
    bars, unseen = level_bars(old, new), new.unseen_in(old)
    if has_new(pair, old, new, TELLING_SHARE) and (unseen.value > drift or drift < 0.5):
        names = [
            n for n, seen in zip(new.labels, old.counts_of(new.keys), strict=False) if not seen
        ]
        such = f", such as {_quoted(names[:3])}," if names else ""
        yield pair.say("new_levels", f"has new values{such} in {unseen} of the rows", *bars)
    gone = [
        (label, share)
        for label, count, now in zip(old.labels, old.counts, new.counts_of(old.keys), strict=False)
        if not now and (share := Share(int(count), old.total)).value > drift / 2
        if pair.tests.has_risen(Share(0, new.total), share, TELLING_SHARE)
    ]
    if gone:
        share = Share(sum(each.count for _, each in gone), old.total)
        lost = _quoted([label for label, _ in gone[:3]]) + ", among others" * (len(gone) > 3)
        what = f"no longer has {lost}, which {share} of the rows had"
        yield pair.say("lost_levels", what, *bars)
    if pair.column.kind != "number" and new.total:
        # Two samples of one table differ by about this, the more so the more levels it has.
        chance = np.sqrt(old.counts / old.total * (1 / old.total + 1 / new.total)).sum() / 2
        if old.distance_to(new) >= max(LARGE_DISTANCE, drift, pair.noise) + chance:
            bar = max(bars, key=lambda bar: abs(bar.after - bar.before))
            what = f"has another mix of values: {bar.label} is in {bar.after:.0%} of the rows"
            yield pair.say("shift", f"{what}, against {bar.before:.0%} before", *bars)


def has_new(pair: ColumnPair, old: Tally, new: Tally, least: float) -> bool:
    """Good and Turing: the share of the values seen once is the chance of a new one."""
    expected = Share(int((old.counts == 1).sum()), old.total)
    return pair.tests.has_risen(expected, new.unseen_in(old), least)


def level_bars(old: Tally, new: Tally) -> list[Bar]:
    """The levels whose shares differ most."""
    labels = {k: n for each in (new, old) for k, n in zip(each.keys, each.labels, strict=False)}
    keys = np.array(list(labels), np.uint64)
    before, after = (each.counts_of(keys) / max(each.total, 1) for each in (old, new))
    shown = np.argsort(-np.abs(after - before), kind="stable")[:_LEVELS_SHOWN]
    return [Bar(labels[keys[at]], float(before[at]), float(after[at])) for at in shown]


def _quoted(labels: list[str]) -> str:
    return wording.listed([f'"{label}"' for label in labels])
