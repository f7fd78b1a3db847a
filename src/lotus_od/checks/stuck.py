"""A value that stays the same for far longer than its column's values do."""

from collections.abc import Iterator

import numpy as np

from lotus_od.checks.evidence import Evidence, Wording, only_at
from lotus_od.checks.support.series import Series, Track
from lotus_od.checks.support.whole_table import WholeTable

_MIN_RUN, _PRIOR_RUNS = 3, 50
# A run is suspect if chance would give fewer than this many as long.
_MOST_EXPECTED = 0.5


def stuck_values(whole: WholeTable) -> Iterator[Evidence]:
    # Rows of one time are sorted by their content, which would make runs of its own.
    if (series := whole.series) and len(series.repeats) < len(series.order) / 2:
        for track in series.tracks(series.smoothness):
            yield from _stuck(series, track)


def _stuck(series: Series, track: Track) -> Iterator[Evidence]:
    column, values = track.column, track.scaled
    starts = np.flatnonzero(np.r_[True, (values[1:] != values[:-1]) | ~track.follows])
    lengths = np.diff(starts, append=len(values))
    repeat_chance = (np.count_nonzero(lengths > 1) + 1) / (len(lengths) + 1)
    if lengths.max() < _MIN_RUN:
        return
    # Once a value has repeated, it may well be likelier to go on.
    twice, thrice = np.count_nonzero(lengths > 1), np.count_nonzero(lengths > 2)
    further_chance = max(
        repeat_chance, (thrice + _PRIOR_RUNS * repeat_chance) / (twice + _PRIOR_RUNS)
    )
    surprise = -(lengths - 2) * np.log(further_chance) - np.log(repeat_chance * len(lengths))
    runs = np.flatnonzero((lengths >= _MIN_RUN) & (surprise > -np.log(_MOST_EXPECTED)))
    # Many quantities rest at zero or at a limit, and some entities never change.
    resting = [column.scale.apply(np.zeros(1))[0], values.min(), values.max()]
    rests = np.isin(
        values[starts[runs]], [at for at in resting if np.mean(values[starts] == at) > 0.005]
    )
    runs = runs[~rests & (lengths[runs] < track.sizes[track.entities[starts[runs]]])]
    if not len(runs):
        return
    # The first value of a run may well be right.
    run_of = np.repeat(runs, lengths[runs] - 1)
    offsets = np.arange(len(run_of)) - np.searchsorted(run_of, run_of)
    rows = track.rows[starts[run_of] + 1 + offsets]
    order = np.argsort(rows)
    suspects, run_of = rows[order], run_of[order]
    length, value = lengths[run_of], values[starts[run_of]]
    ordered, run_values = np.sort(lengths), np.sort(values[starts])
    elsewhere = np.searchsorted(run_values, value, "right") - np.searchsorted(run_values, value)
    features = {
        "strength": np.sqrt(2 * surprise[run_of]),
        "length": length,
        "repeat_chance": repeat_chance,
        "repeats": 1 - len(starts) / len(values),
        "regularity": series.regularity,
        "half_as_long": len(ordered) - np.searchsorted(ordered, length / 2),
        "value_share_elsewhere": elsewhere / len(starts),
        "at_a_limit": (value == run_values[0]) | (value == run_values[-1]),
    }
    first_rows = track.rows[starts[run_of]]

    def describe(rows: np.ndarray) -> Wording:
        at = np.searchsorted(suspects, rows)
        said = {
            first: f"{column.label} is stuck at {column.shown(np.array([first]))[0]}"
            f"{series.whose(first)} from {series.when(first)}"
            for first in np.unique(first_rows[at])
        }
        causes = [said[first] for first in first_rows[at]]
        reasons = [
            f"{cause} ({count:,} in a row)" for cause, count in zip(causes, length[at], strict=True)
        ]
        return Wording("", reasons, causes)

    yield Evidence(
        "stuck", column.name, suspects, only_at(suspects, features), describe, in_stretches=True
    )
