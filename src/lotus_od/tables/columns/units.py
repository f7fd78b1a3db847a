"""What may stand beside a number: a currency, a unit, or a magnitude such as the K of 1.5K.

Any other letters make a cell a code or a level, such as `0496J10` or `2Story`.
"""

import re
from collections.abc import Sequence

import polars as pl

_CODES = (
    "usd|eur|gbp|chf|jpy|cny|rmb|cad|aud|nzd|sek|nok|dkk|isk|pln|czk|huf|ron|bgn|rub|uah|try|inr|"
    "pkr|idr|myr|thb|php|vnd|krw|hkd|sgd|twd|brl|mxn|ars|clp|cop|zar|ngn|kes|egp|aed|sar|ils"
)
_CURRENCIES = _CODES + r"|kr\.?|円|元|원|zł|kč|ft|lei|rs\.?|rp\.?|rm|s?fr\.?|[a-z]{0,3}\p{Sc}"
_MEASURES = (
    "[kcdmμn]?[gml]|[kcm]?m[23]|sq ?(?:ft|m)|ft[23]?|in|inch|inches|yd|mi|miles?|ha|acres?|cc|gal|"
    "lbs?|oz|kgs|tons?|tonnes?|[mμn]?s|secs?|mins?|h|hrs?|d|"
    "(?:second|minute|hour|day|week|month|year)s?|"
    "yrs?|[kmg]?(?:wh?|v|j|hz|pa|cal)|m?ah|ma|bar|psi|mmhg|hpa|hp|rpm|bpm|mph|km/h|m/s|pp[mb]|"
    '[kmgt]i?b|[kmg]bps|db|px|pcs?|°[cf]?|[%‰"]'
)
_CURRENCY = rf"^(?:{_CURRENCIES})$"
KNOWN = rf"^(?:{_CURRENCIES}|{_MEASURES})$"
_MAGNITUDE_WORDS = {"thousand": 1e3, "mn": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_MAGNITUDES = _MAGNITUDE_WORDS | {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "g": 1e9, "t": 1e12}
_MAGNITUDE = rf"(\d) ?({'|'.join(_MAGNITUDES)})(\)?| \pL+)$"
_PARTS = (
    r"^[-+(]?(?<before>[\p{L}\p{Sc}]{1,4}\.?)?(?<gap> ?)[-(]?"
    r"(?<number>[.,]?\d(?:[\d.,' \u2019]*\d)?)"
    r"(?<space> ?)(?<after>[^\d\s.,()+-]\D{0,11}?[23]?)?\)?-?$"
)
_MANY_VALUES, FEWEST_CELLS = 20, 3


def _plain(text: pl.Series) -> pl.Series:
    """Prices without the dash that stands for no cents, and without what they are paid per."""
    text = text.str.replace(r"(\d)[,./]-", "${1}")
    return text.str.replace(r"^([^\d]*\p{Sc} ?[\d.,]+) ?/ ?\pL+$", "${1}")


def _parts(values: pl.Series) -> pl.DataFrame:
    return _plain(values).alias("").str.extract_groups(_PARTS).struct.unnest().drop_nulls("number")


def has_magnitudes(values: pl.Series) -> bool:
    """Whether the M of the tidy `values` means million, and not metre."""
    if values.str.contains(r"\d[kmb] \pL{4,}$").any():  # Such as 8.1K views.
        values = values.str.replace(r"(\d[kmb]?) \pL{4,}$", "${1}")
    parts = _parts(values)
    scaled = parts.filter(pl.col("after").is_in(list(_MAGNITUDES)))
    if len(scaled) < max(1, parts["after"].count() / 2):
        return False
    in_money = scaled["before"].str.contains(_CURRENCY).sum() > len(scaled) / 2
    shares = {word: (scaled["after"] == word).sum() / len(scaled) for word in "kmbgt"}
    if in_money or scaled["after"].is_in(list(_MAGNITUDE_WORDS)).sum() > len(scaled) / 2:
        return True
    if shares["k"] == 1:  # 293 K is a temperature, and 3K and 4K are levels.
        lettered = scaled["space"].eq(" ").all() or scaled["number"].str.len_chars().eq(1).all()
        return len(scaled) < 0.95 * len(parts) or not lettered
    # 1.2M stands beside 15K, 3.1B or 950,000. Alone it is a length, and 12B is a seat.
    digits = parts.filter(pl.col("after").is_null())["number"].str.count_matches(r"\d")
    beside_large = (digits > 4).sum() > len(digits) / 2
    in_steps = any(min(shares[low], shares[high]) > 0.02 for low, high in ("mb", "mg", "bt"))
    return shares["k"] > 0.05 or (shares["m"] > 0.5 and beside_large) or in_steps


def find_units(values: pl.Series, magnitudes: bool = False, any_word: bool = False) -> list[str]:
    """The currencies or units of a column's tidy `values`, the commonest first.

    With `any_word`, whatever stands beside the numbers is taken for one.
    """
    if magnitudes:
        values = values.str.replace(_MAGNITUDE, "${1}${3}")
    parts = _parts(values)
    before, after, number = pl.col("before"), pl.col("after"), pl.col("number")
    in_cents = number.str.contains(r"[.,]\d\d$")
    is_short = (before.str.contains(r"^[a-z]{3}$") & (pl.col("gap") == " ")) | (before == "r")
    is_currency = before.str.contains(_CURRENCY) | (is_short & in_cents)
    # 4G and 2L are more often levels than quantities.
    is_level = (
        number.str.contains(r"^\d$") & (pl.col("space") == "") & after.str.contains("^[a-z]$")
    )
    found = (
        parts.filter(before.is_null() != after.is_null())
        .group_by(unit=pl.coalesce(before, after).str.replace(r"^(\pL{2,})s$", "${1}"))
        .agg(
            written=pl.coalesce(before, after).mode().max(),
            cells=pl.len(),
            values=number.n_unique(),
            known=is_currency.fill_null(after.str.contains(KNOWN)).mean() > 0.5,
            levels=is_level.all(ignore_nulls=False).fill_null(False),
            spaced=(pl.col("space") == " ").mean() > 0.5,
            follows=after.is_not_null().all(),
        )
        .sort("cells", "unit", descending=[True, False])
    )
    if any_word or found.is_empty():
        return found["written"].head(_MANY_VALUES).to_list()
    with_any = int(found["cells"].sum())
    fewest = min(found["cells"][0], max(FEWEST_CELLS, 0.005 * len(values)))
    # Among plain numbers, 5% may be 5 or 0.05, and so is left to be reported.
    stray_percent = (pl.col("unit") == "%") & (pl.col("cells") <= len(values) / 2)
    known = found.filter("known", ~pl.col("levels"), ~stray_percent, pl.col("cells") >= fewest)
    if known["cells"].sum() > max(0.8 * with_any, 0.05 * len(values)):
        return known["written"].to_list()
    first = found.row(0, named=True)
    is_word = first["spaced"] or (len(first["unit"]) > 1 and first["values"] > _MANY_VALUES)
    alone = first["cells"] > max(0.9 * with_any, len(values) / 2)
    return [first["written"]] if is_word and alone and first["follows"] else []


def _pattern(units: Sequence[str]) -> str:
    stems = (re.sub(r"(?<=\w\w)s$", "", unit) for unit in sorted(units, key=len, reverse=True))
    return "|".join(pl.escape_regex(stem) + "s?" * (len(stem) > 1) for stem in stems)


def without_units(text: pl.Series, units: Sequence[str]) -> pl.Series:
    if not units:
        return text
    text = _plain(text).str.replace(rf"^([-+(]?) ?(?:{_pattern(units)}) ?", "${1}")
    return text.str.replace(rf"([\d)-]|\pL) ?(?:{_pattern(units)})(\)?-?)$", "${1}${2}")


def unit_of_each(text: pl.Series, units: Sequence[str]) -> pl.Series:
    """Which of `units` each tidy cell carries; the first of them where it has none."""
    found = pl.repeat(units[0], len(text), eager=True)
    text = _plain(text)
    for unit in units[1:]:
        carries = rf"^[-+(]? ?(?:{_pattern([unit])}) ?[-(\d.,]|[\d)] ?(?:{_pattern([unit])})\)?-?$"
        found = found.set(text.str.contains(carries).fill_null(False), unit)
    return found


def split_magnitudes(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The tidy cells without their K, M or B, and the factor that each stood for."""
    words = text.str.extract(_MAGNITUDE, 2)
    factors = words.replace_strict(_MAGNITUDES, default=1.0, return_dtype=pl.Float64)
    return text.str.replace(_MAGNITUDE, "${1}${3}"), factors


def shown(unit: str) -> str:
    """Cells are compared in lower case, but currencies are written in capitals."""
    is_code = unit in _CODES.split("|")
    return unit.upper() if is_code or unit.endswith("$") else unit
