"""Values as they read in a reason. All of it is ASCII, apart from the user's own text."""

from datetime import datetime, timedelta
from math import floor, isfinite, log10

from lotus_od.tables.columns.dates import DAY

_LONGEST_QUOTE = 40


def short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def number(value: float, spread: float = 0.0, grouped: bool = True) -> str:
    """`value` to four digits, or to as many as show differences the size of `spread`."""
    if not isfinite(value) or value == 0:
        return f"{value + 0.0:g}"
    size = floor(log10(abs(value)))
    finest = floor(log10(spread)) - 1 if 0 < spread < float("inf") else size
    digits = min(max(4, size - finest + 1), 16)
    if not -5 <= size < 15:
        return f"{value:.{digits}g}"
    text = f"{value:{',' if grouped else ''}.{max(0, digits - 1 - size)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def span(low: str, high: str) -> str:
    if low == high:
        return low
    return f"{low} to {high}" if "-" in low + high else f"{low}-{high}"


def clock(seconds: float) -> str:
    hours, minutes = divmod(round(seconds) % DAY // 60, 60)
    return f"{hours:02}:{minutes:02}"


def moment(seconds: float, with_time: bool, with_weekday: bool = False) -> str:
    try:
        day = datetime(1970, 1, 1) + timedelta(seconds=round(seconds))
    except OverflowError:
        return f"year {1970 + seconds / DAY / 365.2425:.0f}"
    weekday = f"{day:%a} " if with_weekday else ""
    return weekday + day.date().isoformat() + (f" {clock(seconds)}" if with_time else "")


def duration(seconds: float) -> str:
    units = {"days": DAY, "h": 3600, "min": 60}
    unit = next((name for name, size in units.items() if abs(seconds) >= size), "s")
    return f"{number(round(seconds / units.get(unit, 1), 1))} {unit}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
