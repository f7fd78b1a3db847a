"""Evidence that a column names things instead of measuring them. Unique values are not enough."""

import re

import numpy as np
import polars as pl

from lotus_od.tables.columns.cells import count_matches

_SURE = {"id", "uuid", "guid", "rownames", "rowid", "zip", "zipcode", "postcode", "phone", "sku"}
_SURE |= {"isbn", "ean", "iban", "ssn", "mrn"}
_LIKELY = {"no", "nr", "num", "number", "key", "code", "index", "idx", "ref", "row", "serial", "#"}
_LIKELY |= {"account", "invoice", "unnamed"}


def name_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]


def named_as_code(name: str) -> bool:
    words = name_words(name) or [""]
    postal = words[-2:] in (["zip", "code"], ["postal", "code"], ["phone", "number"])
    return words[-1] in _SURE or words[0] == "id" or postal


def zero_padded(values: pl.Series) -> bool:
    """Whether the tidy `values` are digits of one width, with zeros in front to fill it."""
    if not count_matches(values, r"^0\d{2,}$"):
        return False
    width = values.str.len_chars().mode().max()
    return count_matches(values, rf"^\d{{{width!s}}}$") >= 0.9 * len(values)


def look_like_codes(values: pl.Series) -> bool:
    widths = values.str.len_chars()
    coded = values.str.contains(r"^\S*\d\S*$") & (widths == widths.mode().max())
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
    if (name_words(name) or [""])[-1] in _LIKELY:
        return "named like an identifier, and different in nearly every row"
    low, high = whole.min(), whole.max()
    # Times in milliseconds are as long, but lie close together.
    if rows >= 20 and low >= 1e11 and len(f"{low:.0f}") == len(f"{high:.0f}") and extent > low / 2:
        return "long numbers of one width"
    return None
