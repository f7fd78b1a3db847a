"""Lengths of time as people write them: 24:39, 1:02:03, `2 days 04:00:00` and `1h 30m`."""

import polars as pl

from lotus_od.tables.columns import wording
from lotus_od.tables.columns.cells import count_matches
from lotus_od.tables.columns.dates import DAY

_CLOCK = (
    r"^(?:(?<days>-?\d+)(?: days?,? \+?|-))?(?<sign>-)?(?:(?<hours>\d+):)?(?<minutes>\d+):"
    r"(?<seconds>[0-5]\d(?:[.,]\d+)?)$"
)
_IN_UNITS = (
    r"^(?<sign>-)?p?(?:(?<days>\d+) ?d(?:ays?)?)?t? ?(?:(?<hours>\d+) ?h(?:rs?|ours?)?)? ?"
    r"(?:(?<minutes>\d+) ?m(?:ins?|inutes?)?)? ?(?:(?<seconds>[\d.]+) ?s(?:ecs?|econds?)?)?$"
)
_NO_TIME_OF_DAY = r"^-|^(?:2[5-9]|[3-9]\d|\d{3,}):|^24:(?:0[1-9]|[1-5])|^\d+:\d\d[.,]|day|^\d+-"
_NAMES = {"duration", "elapsed", "length", "runtime", "lap", "pace", "split", "spent", "wait"}


def look_like_durations(values: pl.Series, name_words: list[str]) -> bool:
    """Of tidy `values`. Those that could all be times of day are durations only by their name."""
    in_units = values.filter(values.str.contains(_IN_UNITS) & values.str.contains(r"\d"))
    if len(in_units) > len(values) / 2:
        return count_matches(in_units, r"^-?p|\d\D+\d") > 0.1 * len(values)
    clocks = values.filter(values.str.contains(_CLOCK))
    if len(clocks) <= len(values) / 2:
        return False
    beyond = count_matches(clocks, _NO_TIME_OF_DAY)
    # Few things happen between midnight and six, and fewer are written down as 3:54.
    if count_matches(clocks, r"^[0-5]:\d\d$") > 0.8 * len(clocks):
        return True
    return bool(_NAMES.intersection(name_words)) or beyond >= max(2, 0.02 * len(clocks))


def clock_fields(values: pl.Series) -> int:
    """2 if the tidy `values` are all like 24:39, and otherwise 3."""
    return 2 if count_matches(values, r"^-?\d+:\d\d([.,]\d+)?$") > 0.95 * len(values) else 3


def parse_durations(text: pl.Series) -> pl.Series:
    """Tidy cells as seconds. Two fields count as minutes and seconds, and are shown as written."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)

    days = DAY * number("days").fill_null(0)
    units = {"hours": 3600, "minutes": 60, "seconds": 1}
    rest = pl.sum_horizontal(size * number(name) for name, size in units.items())
    signed = (days + rest) * pl.when(sign="-").then(-1).otherwise(1)
    seconds = pl.when(pl.any_horizontal(pl.exclude("sign").is_not_null())).then(signed)
    clocks, in_units = (
        text.str.extract_groups(shape).struct.unnest().select(seconds).to_series()
        for shape in (_CLOCK, _IN_UNITS)
    )
    return clocks.fill_null(in_units)


def show_duration(seconds: float, fields: int) -> str:
    if abs(seconds) >= 3 * DAY:
        return wording.duration(seconds)
    minutes, rest = divmod(round(abs(seconds), 3), 60)
    start = f"{minutes:.0f}" if fields == 2 else f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{'-' * (seconds < 0)}{start}:{f'{rest:06.3f}'.rstrip('0').rstrip('.')}"
