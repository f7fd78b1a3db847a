"""A stretch of a series that is in another unit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from lotus_od.checks.evidence import Evidence, Wording, only_at
from lotus_od.checks.support.deviations import spread_of
from lotus_od.checks.support.groups import MIN_GROUP, Groups
from lotus_od.checks.support.series import Series, Track
from lotus_od.checks.support.whole_table import WholeTable

# Powers of ten; knots, miles, pounds, inches, feet, m/s, gallons, months, ounces, minutes, hours.
_FACTORS = np.array(
    [10, 100, 1e3, 1e6, 1.852, 1.609, 2.205, 2.54, 3.281, 3.6, 3.785, 12, 25.4, 28.35, 60, 3600]
)
# Each is a factor and an offset. The last four are between Celsius, Fahrenheit and kelvins.
_CONVERSIONS = np.array(
    [(factor, 0) for factor in (*_FACTORS, *(1 / _FACTORS))]
    + [(1.8, 32), (1 / 1.8, -32 / 1.8), (1, 273.15), (1, -273.15)]
)
_MIN_JUMP, _MAX_JUMPS, _PER_SERIES, _EDGE = 4.0, 200, 6, 3


@dataclass(frozen=True)
class _Block:
    start: int
    stop: int
    conversion: int
    gain: float
    features: dict[str, float]


def other_units(whole: WholeTable) -> Iterator[Evidence]:
    if series := whole.series:
        for track in series.tracks(series.smoothness):
            if np.isnan(track.column.scale.pile) and (
                blocks := _blocks(track, _shared_course(series, track))
            ):
                yield _evidence(series, track, blocks)


def _shared_course(series: Series, track: Track) -> np.ndarray:
    """What the entities have in common at each time, such as the weather, if that is much."""
    nothing = np.zeros(len(track.scaled))
    if len(track.sizes) < MIN_GROUP or series.smoothness[track.column.name] < 0.5:
        return nothing
    moments = replace(series.moments, codes=series.moments.codes[track.places])
    groups = Groups.fit(moments, track.scaled)
    course = groups.centres[groups.of_rows(moments)]
    if np.isnan(course).mean() > 0.2 or spread_of(track.scaled - course) > 0.5:
        return nothing
    # Where too few entities have a value, the last known departure from the course carries on.
    last = np.maximum.accumulate(np.where(np.isnan(course), 0, np.arange(len(course))))
    return track.scaled - np.nan_to_num((track.scaled - course)[last])


def _blocks(track: Track, course: np.ndarray) -> list[_Block]:
    """Stretches between two lasting jumps, or one and an end, that a conversion would mend."""
    values = track.scaled - course
    steps = np.diff(values)
    own_steps = np.diff(track.scaled)
    step = max(spread_of(own_steps[track.follows]), track.column.scale.resolution(np.zeros(1))[0])
    jumps = 1 + np.flatnonzero((np.abs(steps) > _MIN_JUMP * step) & track.follows)
    if not len(jumps):
        return []
    stops = np.cumsum(track.sizes)
    starts = stops - track.sizes
    entities = track.entities[jumps]
    reach = np.arange(_EDGE)[:, None]
    before = values[np.maximum(jumps - 1 - reach, starts[entities])]
    after = values[np.minimum(jumps + reach, stops[entities] - 1)]
    lasting = np.maximum(
        after.min(axis=0) - before.max(axis=0), before.min(axis=0) - after.max(axis=0)
    )
    lasting = np.maximum(lasting, np.abs(np.median(after, axis=0) - np.median(before, axis=0)) / 2)
    largest = np.argsort(-lasting, kind="stable")[:_MAX_JUMPS]
    jumps = jumps[largest[lasting[largest] > _MIN_JUMP * step / 2]]
    found: list[_Block] = []
    for entity in np.unique(track.entities[jumps]):
        whole = slice(int(starts[entity]), int(stops[entity]))
        own = max(spread_of(own_steps[whole.start : whole.stop - 1]), step / 2)
        inner = jumps[track.entities[jumps] == entity][:_PER_SERIES].tolist()
        candidates = [
            block
            for start, stop in combinations(sorted([whole.start, whole.stop, *inner]), 2)
            if _EDGE <= stop - start <= (whole.stop - whole.start) / 2
            for block in _mend(track, course, slice(start, stop), whole, own)
        ]
        for block in sorted(candidates, key=lambda block: -block.gain):
            if all(block.stop < other.start or other.stop < block.start for other in found):
                found.append(replace(block, features=block.features | {"jumps": len(jumps)}))
    return found


def _mend(
    track: Track, course: np.ndarray, block: slice, whole: slice, step: float
) -> Iterator[_Block]:
    """The conversion that best joins `block` to the rest of its entity's series, if any does."""
    values, scale, start, stop = track.scaled, track.column.scale, block.start, block.stop

    def middle(first: int, end: int) -> int:
        first, end = max(first, whole.start), min(end, whole.stop)
        return first + int(np.argsort(values[first:end] - course[first:end])[(end - first) // 2])

    sides = (
        [(middle(start - _EDGE, start), middle(start, start + _EDGE))]
        if start > whole.start
        else []
    )
    sides += [(middle(stop, stop + _EDGE), middle(stop - _EDGE, stop))] if stop < whole.stop else []
    outside, inside = np.array(sides).T
    expected = values[outside] - course[outside] + course[inside]
    jumps = (values[inside] - expected) / step
    size, found, fitting = np.abs(jumps).min(), scale.invert(values[inside]), scale.invert(expected)
    # Anything times a small factor is near zero, and zero is the same in most units.
    has_zero = np.abs([found, fitting]).min() < scale.step / 1e4
    if size < _MIN_JUMP or jumps.min() * jumps.max() < 0 or has_zero:
        return
    with np.errstate(over="ignore"):
        converted = found * _CONVERSIONS[:, :1] + _CONVERSIONS[:, 1:]
        left = np.abs(scale.apply(converted) - expected).max(axis=1) / step
        left[(np.abs(converted / fitting - 1) > 0.6).any(axis=1)] = np.inf
    best = int(left.argmin())
    if left[best] > size / 2:
        return
    rest = np.r_[whole.start : start, stop : whole.stop][:: (whole.stop - whole.start) // 1000 + 1]
    low, centre, high = np.quantile(values[rest] - course[rest], [0.05, 0.5, 0.95])
    departures = values[block] - course[block]
    mended = scale.apply(
        scale.invert(values[block]) * _CONVERSIONS[best, 0] + _CONVERSIONS[best, 1]
    )
    features = {
        "strength": size,
        "left_share": left[best] / size,
        "edges": len(sides),
        "length": stop - start,
        "outside_share": np.mean((departures < low) | (departures > high)),
        "widths_outside": abs(np.median(departures) - centre) / (high - low + step),
        "widths_mended": abs(np.median(mended - course[block]) - centre) / (high - low + step),
        "is_flat": np.ptp(values[block]) == 0,
    }
    if features["outside_share"] > 0.5 or (len(sides) == 2 and features["left_share"] < 0.25):
        yield _Block(
            start, stop, best, float(np.abs(jumps).sum() - len(sides) * left[best]), features
        )


def _evidence(series: Series, track: Track, blocks: list[_Block]) -> Evidence:
    column = track.column
    rows = np.concatenate([track.rows[block.start : block.stop] for block in blocks])
    order = np.argsort(rows)
    suspects = rows[order]
    block_of = np.repeat(np.arange(len(blocks)), [b.stop - b.start for b in blocks])[order]
    features = {
        name: np.array([b.features[name] for b in blocks])[block_of] for name in blocks[0].features
    }
    features["regularity"] = np.full(len(suspects), series.regularity)
    ends = [(track.rows[block.start], track.rows[block.stop - 1]) for block in blocks]
    stretches = [f"{series.whose(a)} from {series.when(a)} to {series.when(b)}" for a, b in ends]

    def describe(rows: np.ndarray) -> Wording:
        at = block_of[np.searchsorted(suspects, rows)]
        factors, offsets = _CONVERSIONS[[blocks[each].conversion for each in at]].T
        expected = [column.show(value) for value in column.values[rows] * factors + offsets]
        reasons = [
            f"{column.label} {cell} is in another unit{stretches[each]}; {value} would fit"
            for cell, each, value in zip(column.shown(rows), at, expected, strict=True)
        ]
        return Wording(
            expected,
            reasons,
            [f"{column.label} is in another unit{stretches[each]}" for each in at],
        )

    return Evidence(
        "unit", column.name, suspects, only_at(suspects, features), describe, in_stretches=True
    )
