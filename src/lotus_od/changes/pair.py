"""One column in the fitted table and in the new, and what counts as a large change in it."""

from dataclasses import dataclass

from lotus_od.changes.change import Bar, Change, Share, Tests
from lotus_od.changes.profile import ColumnProfile
from lotus_od.tables.columns.periods import Period, is_named_for_calendar
from lotus_od.tables.columns.typed import Column

# What counts as large: a share that was 0 must reach these, or another share take as long a step.
LARGE_SHARE, TELLING_SHARE, ANY_SHARE = 0.1, 0.04, 0.01
# A distribution must move by this much, and by more than it did within the fitted table.
LARGE_DISTANCE, UNIT_DISTANCE, OVER_DRIFT = 0.25, 0.1, 1.75


@dataclass(frozen=True, eq=False)
class ColumnPair:
    """A column in the fitted table, of `rows_before` rows, and in the new one."""

    column: Column
    before: ColumnProfile
    after: ColumnProfile
    rows_before: int
    rows_after: int
    period: Period | None
    may_vary: bool
    tests: Tests

    def say(self, kind: str, what: str, *bars: Bar) -> Change:
        return Change(self.column.name, kind, f"{self.column.label} {what}.", bars)

    def say_share(self, kind: str, state: str, label: str, old: Share, new: Share) -> Change:
        what = f"{state} in {new} of the rows, against {old} before"
        return self.say(kind, what, Bar(label, old.value, new.value))

    @property
    def is_calendar(self) -> bool:
        is_named = self.column.kind == "category" and is_named_for_calendar(self.column.name)
        return is_named or bool(self.period) or self.before.names_the_file

    @property
    def noise(self) -> float:
        return self.tests.least_distance(self.before.n_values, self.after.n_values)
