"""Evidence that a column names things instead of measuring them. Unique values are not enough."""

import re

import numpy as np
import polars as pl

from lotus_od.tables.columns.cells import count_matches

_SURE = {"id", "uuid", "guid", "rownames", "rowid", "zip", "zipcode", "postcode", "phone", "sku"}
_SURE |= {"isbn", "ean", "iban", "ssn", "mrn"}
_LIKELY = {"no", "nr", "num", "number", "key", "code", "index", "idx", "ref", "row", "serial", "#"}
_LIKELY |= {"account", "invoice", "unnamed"}
# `sales by zip` and `lines of code` are quantities.
_LINKS = {"of", "per", "by"}
# Things that are given a number: `invoice no` is a name, but `votes no` is a count.
_NUMBERED = (
    "inv|invoice|order|po|receipt|ticket|txn|trans|transaction|booking|policy|claim|case|doc|"
    "document|cheque|check|voucher|serial|part|item|product|batch|lot|tracking|ref|reference|"
    "account|acct|card|customer|cust|client|vendor|supplier|employee|emp|member|patient|user|store"
)


def name_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]


def named_as_code(name: str) -> bool:
    words = name_words(name) or [""]
    postal = words[-2:] in (["zip", "code"], ["postal", "code"], ["phone", "number"])
    return (words[-1] in _SURE and not _LINKS.intersection(words)) or words[0] == "id" or postal


def may_be_named_as_code(name: str) -> bool:
    """Weaker than `named_as_code`: `item num` may also count the items."""
    numbered = rf"(^| )({_NUMBERED}) ?(no|nr|nbr|num|number|id|key|ref|#)$|(?<!of )\bcode$"
    numbered += r"|^(acct|account|invoice|po)$|nummer$"
    return bool(re.search(numbered, " ".join(name_words(name))))


def _ends_like_a_code(name: str) -> bool:
    words = name_words(name) or [""]
    return words[-1] in _LIKELY and not (_LINKS.intersection(words) or name[-1:].isdigit())


def mixed_with_codes(name: str, values: pl.Series, unread: pl.Series) -> bool:
    """Whether the whole numbers among the tidy `values` are codes, as the `unread` ones are.

    Slips of typing look the same, so without a telling name the codes must be many and long.
    """
    codes = unread.filter(unread.str.contains(r"^\S*\d\S*$")).unique()
    padded = values.filter(values.str.contains(r"^0\d{3,}$")).n_unique()
    if (
        count_matches(values, r"^\d{2,}e\d+$") > len(values) / 2
    ):  # No one writes 88E88 for a number.
        return True
    if _ends_like_a_code(name):
        return len(codes) + padded >= max(2, 0.01 * len(values))
    long = count_matches(values, r"^\S{5,}$") > len(values) / 2
    return long and len(codes) + padded >= max(3, 0.05 * len(values))


def zero_padded(values: pl.Series) -> bool:
    """Whether the tidy `values` are digits of one width, with zeros in front to fill it."""
    if not count_matches(values, r"^0\d{2,}$"):
        return False
    width = values.str.len_chars().mode().max()
    return count_matches(values, rf"^\d{{{width!s}}}$") >= 0.9 * len(values)


def look_like_codes(values: pl.Series) -> bool:
    widths = values.str.len_chars()
    mostly_digits = values.str.count_matches(r"\d") > widths / 2
    coded = values.str.contains(r"^\S*\d\S*$") & (mostly_digits | (widths == widths.mode().max()))
    return coded.sum() >= 0.9 * len(values)


def numbering(name: str, whole: np.ndarray) -> str | None:
    """Why these whole numbers, in the order of their rows, only number the rows; or None."""
    rows = len(whole)
    if rows < 5 or np.abs(whole).max() > 1e30:
        return None
    distinct, extent = len(np.unique(whole)), np.ptp(whole)
    if distinct < 0.9 * rows:
        return None
    steps = np.diff(whole) * np.sign(whole[-1] - whole[0])
    fills_its_range = rows >= 20 and distinct >= 0.9 * (extent + 1)
    # In a sample of the rows, a counter has gaps, but none much longer than the others.
    climbs_evenly = rows >= 200 and steps.min() > 0 and steps.max() < 25 * steps.mean()
    if (steps == 1).all() or fills_its_range or climbs_evenly:
        return "a running number"
    # Small numbers under such a name are counts, unless none repeats at all.
    if _ends_like_a_code(name) and (distinct == rows or whole.min() >= 1000):
        return "named like an identifier, and different in nearly every row"
    low, high = whole.min(), whole.max()
    # Times in milliseconds are as long, but lie close together.
    if rows >= 20 and low >= 1e11 and len(f"{low:.0f}") == len(f"{high:.0f}") and extent > low / 2:
        return "long numbers of one width"
    return None
