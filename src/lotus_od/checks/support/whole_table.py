"""What the checks that compare rows with each other are given."""

from dataclasses import dataclass, field
from functools import cached_property

from lotus_od.checks.support.series import Series
from lotus_od.checks.support.series_search import find_series
from lotus_od.tables.columns.typed import TypedTable


@dataclass(frozen=True, eq=False)
class WholeTable:
    """`entity` and `time` name the user's columns. Checks add `notes` on what they skipped."""

    table: TypedTable
    entity: str | None = None
    time: str | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def series(self) -> Series | None:
        return find_series(self.table, self.entity, self.time)
