"""Deciding what each column is, and saying why."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns import identifiers
from lotus_od.tables.columns.categories import Category, count_levels
from lotus_od.tables.columns.cells import TRUTH, by_vote, count_matches, probe, tidy
from lotus_od.tables.columns.dates import look_like_dates, order_votes, parse_dates, settle_order
from lotus_od.tables.columns.measures import Boolean, Measure, Number
from lotus_od.tables.columns.numbers import decimal_votes, find_unit, parse_numbers, settle_decimal
from lotus_od.tables.columns.timeline import Date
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
    """A column's cells and, if they are text, a `probe` of them."""

    name: str
    cells: pl.Series
    text: pl.Series | None

    @classmethod
    def of(cls, name: str, cells: pl.Series) -> "Column":
        if cells.dtype in (pl.Categorical, pl.Enum, pl.Null):
            cells = cells.cast(pl.String)
        return cls(name, cells, probe(cells) if cells.dtype == pl.String else None)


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
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        return ColumnDecision(name, "text", "lists, records or other objects"), None
    if cells.null_count() == len(cells) or (text is not None and text.is_empty()):
        return ColumnDecision(name, "constant", "empty"), None
    kind = asked or _apparent_kind(column)
    if kind == "category":
        return _as_category(column, asked=bool(asked))
    coder = _unfitted(kind, column, spelling)
    values = coder.read(cells)
    finite = values[np.isfinite(values)]
    if not len(finite):
        if asked:
            raise LotusError(f"Column {name!r} is set to be a {kind}, but none of its cells is.")
        return _as_category(column)
    if kind == "number" and not (asked or bare) and (finite == np.round(finite)).all():
        if identifiers.named_as_code(name):
            return _as_category(column, code="named like an identifier")
        if text is not None and identifiers.zero_padded(text):
            return _as_category(column, code="codes with leading zeros")
        if why := identifiers.numbering(name, finite):
            return ColumnDecision(name, "identifier", why), None
    coder = coder.fit(cells, values)
    if coder.low == coder.high and len(finite) == len(values):
        return ColumnDecision(name, "constant", "the same in every row"), None
    why = "as you set" if asked else _summary(coder, absent=1 - len(finite) / len(values))
    return ColumnDecision(name, kind, why, coder.warning(cells, values)), coder


def _apparent_kind(column: Column) -> str:
    text, dtype = column.text, column.cells.dtype
    if dtype in (pl.Date, pl.Datetime, pl.Time) or _holds_compact_dates(column):
        return "date"
    if text is None:
        return "boolean" if dtype == pl.Boolean else "number"
    strays = text.cast(pl.Float64, strict=False).null_count()
    if strays > 0.2 * len(text):
        if look_like_dates(text):
            return "date"
        words = text.filter(text.is_in(list(TRUTH)))
        # F and N alone may well be "female" and "north".
        if len(words) >= 0.98 * len(text) and set(words) not in ({"f"}, {"n"}, {"f", "n"}):
            return "boolean"
        if not count_matches(text, r"\d"):
            return "category"
        strays = parse_numbers(text, ".", find_unit(text)).null_count()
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


def _unfitted(kind: str, column: Column, spelling: ColumnOptions) -> Measure:
    text = column.text
    if kind == "boolean":
        yes_no = text is not None and text.is_in(["yes", "no", "y", "n"]).any()
        return Boolean(words=("no", "yes")) if yes_no else Boolean()
    if text is None:
        return (
            Date(order=spelling.date_order) if kind == "date" else Number(decimal=spelling.decimal)
        )
    if kind == "number":
        return Number(decimal=settle_decimal(text, spelling.decimal), unit=find_unit(text))
    if count_matches(text, r"^\d{4}") < len(text):  # One 13th can settle it, so look at them all.
        text = tidy(column.cells.unique(maintain_order=True)).drop_nulls()
    return Date(order=settle_order(text, spelling.date_order))


def _as_category(column: Column, asked: bool = False, code: str | None = None) -> Decided:
    """Levels that repeat are categories; `code` is why the others would be identifiers."""
    name, levels = column.name, count_levels(column.cells)
    counts = levels.filter(pl.col("key") != "")["count"]
    if len(levels) == 1:
        why = "the same in every row" if len(counts) else "empty"
        return ColumnDecision(name, "constant", why), None
    if asked and len(levels) > MAX_LEVELS:
        raise LotusError(
            f"Column {name!r} has {len(levels):,} categories, and the limit is {MAX_LEVELS:,}. "
            "Group them, or ignore the column."
        )
    if not asked:
        code = code or ("named like an identifier" if identifiers.named_as_code(name) else None)
        seldom_repeats = len(counts) > 2 and (counts == 1).sum() > counts.sum() / 2
        if code and (seldom_repeats or len(counts) > _FEW_CODES):
            return ColumnDecision(name, "identifier", code), None
        if seldom_repeats and identifiers.look_like_codes(probe(column.cells)):
            return ColumnDecision(name, "identifier", "codes of one width that seldom repeat"), None
        if seldom_repeats:
            return ColumnDecision(name, "text", "text that seldom repeats"), None
        if len(levels) > MAX_LEVELS:
            return ColumnDecision(name, "text", f"more than {MAX_LEVELS:,} different values"), None
    why = "as you set" if asked else f"{len(levels):,} different values"
    return ColumnDecision(name, "category", why), Category.fit(levels)


def _summary(coder: Measure, absent: float) -> str:
    parts = ["yes or no"]
    if isinstance(coder, Number):
        parts = ["numbers" + (f" in {coder.unit}" if coder.unit else "")]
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
