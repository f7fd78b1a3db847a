"""Deciding what each column is, and saying why."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns import identifiers
from lotus_od.tables.columns.categories import Category, count_levels
from lotus_od.tables.columns.cells import TRUTH, as_text, by_vote, count_matches, probe, tidy
from lotus_od.tables.columns.dates import look_like_dates, order_votes, parse_dates, settle_order
from lotus_od.tables.columns.durations import clock_fields, look_like_durations, parse_durations
from lotus_od.tables.columns.measures import Boolean, Measure, Number
from lotus_od.tables.columns.numbers import decimal_votes, parse_numbers, settle_decimal
from lotus_od.tables.columns.timeline import Date
from lotus_od.tables.columns.units import find_units, has_magnitudes
from lotus_od.tables.limits import MAX_LEVELS
from lotus_od.tables.options import ColumnOptions

Coder = Measure | Category
CODERS: dict[str, type[Coder]] = {
    "number": Number,
    "boolean": Boolean,
    "date": Date,
    "category": Category,
}
_FEW_CODES = 50
_UNHELD = "lists, records or other objects"


@dataclass(frozen=True)
class ColumnDecision:
    """How one input column is treated."""

    name: str
    kind: str
    why: str
    warning: str = ""

    @property
    def scored(self) -> bool:
        return self.kind in CODERS


Decided = tuple[ColumnDecision, Coder | None]


@dataclass(frozen=True)
class Column:
    """A column's cells and, if they are text, a `probe` of them.

    If the cells are a sample, `all_levels` counts the levels of the whole table, up to the limit.
    """

    name: str
    cells: pl.Series
    text: pl.Series | None
    is_categorical: bool
    all_levels: Callable[[], pl.DataFrame] | None

    @classmethod
    def of(
        cls, name: str, cells: pl.Series, all_levels: Callable[[], pl.DataFrame] | None = None
    ) -> "Column":
        is_categorical = cells.dtype in (pl.Categorical, pl.Enum)
        if is_categorical or cells.dtype == pl.Null:
            cells = cells.cast(pl.String)
        text = probe(cells) if cells.dtype == pl.String else None
        return cls(name, cells, text, is_categorical, all_levels)


def table_spelling(columns: list[Column], options: ColumnOptions) -> ColumnOptions:
    """Fill in the decimal mark and date order from the columns that leave no doubt."""
    texts = [column.text.head(200) for column in columns if column.text is not None]
    if not texts:
        return options
    text = pl.concat(texts)
    # Lists such as "1,2" and codes such as "v1.2" among words say nothing about numbers.
    votes = decimal_votes(text.filter(~text.str.contains("[a-z]")))
    lopsided = max(votes.values()) >= max(3, 10 * min(votes.values()))
    return ColumnOptions(
        decimal=options.decimal or (by_vote(votes, None) if lopsided else None),
        date_order=options.date_order or by_vote(order_votes(text), None),
    )


def decide(column: Column, asked: str | None, spelling: ColumnOptions, bare: bool) -> Decided:
    """Fit a column as the kind `asked` for, or else as the kind that its cells suggest.

    The columns of a `bare` array are never taken for identifiers.
    """
    cells, text, name = column.cells, column.text, column.name
    if asked == "category":
        return _as_category(column, asked=True)
    holds_objects = cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary)
    is_empty = cells.null_count() == len(cells) or (text is not None and text.is_empty())
    if asked and (holds_objects or is_empty):
        content = "it is empty" if is_empty else f"it holds {_UNHELD}"
        raise LotusError(f"Column {name!r} is set to be a {asked}, but {content}.")
    if holds_objects:
        return ColumnDecision(name, "text", _UNHELD), None
    if is_empty:
        return ColumnDecision(name, "constant", "empty"), None
    kind = asked or _apparent_kind(column)
    if kind == "category":
        return _as_category(column)
    coder = _unfitted(kind, column, spelling, bool(asked))
    values = coder.read(cells)
    finite = values[np.isfinite(values)]
    if not len(finite):
        if asked:
            example = as_text(cells).drop_nulls()[0][:40]
            raise LotusError(
                f"Column {name!r} is set to be a {kind}, but none of its cells reads as one. "
                f"The first is {example!r}."
            )
        return _as_category(column)
    if asked == "boolean" and not (fitted := coder.fit(cells, values)).strays_are_faults:
        raise LotusError(
            f"Column {name!r} is set to be a boolean, but {fitted.warning(cells, values)}"
        )
    is_plain = isinstance(coder, Number) and not (coder.unit or coder.clock_fields)
    if is_plain and not (asked or bare) and (named := _as_names(column, values)):
        return named
    coder = coder.fit(cells, values)
    if coder.low == coder.high and len(finite) == len(values) and not asked:
        return ColumnDecision(name, "constant", "the same in every row"), None
    why = "as you set" if asked else _summary(coder, absent=1 - len(finite) / len(values))
    return ColumnDecision(name, kind, why, coder.warning(cells, values)), coder


def _as_names(column: Column, values: np.ndarray) -> Decided | None:
    """The column as categories or identifiers, if its numbers name things and measure nothing."""
    name, text, finite = column.name, column.text, values[np.isfinite(values)]
    if column.is_categorical and len(np.unique(finite)) <= len(finite) / 2:
        return _as_category(column)
    whole = finite[finite == np.round(finite)]
    if len(whole) < 0.95 * len(finite):
        return None
    is_long = len(whole) > 0 and np.quantile(whole, 0.1) >= 100
    if identifiers.named_as_code(name) or (is_long and identifiers.may_be_named_as_code(name)):
        return _as_category(column, code="named like an identifier")
    if text is not None and identifiers.zero_padded(text):
        return _as_category(column, code="codes with leading zeros")
    if text is not None:
        unread = text.filter(parse_numbers(text, ".", magnitudes=has_magnitudes(text)).is_null())
        if identifiers.mixed_with_codes(name, text, unread):
            return _as_category(column, code="codes, of which some are plain digits")
    if len(whole) == len(finite) and (why := identifiers.numbering(name, finite)):
        return ColumnDecision(name, "identifier", why), None
    return None


def _apparent_kind(column: Column) -> str:
    text, dtype = column.text, column.cells.dtype
    if dtype in (pl.Date, pl.Datetime, pl.Time) or _holds_compact_dates(column):
        return "date"
    if text is None:
        return "boolean" if dtype == pl.Boolean else "number"
    strays = text.cast(pl.Float64, strict=False).null_count()
    if strays > 0.2 * len(text):
        words = text.filter(text.is_in(list(TRUTH)))
        # F and N alone may well be "female" and "north".
        if len(words) >= 0.98 * len(text) and set(words) not in ({"f"}, {"n"}, {"f", "n"}):
            return "boolean"
        if not count_matches(text, r"\d"):
            return "category"
        if look_like_durations(text, identifiers.name_words(column.name)):
            return "number"
        if look_like_dates(text):
            return "date"
        magnitudes = has_magnitudes(text)
        strays = parse_numbers(text, ".", find_units(text, magnitudes), magnitudes).null_count()
    # Among few distinct numbers, a common word is one more level: 1, 2, 3, "more".
    tolerated = 0.49 if strays == 1 or text.n_unique() > 20 + strays / 10 else 0.2
    return "number" if strays <= tolerated * len(text) else "category"


def _holds_compact_dates(column: Column) -> bool:
    """20240131 is a date only under a name that says so."""
    if not {"date", "day"} & set(identifiers.name_words(column.name)):
        return False
    text = probe(column.cells)
    compact = text.filter(text.str.contains(r"^(19|20)\d{6}$"))
    return len(compact) > 0 and parse_dates(compact, None).count() > 0.9 * len(text)


def _unfitted(kind: str, column: Column, spelling: ColumnOptions, asked: bool) -> Measure:
    text = column.text
    if kind == "number":
        return _unfitted_number(column, spelling.decimal, asked)
    if kind == "boolean":
        yes_no = text is not None and text.is_in(["yes", "no", "y", "n"]).any()
        return Boolean(words=("no", "yes")) if yes_no else Boolean()
    if text is None:
        return Date(order=spelling.date_order)
    if count_matches(text, r"^\d{4}") < len(text):  # One 13th can settle it, so look at them all.
        text = tidy(column.cells.unique(maintain_order=True)).drop_nulls()
    return Date(order=settle_order(text, spelling.date_order))


def _unfitted_number(column: Column, decimal: str | None, asked: bool) -> Number:
    text = column.text
    if text is None:
        return Number(
            decimal=decimal, clock_fields=3 * (column.cells.dtype in (pl.Duration, pl.Time))
        )
    if not text.cast(pl.Float64, strict=False).has_nulls():
        return Number(decimal=settle_decimal(text, decimal))
    if look_like_durations(text, identifiers.name_words(column.name)) or (
        count_matches(text, ":") > len(text) / 2 and parse_durations(text).count()
    ):
        return Number(clock_fields=clock_fields(text))
    magnitudes = has_magnitudes(text)
    units = find_units(text, magnitudes)
    if asked and parse_numbers(text, ".", units, magnitudes).null_count() > len(text) / 2:
        units = find_units(text, magnitudes, any_word=True)
    return Number(
        decimal=settle_decimal(text, decimal),
        unit=units[0] if units else "",
        other_units=tuple(units[1:]),
        magnitudes=magnitudes,
    )


def _as_category(column: Column, asked: bool = False, code: str | None = None) -> Decided:
    """Levels that repeat are categories; `code` is why the others would be identifiers."""
    name, levels = column.name, count_levels(column.cells)
    code = code or ("named like an identifier" if identifiers.named_as_code(name) else None)
    # Levels that repeat in a large table need not do so in its sample.
    if column.all_levels and (
        asked or (not code and _seldom_repeat(levels) and _some_repeat(levels))
    ):
        levels = column.all_levels()
    too_many, filled = len(levels) > MAX_LEVELS, (levels["key"] != "").sum()
    if asked and too_many:
        raise LotusError(
            f"Column {name!r} has too many values for a category: the limit is {MAX_LEVELS:,}. "
            "Group them, or set it to be an identifier."
        )
    if asked:
        return ColumnDecision(name, "category", "as you set"), Category.fit(levels)
    if len(levels) == 1:
        return ColumnDecision(
            name, "constant", "the same in every row" if filled else "empty"
        ), None
    seldom_repeat = _seldom_repeat(levels)
    if seldom_repeat and identifiers.may_be_named_as_code(name):
        code = "named like an identifier"
    if code and (seldom_repeat or filled > _FEW_CODES):
        return ColumnDecision(name, "identifier", code), None
    if (seldom_repeat or too_many) and identifiers.look_like_codes(probe(column.cells)):
        return ColumnDecision(name, "identifier", "codes that seldom repeat"), None
    if seldom_repeat:
        return ColumnDecision(name, "text", "text that seldom repeats"), None
    if too_many:
        return ColumnDecision(name, "text", f"more than {MAX_LEVELS:,} different values"), None
    return ColumnDecision(name, "category", f"{len(levels):,} different values"), Category.fit(
        levels
    )


def _seldom_repeat(levels: pl.DataFrame) -> bool:
    counts = levels.filter(pl.col("key") != "")["count"]
    return len(counts) > 2 and (counts == 1).sum() > counts.sum() / 2


def _some_repeat(levels: pl.DataFrame) -> bool:
    """Whether a sample has about as many equal pairs as levels within the limit would give."""
    counts = levels.filter(pl.col("key") != "")["count"].to_numpy().astype(float)
    return bool(counts @ (counts - 1) >= counts.sum() ** 2 / MAX_LEVELS / 2 - 10)


def _summary(coder: Measure, absent: float) -> str:
    parts = ["yes or no"]
    if isinstance(coder, Number):
        parts = ["numbers" + f" in {coder.units_in_words}" * bool(coder.unit)]
        parts = ["durations"] if coder.clock_fields else parts
        parts += ["decimal comma"] * (coder.decimal == ",")
    elif isinstance(coder, Date):
        parts = ["dates or times"]
        parts += {"dmy": ["day first"], "mdy": ["month first"]}.get(coder.order or "", [])
        parts += ["time of day counts"] * (coder.day_starts is not None)
        parts += ["weekends count"] * coder.weekends
    if absent:
        parts.append(
            f"{absent:.0%} empty or unreadable" if absent >= 0.01 else "a few empty or unreadable"
        )
    return ", ".join(parts)
