"""Which column is the time, and which tell the entities apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from lotus_od.checks.support.groups import SEARCH_ROWS, key_columns, remoteness
from lotus_od.checks.support.series import MIN_LENGTH, Series
from lotus_od.errors import LotusError
from lotus_od.tables.columns.hashing import GAP, mixed
from lotus_od.tables.columns.identifiers import name_words
from lotus_od.tables.columns.typed import Column, Levels, Measured, TypedTable

_PARTS = ("year", "quarter", "month", "week", "day", "hour", "minute")
_TIME_WORDS = {*_PARTS, "yr", "t", "time", "timestamp", "date", "period", "step", "epoch", "cycle"}
# The order of the rows is settled if this share of them differ in time from the one before.
_SETTLED = 0.94
_MAX_CLOCKS, _MAX_ENTITIES = 4, 16


@dataclass(frozen=True, eq=False)
class _Clock:
    """One column, or several such as a year and a month, and the time of each row."""

    columns: tuple[Column, ...]
    times: np.ndarray


@dataclass(frozen=True, eq=False)
class _Trial:
    clock: _Clock
    entity: tuple[Column, ...]
    merit: float
    distinct_share: float
    smoothness: dict[str, float]


def find_series(table: TypedTable, entity: str | None, time: str | None) -> Series | None:
    """The time and entity along which the numbers change most smoothly, unless they are given."""
    for name in filter(None, (entity, time)):
        if name not in table.columns:
            raise LotusError(f"The table lacks {name!r}, which is the model's entity or time.")
    if time:
        clocks = [_given_clock(table.columns[time])]
    else:
        clocks = [clock for clock in _clocks(table) if clock.columns[0].name != entity]
    if entity and not clocks:
        raise LotusError("No column looks like a time, so an entity has no use. Name the time too.")
    if entity:
        trials = [_try(table, clock, (table.columns[entity],)) for clock in clocks[:_MAX_CLOCKS]]
    else:
        keys = _entities(table) if clocks else []
        trials = [
            trial
            for clock in clocks[:_MAX_CLOCKS]
            for trial in _try_entities(table, clock, keys)
            # A date makes one series even where it repeats.
            if trial.distinct_share > _SETTLED
            or (not trial.entity and (time or clock.columns[0].kind == "date"))
        ]
    return _in_order(table, max(trials, key=lambda trial: trial.merit)) if trials else None


def _clocks(table: TypedTable) -> Iterator[_Clock]:
    for dates in table.quantities.values():
        if dates.kind == "date":
            yield _Clock((dates,), dates.unshifted)
    named = {
        tuple(name_words(name)): _Clock((column,), values)
        for name, column in table.columns.items()
        if column.kind in ("number", "identifier") and set(name_words(name)[-1:]) & _TIME_WORDS
        if (values := _as_numbers(column)) is not None
    }
    if sum((part,) in named for part in _PARTS) > 1:
        parts, times = [named.pop((part,)) for part in _PARTS if (part,) in named], np.zeros(1)
        for part in parts:
            times = times * 100 + part.times
        yield _Clock(tuple(part.columns[0] for part in parts), times)
    yield from named.values()


def _as_numbers(column: Column) -> np.ndarray | None:
    if isinstance(column, Measured):
        return column.unshifted
    assert column.cells is not None
    values = column.written(np.arange(len(column.cells))).cast(pl.Float64, strict=False)
    return values.to_numpy() if values.null_count() < len(values) / 2 else None


def _given_clock(column: Column) -> _Clock:
    if (values := _as_numbers(column)) is None:
        raise LotusError(f"The time column {column.name!r} must hold dates or numbers.")
    return _Clock((column,), values)


def _entities(table: TypedTable) -> list[Column]:
    """Words and whole numbers that repeat often enough."""
    return [
        column
        for column in key_columns(table)
        if not isinstance(column, Measured) or (column.kind == "number" and column.scale.step >= 1)
        if len(column.levels.keys) * MIN_LENGTH <= table.n_rows
    ][:_MAX_ENTITIES]


def _try_entities(table: TypedTable, clock: _Clock, keys: list[Column]) -> list[_Trial]:
    keys = [key for key in keys if key not in clock.columns]
    trials = [_try(table, clock, entity) for entity in [(), *((key,) for key in keys)]]
    best = max(trials, key=lambda trial: trial.merit)
    if best.entity and best.distinct_share < 0.9:
        # It may take two columns, such as a shop and a product, to tell the series apart.
        trials += [
            _try(table, clock, (*best.entity, key)) for key in keys if key not in best.entity
        ]
    return trials


def _try(table: TypedTable, clock: _Clock, entity: tuple[Column, ...]) -> _Trial:
    """Judged on the earliest rows of some of the entities."""
    used = (*clock.columns, *entity)
    numbers = [c for c in table.quantities.values() if c.kind == "number" and c not in used]
    times, keys = clock.times, _entity_keys(entity, table.n_rows)
    levels = max([len(column.levels.keys) for column in entity], default=1)
    one_in = np.uint64(max(1, min(len(times) // (2 * SEARCH_ROWS), levels // 8)))
    rows = np.flatnonzero(~np.isnan(times) & (keys % one_in == 0 if one_in > 1 else True))
    if len(rows) > 3 * SEARCH_ROWS:
        last = np.partition(times[rows], 3 * SEARCH_ROWS)[3 * SEARCH_ROWS]
        rows = rows[times[rows] <= last][: 6 * SEARCH_ROWS]
    # Rows of one time go in an order that owes nothing to the file's.
    rows = rows[np.lexsort([table.fingerprints[rows], times[rows], keys[rows]])]
    pairs = np.flatnonzero(keys[rows[1:]] == keys[rows[:-1]])
    if len(pairs) < len(rows) / 2 or not len(pairs):
        return _Trial(clock, entity, -1.0, 0.0, {})
    first, second = rows[pairs], rows[pairs + 1]
    distinct = float(np.mean(times[first] != times[second]))
    shuffled = np.random.default_rng(0).permutation(first)
    gains = np.nan_to_num(remoteness(numbers, first, shuffled) - remoteness(numbers, first, second))
    # A column that differs between the entities, but has no course in time, says nothing for them.
    at_other_times = first[np.lexsort([np.random.default_rng(0).random(len(first)), keys[first]])]
    in_time = remoteness(numbers, first, at_other_times) - remoteness(numbers, first, second) > 0.1
    merit = (0.2 + distinct) * (0.5 + gains.clip(0, 3)[in_time].sum())
    # Fewer, longer series win a tie.
    merit *= (len(pairs) / len(rows)) ** 2 * 0.95 ** len(entity)
    smoothness = {column.name: float(gain) for column, gain in zip(numbers, gains, strict=True)}
    return _Trial(clock, entity, float(merit), distinct, smoothness)


def _entity_keys(columns: tuple[Column, ...], n_rows: int) -> np.ndarray:
    keys = np.zeros(n_rows, np.uint64)
    for column in columns:
        keys += mixed(column.levels.keys ^ GAP)[column.levels.codes]
    return keys


def _in_order(table: TypedTable, trial: _Trial) -> Series:
    times, keys = trial.clock.times, _entity_keys(trial.entity, table.n_rows)
    frame = pl.DataFrame({"key": keys, "time": times, "tie": table.fingerprints}).with_row_index()
    ordered = frame.filter(pl.col("time").is_not_nan()).sort("key", "time", "tie", "index")
    order, entities = (
        ordered["index"].to_numpy().astype(np.intp),
        Levels.of(ordered["key"].to_numpy()),
    )
    return Series(
        table,
        trial.clock.columns,
        trial.entity,
        order,
        entities.codes,
        times[order],
        trial.smoothness,
    )
