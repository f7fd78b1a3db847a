"""Which column is the time, which tells the entities apart, and the rows in that order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lotus_od.checks.support.groups import SEARCH_ROWS, key_columns, remoteness
from lotus_od.errors import LotusError
from lotus_od.tables.columns.hashing import GAP, mixed, number_keys
from lotus_od.tables.columns.identifiers import name_words
from lotus_od.tables.columns.typed import Column, Levels, Measured, TypedTable

_PARTS = ("year", "quarter", "month", "week", "day", "hour", "minute")
_TIME_WORDS = {*_PARTS, "yr", "t", "time", "timestamp", "date", "period", "step", "epoch", "cycle"}
_SETTLED = 0.94
_MAX_TIMES, _MAX_ENTITIES, _MIN_LENGTH = 4, 16, 5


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
            elif known.sum() >= _MIN_LENGTH:
                yield Track(
                    column,
                    self.order[known],
                    scaled[known],
                    self.entities[known],
                    self.times[known],
                    known,
                )

    def when(self, row: int) -> str:
        cells = [column.shown(np.array([row]))[0] for column in self.time]
        return "-".join(cells)

    def whose(self, row: int) -> str:
        """ " for origin LGA", or nothing in a single series."""
        names = [f"{column.label} {column.shown(np.array([row]))[0]}" for column in self.entity]
        return f" for {', '.join(names)}" if names else ""


def find_series(table: TypedTable, entity: str | None, time: str | None) -> Series | None:
    """The time and entity along which the numbers change most smoothly, unless they are given."""
    clocks = [_given_time(table.columns[time])] if time else list(_times(table))[:_MAX_TIMES]
    if not clocks:
        if entity:
            raise LotusError(
                "No column looks like a time, so an entity has no use. Name the time too."
            )
        return None
    keys = [table.columns[entity]] if entity else _entities(table)
    best, most = None, -np.inf
    for columns, times in clocks:
        numbers = [c for c in table.quantities.values() if c.kind == "number" and c not in columns]
        trials: dict[tuple[Column, ...], tuple[float, float, np.ndarray]]
        trials = {(): _trial(numbers, times, ())} if not entity else {}
        trials |= {(key,): _trial(numbers, times, (key,)) for key in keys if key not in columns}
        if not trials:
            raise LotusError("The entity and the time must be different columns.")
        chosen = max(trials, key=lambda key: trials[key][0])
        if chosen and not entity and trials[chosen][1] < 0.9:
            # It may take two columns, such as a shop and a product, to tell the series apart.
            pairs = [(*chosen, key) for key in keys if key not in (*columns, *chosen)]
            found = {pair: _trial(numbers, times, pair) for pair in pairs}
            trials |= {pair: trial for pair, trial in found.items() if trial[1] > _SETTLED}
        # An entity, or a time that is only a number, must settle the order of the rows.
        is_dated = columns[0].kind == "date" or bool(time)
        trials = {
            key: trial
            for key, trial in trials.items()
            if trial[1] > _SETTLED or entity or (is_dated and not key)
        }
        chosen = max(trials, key=lambda key: trials[key][0], default=())
        if trials and trials[chosen][0] > most:
            most, gains = trials[chosen][0], zip(numbers, trials[chosen][2], strict=True)
            best = (
                columns,
                chosen,
                times,
                {c.name: float(gain) for c, gain in gains if c not in chosen},
            )
    if best is None:
        return None
    columns, chosen, times, smoothness = best
    order, entities = _in_order(_entity_keys(chosen, table.n_rows), times, table)
    return Series(table, columns, chosen, order, entities, times[order], smoothness)


def _times(table: TypedTable) -> Iterator[tuple[tuple[Column, ...], np.ndarray]]:
    for dates in table.quantities.values():
        if dates.kind == "date":
            yield (dates,), dates.values
    named = {
        tuple(name_words(name)): (column, values)
        for name, column in table.columns.items()
        if column.kind in ("number", "identifier") and set(name_words(name)[-1:]) & _TIME_WORDS
        if (values := _as_numbers(column)) is not None
    }
    parts = [named[part,] for part in _PARTS if (part,) in named]
    if len(parts) > 1:
        times = np.zeros(table.n_rows)
        for _, values in parts:
            times = times * 100 + values
        yield tuple(column for column, _ in parts), times
    for column, values in named.values():
        if len(parts) < 2 or all(column is not part for part, _ in parts):
            yield (column,), values


def _as_numbers(column: Column) -> np.ndarray | None:
    if isinstance(column, Measured):
        return column.values
    assert column.cells is not None
    values = column.written(np.arange(len(column.cells))).cast(pl.Float64, strict=False)
    return values.to_numpy() if values.null_count() < len(values) / 2 else None


def _given_time(column: Column) -> tuple[tuple[Column, ...], np.ndarray]:
    if (values := _as_numbers(column)) is None:
        raise LotusError(f"The time column {column.name!r} must hold dates or numbers.")
    return (column,), values


def _entities(table: TypedTable) -> list[Column]:
    def may_name(column: Column) -> bool:
        is_whole = not isinstance(column, Measured) or (
            column.kind == "number" and column.scale.step >= 1
        )
        return is_whole and len(column.levels.keys) * _MIN_LENGTH <= table.n_rows

    return sorted(filter(may_name, key_columns(table)), key=lambda c: isinstance(c, Measured))[
        :_MAX_ENTITIES
    ]


def _entity_keys(columns: tuple[Column, ...], n_rows: int) -> np.ndarray:
    keys = np.zeros(n_rows, np.uint64)
    for column in columns:
        keys += mixed(column.levels.keys ^ GAP)[column.levels.codes]
    return keys


def _trial(
    numbers: list[Measured], times: np.ndarray, entity: tuple[Column, ...]
) -> tuple[float, float, np.ndarray]:
    """The merit of an entity, the share of its times that differ, and each column's smoothness.

    It is judged on the earliest rows of some of the entities.
    """
    keys = _entity_keys(entity, len(times))
    levels = max([len(column.levels.keys) for column in entity], default=1)
    one_in = np.uint64(max(1, min(len(times) // (2 * SEARCH_ROWS), levels // 8)))
    rows = np.flatnonzero(~np.isnan(times) & (keys % one_in == 0 if one_in > 1 else True))
    if len(rows) > 3 * SEARCH_ROWS:
        last = np.partition(times[rows], 3 * SEARCH_ROWS)[3 * SEARCH_ROWS]
        rows = rows[times[rows] <= last][: 6 * SEARCH_ROWS]
    # Rows of one time go in an order that owes nothing to the file's.
    ties = mixed(
        sum(
            (np.nan_to_num(c.values[rows]).view(np.uint64) for c in numbers),
            np.zeros(len(rows), np.uint64),
        )
    )
    rows = rows[np.lexsort([ties, times[rows], keys[rows]])]
    pairs = np.flatnonzero(keys[rows[1:]] == keys[rows[:-1]])
    if len(pairs) < len(rows) / 2 or not len(pairs):
        return -1.0, 0.0, np.zeros(len(numbers))
    first, second = rows[pairs], rows[pairs + 1]
    distinct = float(np.mean(times[first] != times[second]))
    shuffled = np.random.default_rng(0).permutation(first)
    gains = np.nan_to_num(remoteness(numbers, first, shuffled) - remoteness(numbers, first, second))
    telling = [gain for column, gain in zip(numbers, gains, strict=True) if column not in entity]
    # Fewer, longer series win a tie.
    merit = (
        (0.2 + distinct) * (0.5 + np.clip(telling, 0, 1.5).sum()) * (len(pairs) / len(rows)) ** 2
    )
    return float(merit) * 0.95 ** len(entity), distinct, gains


def _in_order(
    keys: np.ndarray, times: np.ndarray, table: TypedTable
) -> tuple[np.ndarray, np.ndarray]:
    frame = pl.DataFrame({"key": keys, "time": times, "tie": table.fingerprints}).with_row_index()
    ordered = frame.filter(pl.col("time").is_not_nan()).sort("key", "time", "tie", "index")
    return ordered["index"].to_numpy().astype(np.intp), Levels.of(ordered["key"].to_numpy()).codes
