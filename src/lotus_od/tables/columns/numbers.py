"""Numbers as people write them: 1,234.5, 1.234,5, (12), 12-, $12 and 12 kg."""

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import by_vote, count_matches, tidy

_UNIT = r"^[-+(]?(\p{Sc}|usd|eur|gbp|chf) ?[-\d.]|^[-+(]?[\d.,' ]*\d ?([^\d\s.,()+-]\D{0,9}?)\)?$"


def _either_way(mark: str) -> str:
    """Matches 1,234: a thousand or so, or else a little over one."""
    return rf"^[^\d.,]*[1-9]\d{{0,2}}[{mark}]\d{{3}}[^\d.,]*$"


def _grouped(mark: str) -> str:
    """Matches thousands set apart by `mark`, also in the Indian way, or by spaces."""
    return rf"[1-9]\d{{0,2}}(?:(?:[{mark}]\d\d)*(?:[{mark}]\d{{3}})+|(?:[ '\u2019]\d{{3}})+)"


def _number(decimal: str) -> str:
    whole = _grouped("," if decimal == "." else ".")
    return rf"^[-+]?(?:{whole}|\d*)(?:[{decimal}]\d*)?(?:e[-+]?\d+)?$"


def find_unit(values: pl.Series) -> str:
    """The currency or unit that most of the tidy `values` carry, or ""."""
    units = values.str.extract(_UNIT, 1).fill_null(values.str.extract(_UNIT, 2)).drop_nulls()
    if units.is_empty():
        return ""
    unit = units.mode().sort()[0]
    return unit if (units == unit).sum() > len(values) / 2 else ""


def decimal_votes(values: pl.Series) -> dict[str, int]:
    """How many of the tidy `values` make sense with one decimal mark only."""
    digits = pl.first().str.replace_all(r"^[^\d.,]+|[^\d.,]+$", "")
    point, comma = (digits.str.contains(_number(mark)) for mark in ".,")
    votes = {".": (point & ~comma).sum(), ",": (comma & ~point).sum()}
    return values.to_frame().select(**votes).row(0, named=True)


def settle_decimal(values: pl.Series, known: str | None) -> str | None:
    """The decimal mark of a column's tidy `values`; None if it makes no difference."""
    if mark := by_vote(decimal_votes(values), known):
        return mark
    for mark in ",.":
        doubtful = values.filter(values.str.contains(_either_way(mark)))
        if len(doubtful) <= 0.02 * len(values):
            continue
        # No program writes both 3 and 1.500 with a decimal mark: it pads both or neither.
        padded = count_matches(doubtful, r"0\D*$") and count_matches(values, r"^\D*\d{1,3}\D*$")
        if bool(padded) == (mark == ","):
            return "."
        raise LotusError(
            f"In column {values.name!r}, the {mark!r} of {doubtful[0]} may mark decimals or "
            "thousands. Set the decimal option to the decimal mark, '.' or ','."
        )
    return None


def parse_numbers(cells: pl.Series, decimal: str | None, unit: str = "") -> pl.Series:
    """Strings as floats; null where a cell holds no number."""
    plain = cells
    if decimal == ",":
        plain = cells.str.replace_many([",", "."], [".", "?"])
    values = plain.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    rest = (values.is_null() & cells.is_not_null()).arg_true()
    return values.scatter(rest, _parse_spelt(tidy(cells.gather(rest)), decimal or ".", unit))


def _parse_spelt(text: pl.Series, decimal: str, unit: str) -> pl.Series:
    if unit:
        text = text.str.replace(unit, "", literal=True).str.strip_chars()
    text = text.str.replace(r"^(?:\( ?(.+?) ?\)|(.+?) ?-|- (.+))$", "-${1}${2}${3}")
    cell, other = pl.first(), "," if decimal == "." else "."

    def read(mark: str) -> pl.Expr:
        digits = cell.str.replace_all(rf"[^\de+{mark}-]", "").str.replace(",", ".", literal=True)
        return pl.when(cell.str.contains(_number(mark))).then(digits)

    # A lone 12,5 among 12.5s has only one reading, so it is taken.
    spelt = pl.coalesce(read(decimal), read(other), cell).cast(pl.Float64, strict=False)
    return text.to_frame().select(spelt).to_series()
