"""Numbers as people write them: 1,234.5, 1.234,5, (12), 12-, $12, 12 kg and 1.5K."""

from collections.abc import Sequence

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import by_vote, count_matches, tidy
from lotus_od.tables.columns.units import split_magnitudes, without_units


def _either_way(mark: str) -> str:
    """Matches 1,234: a thousand or so, or else a little over one."""
    return rf"^[^\d.,]*[1-9]\d{{0,2}}[{mark}]\d{{3}}[^\d.,]*$"


def _grouped(mark: str) -> str:
    """Matches thousands set apart by `mark`, also in the Indian way, or by spaces."""
    return rf"[1-9]\d{{0,2}}(?:(?:[{mark}]\d\d)*(?:[{mark}]\d{{3}})+|(?:[ '\u2019]\d{{3}})+)"


def _number(decimal: str) -> str:
    whole = _grouped("," if decimal == "." else ".")
    return rf"^[-+]?(?:{whole}|\d*)(?:[{decimal}]\d*)?(?:e[-+]?\d+)?$"


def decimal_votes(values: pl.Series) -> dict[str, int]:
    """How many of the tidy `values` make sense with one decimal mark only."""
    digits = pl.first().str.replace_all(r"^\D*\pL\.|^[^\d.,]+|\pL.*$|[^\d.,]+$", "")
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


def parse_numbers(
    cells: pl.Series, decimal: str | None, units: Sequence[str] = (), magnitudes: bool = False
) -> pl.Series:
    """Strings as floats; null where a cell holds no number."""
    plain = cells
    if decimal == ",":
        plain = cells.str.replace_many([",", "."], [".", "?"])
    values = plain.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    rest = (values.is_null() & cells.is_not_null()).arg_true()
    text = without_units(tidy(cells.gather(rest)), units)
    if not magnitudes:
        return values.scatter(rest, _parse_spelt(text, decimal or "."))
    text, factors = split_magnitudes(text)
    # Rounded, since 1.1 times 1,000 is not quite 1,100.
    return values.scatter(rest, (_parse_spelt(text, decimal or ".") * factors).round_sig_figs(15))


def _parse_spelt(text: pl.Series, decimal: str) -> pl.Series:
    text = text.str.replace(r"^(?:\( ?(.+?) ?\)|(.+?) ?-|- (.+))$", "-${1}${2}${3}")
    cell, other = pl.first(), "," if decimal == "." else "."

    def read(mark: str) -> pl.Expr:
        digits = cell.str.replace_all(rf"[^\de+{mark}-]", "").str.replace(",", ".", literal=True)
        return pl.when(cell.str.contains(_number(mark))).then(digits)

    # A lone 12,5 among 12.5s has only one reading, so it is taken.
    spelt = pl.coalesce(read(decimal), read(other), cell).cast(pl.Float64, strict=False)
    return text.to_frame().select(spelt).to_series()
