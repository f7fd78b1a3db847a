"""Numbers and dates that have moved."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lotus_od.changes.change import Bar, Change, Share, distance
from lotus_od.changes.pair import (
    LARGE_DISTANCE,
    LARGE_SHARE,
    OVER_DRIFT,
    TELLING_SHARE,
    UNIT_DISTANCE,
    ColumnPair,
)
from lotus_od.changes.units import large_factor, small_conversion
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.typed import Measured

_BINS = 6


def out_of_time(pair: ColumnPair) -> Iterator[Change]:
    period, old, new = pair.period, pair.before.values, pair.after.values
    if period is None or not len(new):
        return
    if period.cycle:
        impossible = Share(
            round(np.mean(~period.is_possible(new)) * pair.after.n_values), pair.after.n_values
        )
        if pair.tests.has_risen(none := Share(0, pair.before.n_values), impossible, TELLING_SHARE):
            state = f"is not from 1 to {period.cycle}"
            yield pair.say_share("shift", state, "out of range", none, impossible)
        return
    is_date = pair.column.kind == "date"
    # A fast counter may leave its window, but not by a change of its size.
    reach = period.reach(is_date)
    reach = reach if is_date or period.is_year else max(reach, 8 * abs(period.known[1]))
    is_back = -distance(old, new) >= max(LARGE_DISTANCE, pair.noise)
    if is_back or np.quantile(new, 1 - LARGE_DISTANCE) > reach:
        yield from () if is_date else _conversion(pair)
        what = f"has jumped {'backwards' if is_back else 'far ahead'}: {_ranges(pair)}"
        yield pair.say("backwards" if is_back else "shift", what, *_value_bars(pair))


def other_unit(pair: ColumnPair) -> Iterator[Change]:
    if pair.column.kind == "number" and not pair.period:
        old, new = (each.values[each.values != 0] for each in (pair.before, pair.after))
        counts = (
            round(each.n_values * np.mean(each.values != 0)) if len(each.values) else 0
            for each in (pair.before, pair.after)
        )
        least = max(UNIT_DISTANCE, pair.tests.least_distance(*counts))
        if (moved := abs(distance(old, new))) >= least:
            yield from _conversion(pair, may_be_small=moved > OVER_DRIFT * pair.before.drift)


def pile(pair: ColumnPair) -> Iterator[Change]:
    before, after = pair.before, pair.after
    if before.has_levels or not after.n_values or pair.is_calendar:
        return
    old, new = (Share(int(e.levels.counts[:1].sum()), e.n_values) for e in (before, after))
    if after.levels.labels and after.levels.keys[0] != before.levels.keys[0]:
        value = after.levels.keys[:1].view(float)[0]
        old = Share(round(max(np.mean(before.values == value), 0.01) * old.total), old.total)
    if pair.tests.has_risen(old, new, max(LARGE_SHARE, min(before.drift, 0.9) / 2)):
        value = after.levels.labels[0] if after.levels.labels else "one value"
        yield pair.say_share("constant", f"is {value}", value, old, new)


def shift(pair: ColumnPair) -> Iterator[Change]:
    moved = distance(pair.before.values, pair.after.values)
    least = max(LARGE_DISTANCE, pair.noise, OVER_DRIFT * pair.before.drift)
    is_quantity = not pair.period and pair.column.kind != "boolean"
    if is_quantity and abs(moved) >= min(least, max(0.99, pair.noise)):
        what = f"has shifted {'up' if moved > 0 else 'down'}: {_ranges(pair)}"
        yield pair.say("shift", what, *_value_bars(pair))


def _conversion(pair: ColumnPair, may_be_small: bool = False) -> Iterator[Change]:
    """Growth can pass for a small factor, so that needs a steady column and a close fit."""
    old, new, drift = pair.before.values, pair.after.values, pair.before.drift
    how = large_factor(old, new, max(pair.noise, LARGE_DISTANCE, drift))
    if may_be_small and not (how or pair.may_vary):
        how = small_conversion(old, new, max(pair.noise, UNIT_DISTANCE))
    if how:
        yield pair.say(
            "unit", f"seems to be in another unit, {how}: {_ranges(pair)}", *_value_bars(pair)
        )


def _ranges(pair: ColumnPair) -> str:
    old, new = (_span(pair, *_middle(each.values)) for each in (pair.before, pair.after))
    return f"it is typically {new}, and was {old}"


def _span(pair: ColumnPair, low: float, high: float) -> str:
    assert isinstance(pair.column, Measured)
    show = pair.column.coder.show
    return wording.span(show(low, high / 2 - low / 2), show(high, high / 2 - low / 2))


def _value_bars(pair: ColumnPair) -> list[Bar]:
    """Bins with equal shares of the two tables together."""
    sides = pair.before.values, pair.after.values
    pooled = np.sort(
        np.concatenate([np.quantile(s, np.linspace(0, 1, 120), method="nearest") for s in sides])
    )
    edges = [-np.inf, *np.unique(pooled[len(pooled) // _BINS :: len(pooled) // _BINS]), np.inf]
    bars = []
    for low, high in pairwise(edges):
        old, new = (side[(side >= low) & (side < high)] for side in sides)
        if len(both := np.concatenate([old, new])):
            label = _span(pair, float(both.min()), float(both.max()))
            bars.append(Bar(label, len(old) / len(sides[0]), len(new) / len(sides[1])))
    return bars


def _middle(values: np.ndarray) -> list[float]:
    return values[[len(values) // 10, -1 - len(values) // 10]].tolist()
