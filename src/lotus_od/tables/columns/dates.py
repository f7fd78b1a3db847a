"""Dates and times as people write them, read as seconds since 1970 (UTC where a zone is given)."""

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import by_vote, count_matches, tidy

DAY = 86_400
_ISO = {
    r"^\d{4}-\d\d-\d\d$": "%Y-%m-%d",
    r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[.\d]*$": "%Y-%m-%d %H:%M:%S%.f",
    r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.\d]*$": "%Y-%m-%dT%H:%M:%S%.f",
    r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.\d]*Z$": "%Y-%m-%dT%H:%M:%S%.fZ",
}
_TIME = (
    r"(?:^|,? |t| at )(?<hour>[01]?\d|2[0-4]):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?)?$"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# With points and a short year, only 01.02.24 is a date: 1.2.24 is as likely a version.
_YEAR_LAST = r"^(?:\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d)(?:$|,? )"
_QUARTER = r"^(?<year>\d{4})[- ]?q(?<quarter>[1-4])$|^q(?<first>[1-4])[-/ ]?(?<last>\d{4})$"
_SHAPES = (
    rf"{_YEAR_LAST}|^\d{{4}}[-/.]\d\d?[-/.]\d\d?(?:$|[t /])|^(?:19|20)\d\d-\d\d$|^\d\d?:\d\d"
    rf"|{_QUARTER}"
    rf"|^(?:[a-z]+,? )?(?:\d\d?[a-z]*[-/. ]*)?{_MONTH}[-/., ]*\d"
)
_FORMATS = {
    r"^\d{4} \d\d? \d\d?$": "%Y %m %d",
    r"^\d{8}$": "%Y%m%d",
    r"^\d{4} \d\d$": "%Y %m",
    r"^\d\d? [a-z]+ \d{4}$": "%d %b %Y",
    r"^\d\d? [a-z]+ \d\d$": "%d %b %y",
    r"^[a-z]+ \d\d? \d{4}$": "%b %d %Y",
    r"^[a-z]+ \d{4}$": "%b %Y",
}


def look_like_dates(values: pl.Series) -> bool:
    return count_matches(values, _SHAPES) > len(values) / 2


def _year_last(values: pl.Series) -> pl.DataFrame:
    cells = values.filter(values.str.contains(_YEAR_LAST))
    first, second = (
        cells.str.extract(r"^(\d+)\D(\d+)", group).cast(pl.Int8, strict=False) for group in (1, 2)
    )
    return pl.DataFrame({"cell": cells, "first": first, "second": second})


def order_votes(values: pl.Series) -> dict[str, int]:
    """How many of the tidy `values` make sense only day first, and only month first."""
    first, second = pl.col("first"), pl.col("second")
    return (
        _year_last(values)
        .select(
            dmy=(first.is_between(13, 31) & (second <= 12)).sum(),
            mdy=(second.is_between(13, 31) & (first <= 12)).sum(),
        )
        .row(0, named=True)
    )


def settle_order(values: pl.Series, known: str | None) -> str | None:
    """Whether a column's tidy `values` put the day first; None if next to none depend on it."""
    if order := by_vote(order_votes(values), known):
        return order
    doubtful = _year_last(values).filter(pl.col("first") != pl.col("second"))["cell"]
    if len(doubtful) <= 0.1 * len(values):
        return None
    if count_matches(doubtful, r"^\d+\.") == len(doubtful):
        return "dmy"  # No country writes the month first with points.
    raise LotusError(
        f"In column {values.name!r}, {doubtful[0]} may have the day or the month first. "
        "Set the date order option to dmy or mdy."
    )


def _seconds(moments: pl.Series) -> pl.Series:
    return moments.dt.epoch("us") / 1e6


def parse_dates(cells: pl.Series, order: str | None) -> pl.Series:
    """Cells as seconds; null where a cell holds no real date. A bare time falls on day 0."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return _seconds(cells)
    cells = cells.cast(pl.String)
    first = cells.drop_nulls().head(1)
    values = pl.Series(dtype=pl.Float64).extend_constant(None, len(cells))
    for shape, layout in _ISO.items():
        if count_matches(first, shape):
            moments = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
            values = _seconds(moments).set(~cells.str.contains(shape).fill_null(False), None)
    rest = (values.is_null() & cells.is_not_null()).arg_true()
    if len(rest):
        text = tidy(cells.gather(rest))
        values = values.scatter(
            rest,
            _parse_spelt(
                text, settle_order(text, order) if len(rest) > 0.1 * len(cells) else order
            ),
        )
    return values


def _parse_spelt(text: pl.Series, order: str | None) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)

    hour, half = number("hour"), pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    zone = (number("hours") * 60 + number("minutes")) * pl.when(sign="-").then(-1).otherwise(1)
    minutes = hour * 60 + number("minute") - zone
    minutes = pl.when((hour < 24) | (number("minute") == 0)).then(minutes)
    micros = (minutes * 60e6 + (number("second") * 1e6).round()).cast(pl.Int64)
    clock = text.str.extract_groups(_TIME).struct.unnest().select(micros).to_series()
    days = text.str.replace(_TIME, "").fill_null("?")
    distinct = days.unique()
    midnight = days.replace_strict(distinct, _parse_days(distinct, order), return_dtype=pl.Int64)
    return (midnight + clock) / 1e6


def _parse_days(days: pl.Series, order: str | None) -> pl.Series:
    quarter = days.str.extract_groups(_QUARTER).struct.unnest()
    first_month = 3 * pl.coalesce("quarter", "first").cast(pl.Int8) - 2
    months = quarter.select(pl.format("{}-{}-1", pl.coalesce("year", "last"), first_month))
    words = (
        months.to_series()
        .fill_null(days)
        .str.replace(r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", "${1}")  # A week, as pandas has it.
        .str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(_MONTH, " ${1} ")
        .str.replace_all(r"[-/., ]+", " ")
        .str.strip_chars()
    )
    cell = pl.first()

    def read(shape: str, layout: str) -> pl.Expr:
        shaped = pl.when(cell.str.contains(shape)).then(cell)
        return shaped.str.to_date(layout, strict=False).dt.epoch("us")

    def year_last(start: str) -> pl.Expr:
        long = read(r"^\d\d? \d\d? \d{4}$", f"{start} %Y")
        return long.fill_null(read(r"^\d\d? \d\d? \d\d$", f"{start} %y"))

    dmy, mdy = year_last("%d %m"), year_last("%m %d")
    either = pl.when((dmy == mdy).fill_null(True)).then(dmy.fill_null(mdy))
    readings = [read(shape, layout) for shape, layout in _FORMATS.items()]
    readings += [{"dmy": dmy, "mdy": mdy, None: either}[order], pl.when(cell == "").then(0)]
    return words.to_frame().select(pl.coalesce(readings)).to_series()
