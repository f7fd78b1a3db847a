"""Changes in what a column holds at all: gaps, its type, one value, its format."""

from collections.abc import Iterator

import numpy as np

from lotus_od.changes.change import Bar, Change, Share, distance
from lotus_od.changes.levels import has_new, level_bars
from lotus_od.changes.pair import (
    ANY_SHARE,
    LARGE_SHARE,
    TELLING_SHARE,
    ColumnPair,
)
from lotus_od.changes.values import other_unit
from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.typed import Measured


def gaps(pair: ColumnPair) -> Iterator[Change]:
    old = Share(pair.rows_before - pair.before.filled, pair.rows_before)
    new = Share(pair.rows_after - pair.after.filled, pair.rows_after)
    if pair.tests.has_risen(old, new, LARGE_SHARE / 2):
        yield pair.say_share("empty", "is empty", "empty", old, new)
    old, new = Share(pair.before.filled, old.total), Share(pair.after.filled, new.total)
    if pair.tests.has_risen(old, new, 2 * LARGE_SHARE):
        yield pair.say_share("filled", "has a value", "with a value", old, new)


def other_type(pair: ColumnPair) -> Iterator[Change]:
    old, new = (Share(each.unread, each.filled) for each in (pair.before, pair.after))
    if isinstance(pair.column, Measured) and pair.tests.has_risen(old, new, TELLING_SHARE):
        state = pair.column.coder.stray_in_words
        yield pair.say_share("type", f"is {state}", state, old, new)


def constant(pair: ColumnPair) -> Iterator[Change]:
    before, after = pair.before, pair.after
    if before.kind == "constant":
        old, new = Share(0, before.filled), after.levels.unseen_in(before.levels)
        if not before.names_the_file and pair.tests.has_risen(old, new, ANY_SHARE):
            what = f"was constant, and has another value in {new} of the rows"
            yield pair.say("varies", what, Bar("another value", 0, new.value))
    elif after.distinct == 1 and not _may_be_one_moment(pair):
        old = Share(int(before.levels.counts_of(after.levels.keys)[0]), before.n_values)
        # Any one value that was less common than the commonest would do as well.
        commonest = Share(int(before.levels.counts[:1].sum()), before.n_values)
        new = Share(after.n_values, after.n_values)
        if pair.tests.has_risen(old if before.has_levels else commonest, new, ANY_SHARE):
            value = after.levels.labels[0] if after.levels.labels else "the same"
            bar = Bar("the commonest value", commonest.value, 1)
            yield pair.say("constant", f"is {value} in every row, and varied before", bar)


def _may_be_one_moment(pair: ColumnPair) -> bool:
    """A file may hold a single day, month or year, if that is not an old one."""
    if pair.period is None or not pair.period.is_possible(pair.after.values[0]):
        return pair.is_calendar and pair.period is None
    is_later = pair.after.values[0] >= pair.period.usual[1]
    is_timed = pair.column.kind == "date" and np.mean(pair.before.values % DAY > 0) > 0.5
    is_calendar = pair.column.kind == "date" or pair.period.is_year
    return bool(pair.period.cycle or (is_later and is_calendar and not is_timed))


def other_format(pair: ColumnPair) -> Iterator[Change]:
    old, new = pair.before.shapes, pair.after.shapes
    if old and new and has_new(pair, old, new, LARGE_SHARE):
        first = next((at for at, n in enumerate(old.counts_of(new.keys)) if not n), 0)
        shape = new.labels[min(first, len(new.labels) - 1)]
        what = f'is written like "{shape}", and was like "{old.labels[0]}"'
        what += ", where A stands for letters and 9 for digits" * pair.column.is_private
        yield pair.say("format", what, *level_bars(old, new))
    if pair.column.kind in ("number", "date") and pair.after.n_values:
        step, lost = (DAY, "time of day") if pair.column.kind == "date" else (1, "decimals")
        old_share, new_share = (
            Share(round(np.mean(each.values % step == 0) * each.n_values), each.n_values)
            for each in (pair.before, pair.after)
        )
        unmoved = (
            pair.period or abs(distance(np.round(pair.before.values), pair.after.values)) < 0.5
        )
        if new_share.value == 1 and unmoved and pair.tests.has_risen(old_share, new_share, 0.5):
            bar = Bar(f"with {lost}", 1 - old_share.value, 0)
            yield from other_unit(pair)
            yield pair.say("format", f"has lost its {lost}", bar)


def repeats(pair: ColumnPair) -> Iterator[Change]:
    old, new = (Share(e.n_values - e.distinct, e.n_values) for e in (pair.before, pair.after))
    is_key = pair.column.kind == "identifier" and old.value < ANY_SHARE
    # Chance repeats grow with the number of rows.
    expected = Share(
        min(old.total, (old.count + 1) * max(1, pair.rows_after / pair.rows_before)), old.total
    )
    if is_key and pair.tests.has_risen(expected, new, LARGE_SHARE):
        yield pair.say_share("repeats", "repeats an earlier value", "repeated", old, new)
