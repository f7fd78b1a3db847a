"""A value that leaps from its neighbours in time, and comes back."""

from collections.abc import Iterator

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Evidence, Features, Wording
from lotus_od.checks.support.deviations import Tails, deviation_features
from lotus_od.checks.support.groups import Groups
from lotus_od.checks.support.series import Series, Track
from lotus_od.checks.support.whole_table import WholeTable
from lotus_od.tables.columns.typed import Levels

_MIN_SMOOTHNESS = 0.25


def spikes(whole: WholeTable) -> Iterator[Evidence]:
    if series := whole.series:
        smooth = [name for name, gain in series.smoothness.items() if gain > _MIN_SMOOTHNESS]
        for track in series.tracks(smooth):
            # A quantity that mostly rests, such as rain, comes in bursts by its nature.
            if not track.column.scale.is_mostly_pile:
                yield _spikes(series, track)


def _neighbours(track: Track) -> tuple[np.ndarray, np.ndarray]:
    """The two values before each and the two after, mirrored at the ends of its series; and
    whether it is the first or the last."""
    stops = np.cumsum(track.sizes)[track.entities]
    starts, places = stops - track.sizes[track.entities], np.arange(len(stops))
    around = []
    for step in (-2, -1, 1, 2):
        at = places + step
        at = np.where((at < starts) | (at >= stops), places - step, at).clip(starts, stops - 1)
        around.append(track.scaled[at])
    return np.array(around), (places == starts) | (places == stops - 1)


def _time_gaps(track: Track) -> np.ndarray:
    """How long before and after each value the next ones are, in usual steps."""
    steps = np.diff(track.times) * track.follows
    usual = np.median(steps[steps > 0][:10_000]) if steps.any() else 1
    return np.maximum(np.append(steps, 0), np.append(0, steps)) / usual


def _spikes(series: Series, track: Track) -> Evidence:
    column, values = track.column, track.scaled
    (earlier, before, after, later), at_end = _neighbours(track)
    low, high = np.minimum(before, after), np.maximum(before, after)
    median = (
        np.maximum(low, np.minimum(earlier, later)) + np.minimum(high, np.maximum(earlier, later))
    ) / 2
    curve = np.where(at_end, 2 * before - earlier, (4 * (before + after) - earlier - later) / 6)
    # The nearer of two guesses: the median ignores a spike next door, and the curve follows peaks.
    centre = np.where(np.abs(values - curve) < np.abs(values - median), curve, median)
    entities = Levels(
        track.entities, np.arange(len(track.sizes), dtype=np.uint64), np.empty(0, int)
    )
    groups = Groups.fit(entities, values - (before + after) / 2)
    spread = np.maximum(groups.spreads[groups.of_rows(entities)], column.scale.resolution(centre))
    # A step to a new level is no spike.
    outside = np.maximum(values - high, low - values)
    deviations = (values - centre) / spread
    tails = Tails.fit(deviations)
    suspects = np.sort(track.rows[(np.abs(deviations) > SUSPECT) & (outside > spread)])
    place = np.full(len(column.scaled), -1, np.int32)
    place[track.rows] = np.arange(len(values))
    kept = np.array(
        [
            centre,
            spread,
            outside,
            at_end,
            low,
            high,
            np.abs(earlier - before) + np.abs(later - after),
            _time_gaps(track),
        ],
        np.float32,
    )
    smoothness, sizes, entity_of = series.smoothness[column.name], track.sizes, track.entities

    def measure(rows: np.ndarray) -> Features:
        centre, spread, outside, at_end, low, high, unrest, time_gap = np.where(
            place[rows] >= 0, kept[:, place[rows]], np.nan
        )
        return deviation_features(column, rows, centre, spread, tails) | {
            "outside": outside / spread,
            "over_local": outside / (high - low + unrest + spread),
            "at_end": at_end,
            "time_gap": time_gap,
            "regularity": series.regularity,
            "smoothness": smoothness,
            "length": sizes[entity_of[place[rows]]],
        }

    def describe(rows: np.ndarray) -> Wording:
        cells, ranges = column.against(
            rows, *column.as_rounded(kept[4:6, place[rows]].astype(float))
        )
        reasons = [
            f"{column.label} {cell} is a spike; "
            f"its neighbours in time{series.whose(row)} have {usual}"
            for cell, row, usual in zip(cells, rows, ranges, strict=True)
        ]
        return Wording(ranges, reasons, f"{column.label} has a spike")

    return Evidence("spike", column.name, suspects, measure, describe)
