"""A table's rows as series: by entity, and in the order of time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lotus_od.tables.columns import wording
from lotus_od.tables.columns.hashing import number_keys
from lotus_od.tables.columns.typed import Column, Levels, Measured, TypedTable

MIN_LENGTH = 5


@dataclass(frozen=True, eq=False)
class Track:
    """One column's values along all series, without its gaps."""

    column: Measured
    rows: np.ndarray
    scaled: np.ndarray
    entities: np.ndarray
    """Numbered from 0, in order."""
    times: np.ndarray
    places: np.ndarray | slice
    """Which of the series' rows it has."""

    @cached_property
    def follows(self) -> np.ndarray:
        """For each value but the first, whether the one before it is of the same entity."""
        return self.entities[1:] == self.entities[:-1]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.entities)


@dataclass(frozen=True, eq=False)
class Series:
    """`order` lists the rows that have a time, by entity and then by time."""

    table: TypedTable
    time: tuple[Column, ...]
    entity: tuple[Column, ...]
    order: np.ndarray
    entities: np.ndarray
    times: np.ndarray
    smoothness: dict[str, float]
    """For each quantity, how much closer neighbours in time are than any two rows."""

    @cached_property
    def repeats(self) -> np.ndarray:
        """The places in `order` that have the entity and the time of the one before."""
        return 1 + np.flatnonzero((np.diff(self.entities) == 0) & (np.diff(self.times) == 0))

    @cached_property
    def regularity(self) -> float:
        """The share of the steps in time that are about the usual one."""
        steps = np.diff(self.times)[np.diff(self.entities) == 0]
        usual = np.median(steps) if len(steps) else 0
        return float(np.mean(np.abs(steps - usual) < 0.2 * usual)) if usual else 0.0

    @cached_property
    def moments(self) -> Levels:
        return Levels.of(number_keys(self.times))

    def tracks(self, names: Iterable[str]) -> Iterator[Track]:
        for name in names:
            column = self.table.measured[name]
            scaled = column.scaled[self.order]
            known = ~np.isnan(scaled)
            if known.all():
                yield Track(column, self.order, scaled, self.entities, self.times, slice(None))
            elif known.sum() >= MIN_LENGTH:
                yield Track(
                    column,
                    self.order[known],
                    scaled[known],
                    self.entities[known],
                    self.times[known],
                    known,
                )

    def __str__(self) -> str:
        time, entity = (
            wording.listed([c.label for c in each]) for each in (self.time, self.entity)
        )
        return f"a series along {time}" + f" for each {entity}" * bool(entity)

    def when(self, row: int) -> str:
        cells = [column.shown(np.array([row]))[0] for column in self.time]
        return "-".join(cells)

    def whose(self, row: int) -> str:
        """Such as ` for origin LGA`; nothing in a single series."""
        names = [f"{column.label} {column.shown(np.array([row]))[0]}" for column in self.entity]
        return f" for {', '.join(names)}" if names else ""
