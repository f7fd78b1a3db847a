"""How one column has changed. Of several changes, the most specific is told."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lotus_od.changes.change import Bar, Change, Share, Tests, distance
from lotus_od.changes.profile import ColumnProfile, Tally
from lotus_od.changes.units import large_factor, small_conversion
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.periods import Period, is_named_for_calendar
from lotus_od.tables.columns.typed import Column, Measured

# What counts as large: a share that was 0 must reach these, or another share take as long a step.
_LARGE_SHARE, _TELLING_SHARE, _ANY_SHARE = 0.1, 0.04, 0.01
# A distribution must move by this much, and by more than it did within the fitted table.
_LARGE_DISTANCE, _UNIT_DISTANCE, _OVER_DRIFT = 0.25, 0.1, 1.75
_BINS, _LEVELS_SHOWN = 6, 5


@dataclass(frozen=True, eq=False)
class ColumnPair:
    """A column in the fitted table, of `rows_before` rows, and in the new one."""

    column: Column
    before: ColumnProfile
    after: ColumnProfile
    rows_before: int
    rows_after: int
    period: Period | None
    tests: Tests

    def change(self) -> Change | None:
        tests = self._gaps, self._type, self._constant, self._format, self._time, self._unit
        later = self._repeats, self._levels, self._pile, self._shift
        return next((change for test in (*tests, *later) for change in test()), None)

    def _say(self, kind: str, what: str, *bars: Bar) -> Change:
        return Change(self.column.name, kind, f"{self.column.label} {what}.", bars)

    def _say_share(self, kind: str, state: str, label: str, old: Share, new: Share) -> Change:
        what = f"{state} in {new} of the rows, against {old} before"
        return self._say(kind, what, Bar(label, old.value, new.value))

    def _gaps(self) -> Iterator[Change]:
        old = Share(self.rows_before - self.before.filled, self.rows_before)
        new = Share(self.rows_after - self.after.filled, self.rows_after)
        if self.tests.has_risen(old, new, _LARGE_SHARE / 2):
            yield self._say_share("empty", "is empty", "empty", old, new)
        old, new = Share(self.before.filled, old.total), Share(self.after.filled, new.total)
        if self.tests.has_risen(old, new, 2 * _LARGE_SHARE):
            yield self._say_share("filled", "has a value", "with a value", old, new)

    def _type(self) -> Iterator[Change]:
        old, new = (Share(each.unread, each.filled) for each in (self.before, self.after))
        if isinstance(self.column, Measured) and self.tests.has_risen(old, new, _TELLING_SHARE):
            state = self.column.coder.stray_in_words
            yield self._say_share("type", f"is {state}", state, old, new)

    def _constant(self) -> Iterator[Change]:
        before, after = self.before, self.after
        if before.kind == "constant":
            old, new = Share(0, before.filled), after.levels.unseen_in(before.levels)
            if not before.names_the_file and self.tests.has_risen(old, new, _ANY_SHARE):
                what = f"was constant, and has another value in {new} of the rows"
                yield self._say("varies", what, Bar("another value", 0, new.value))
        elif after.distinct == 1 and not self._may_be_one_moment():
            old = Share(int(before.levels.counts_of(after.levels.keys)[0]), before.n_values)
            # Any one value that was less common than the commonest would do as well.
            commonest = Share(int(before.levels.counts[:1].sum()), before.n_values)
            new = Share(after.n_values, after.n_values)
            if self.tests.has_risen(old if before.has_levels else commonest, new, _ANY_SHARE):
                value = after.levels.labels[0] if after.levels.labels else "the same"
                bar = Bar("the commonest value", commonest.value, 1)
                yield self._say("constant", f"is {value} in every row, and varied before", bar)

    def _may_be_one_moment(self) -> bool:
        """A file may hold a single day, month or year, if that is not an old one."""
        if self.period is None or not self.period.is_possible(self.after.values[0]):
            return self._is_calendar and self.period is None
        is_later = self.after.values[0] >= self.period.usual[1]
        is_timed = self.column.kind == "date" and np.mean(self.before.values % DAY > 0) > 0.5
        is_calendar = self.column.kind == "date" or self.period.is_year
        return bool(self.period.cycle or (is_later and is_calendar and not is_timed))

    def _format(self) -> Iterator[Change]:
        old, new = self.before.shapes, self.after.shapes
        if old and new and self._has_new(old, new, _LARGE_SHARE):
            first = next((at for at, n in enumerate(old.counts_of(new.keys)) if not n), 0)
            shape = new.labels[min(first, len(new.labels) - 1)]
            what = f'is written like "{shape}", and was like "{old.labels[0]}"'
            yield self._say("format", what, *_level_bars(old, new))
        if self.column.kind in ("number", "date") and self.after.n_values:
            step, lost = (DAY, "time of day") if self.column.kind == "date" else (1, "decimals")
            old_share, new_share = (
                Share(round(np.mean(each.values % step == 0) * each.n_values), each.n_values)
                for each in (self.before, self.after)
            )
            unmoved = (
                self.period or abs(distance(np.round(self.before.values), self.after.values)) < 0.5
            )
            if new_share.value == 1 and unmoved and self.tests.has_risen(old_share, new_share, 0.5):
                bar = Bar(f"with {lost}", 1 - old_share.value, 0)
                yield from self._unit()
                yield self._say("format", f"has lost its {lost}", bar)

    def _has_new(self, old: Tally, new: Tally, least: float) -> bool:
        """Good and Turing: the share of the values seen once is the chance of a new one."""
        expected = Share(int((old.counts == 1).sum()), old.total)
        return self.tests.has_risen(expected, new.unseen_in(old), least)

    def _time(self) -> Iterator[Change]:
        period, old, new = self.period, self.before.values, self.after.values
        if period is None or not len(new):
            return
        if period.cycle:
            impossible = Share(
                round(np.mean(~period.is_possible(new)) * self.after.n_values), self.after.n_values
            )
            if self.tests.has_risen(
                none := Share(0, self.before.n_values), impossible, _TELLING_SHARE
            ):
                state = f"is not from 1 to {period.cycle}"
                yield self._say_share("shift", state, "out of range", none, impossible)
            return
        is_date = self.column.kind == "date"
        # A fast counter may leave its window, but not by a change of its size.
        reach = period.reach(is_date)
        reach = reach if is_date or period.is_year else max(reach, 8 * abs(period.known[1]))
        is_back = -distance(old, new) >= max(_LARGE_DISTANCE, self._noise)
        if is_back or np.quantile(new, 1 - _LARGE_DISTANCE) > reach:
            yield from () if is_date else self._conversion()
            what = f"has jumped {'backwards' if is_back else 'far ahead'}: {self._ranges}"
            yield self._say("backwards" if is_back else "shift", what, *self._value_bars())

    def _unit(self) -> Iterator[Change]:
        if self.column.kind == "number" and not self.period:
            old, new = (each.values[each.values != 0] for each in (self.before, self.after))
            counts = (
                round(each.n_values * np.mean(each.values != 0)) if len(each.values) else 0
                for each in (self.before, self.after)
            )
            least = max(_UNIT_DISTANCE, self.tests.least_distance(*counts))
            if (moved := abs(distance(old, new))) >= least:
                yield from self._conversion(may_be_small=moved > _OVER_DRIFT * self.before.drift)

    def _conversion(self, may_be_small: bool = False) -> Iterator[Change]:
        """Growth can pass for a small factor, so that needs a steady column and a close fit."""
        old, new, drift = self.before.values, self.after.values, self.before.drift
        how = large_factor(old, new, max(self._noise, _LARGE_DISTANCE, drift))
        if may_be_small and not how:
            how = small_conversion(old, new, max(self._noise, _UNIT_DISTANCE))
        if how:
            yield self._say(
                "unit", f"is in another unit, {how}: {self._ranges}", *self._value_bars()
            )

    def _repeats(self) -> Iterator[Change]:
        old, new = (Share(e.n_values - e.distinct, e.n_values) for e in (self.before, self.after))
        is_key = self.column.kind == "identifier" and old.value < _ANY_SHARE
        # Chance repeats grow with the number of rows.
        expected = Share(
            min(old.total, (old.count + 1) * max(1, self.rows_after / self.rows_before)), old.total
        )
        if is_key and self.tests.has_risen(expected, new, _LARGE_SHARE):
            yield self._say_share("repeats", "repeats an earlier value", "repeated", old, new)

    def _levels(self) -> Iterator[Change]:
        old, new, drift = self.before.levels, self.after.levels, _OVER_DRIFT * self.before.drift
        if not self.before.has_levels or self.before.kind == "constant" or self._is_calendar:
            return
        bars, unseen = _level_bars(old, new), new.unseen_in(old)
        if self._has_new(old, new, _TELLING_SHARE) and (unseen.value > drift or drift < 0.5):
            names = [
                n for n, seen in zip(new.labels, old.counts_of(new.keys), strict=False) if not seen
            ]
            such = f", such as {_quoted(names[:3])}," if names else ""
            yield self._say("new_levels", f"has new values{such} in {unseen} of the rows", *bars)
        gone = [
            (label, share)
            for label, count, now in zip(
                old.labels, old.counts, new.counts_of(old.keys), strict=False
            )
            if not now and (share := Share(int(count), old.total)).value > drift / 2
            if self.tests.has_risen(Share(0, new.total), share, _TELLING_SHARE)
        ]
        if gone:
            share = Share(sum(each.count for _, each in gone), old.total)
            lost = _quoted([label for label, _ in gone[:3]]) + ", among others" * (len(gone) > 3)
            what = f"no longer has {lost}, which {share} of the rows had"
            yield self._say("lost_levels", what, *bars)
        if not isinstance(self.column, Measured) and new.total:
            # Two samples of one table differ by about this, the more so the more levels it has.
            chance = np.sqrt(old.counts / old.total * (1 / old.total + 1 / new.total)).sum() / 2
            if old.distance_to(new) >= max(_LARGE_DISTANCE, drift, self._noise) + chance:
                bar = max(bars, key=lambda bar: abs(bar.after - bar.before))
                what = f"has another mix of values: {bar.label} is in {bar.after:.0%} of the rows"
                yield self._say("shift", f"{what}, against {bar.before:.0%} before", *bars)

    def _pile(self) -> Iterator[Change]:
        before, after = self.before, self.after
        if before.has_levels or not after.n_values or self._is_calendar:
            return
        old, new = (Share(int(e.levels.counts[:1].sum()), e.n_values) for e in (before, after))
        if after.levels.labels and after.levels.keys[0] != before.levels.keys[0]:
            value = after.levels.keys[:1].view(float)[0]
            old = Share(round(max(np.mean(before.values == value), 0.01) * old.total), old.total)
        if self.tests.has_risen(old, new, max(_LARGE_SHARE, min(before.drift, 0.9) / 2)):
            value = after.levels.labels[0] if after.levels.labels else "one value"
            yield self._say_share("constant", f"is {value}", value, old, new)

    def _shift(self) -> Iterator[Change]:
        moved = distance(self.before.values, self.after.values)
        least = max(_LARGE_DISTANCE, self._noise, _OVER_DRIFT * self.before.drift)
        if not self.period and abs(moved) >= min(least, max(0.99, self._noise)):
            yield self._say("shift", f"has shifted: {self._ranges}", *self._value_bars())

    @property
    def _is_calendar(self) -> bool:
        is_named = self.column.kind == "category" and is_named_for_calendar(self.column.name)
        return is_named or bool(self.period) or self.before.names_the_file

    @property
    def _noise(self) -> float:
        return self.tests.least_distance(self.before.n_values, self.after.n_values)

    @property
    def _ranges(self) -> str:
        old, new = (self._span(*_middle(each.values)) for each in (self.before, self.after))
        return f"it is typically {new}, and was {old}"

    def _span(self, low: float, high: float) -> str:
        assert isinstance(self.column, Measured)
        show = self.column.coder.show
        return wording.span(show(low, high / 2 - low / 2), show(high, high / 2 - low / 2))

    def _value_bars(self) -> list[Bar]:
        """Bins with equal shares of the two tables together."""
        sides = self.before.values, self.after.values
        pooled = np.sort(
            np.concatenate(
                [np.quantile(s, np.linspace(0, 1, 120), method="nearest") for s in sides]
            )
        )
        edges = [-np.inf, *np.unique(pooled[len(pooled) // _BINS :: len(pooled) // _BINS]), np.inf]
        bars = []
        for low, high in pairwise(edges):
            old, new = (side[(side >= low) & (side < high)] for side in sides)
            if len(both := np.concatenate([old, new])):
                label = self._span(float(both.min()), float(both.max()))
                bars.append(Bar(label, len(old) / len(sides[0]), len(new) / len(sides[1])))
        return bars


def _quoted(labels: list[str]) -> str:
    return wording.listed([f'"{label}"' for label in labels])


def _middle(values: np.ndarray) -> list[float]:
    return values[[len(values) // 10, -1 - len(values) // 10]].tolist()


def _level_bars(old: Tally, new: Tally) -> list[Bar]:
    """The levels whose shares differ most."""
    labels = {k: n for each in (new, old) for k, n in zip(each.keys, each.labels, strict=False)}
    keys = np.array(list(labels), np.uint64)
    before, after = (each.counts_of(keys) / max(each.total, 1) for each in (old, new))
    shown = np.argsort(-np.abs(after - before), kind="stable")[:_LEVELS_SHOWN]
    return [Bar(labels[keys[at]], float(before[at]), float(after[at])) for at in shown]
