"""Column names: made unique for a frame, restored for output, and matched as people type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from lotus_od.errors import require_known

RESULT_COLUMNS = ("outlier_score", "outlier_rank", "is_outlier", "outlier_reason")
VERDICT_COLUMN = "verdict"
LEVELS = " / "
"""Joins the parts of a name from a header of several rows."""
UNNAMED = "[unnamed]"
_REPEAT = re.compile(r" \[#\d+\]$")


def unique_names(headers: Iterable[str]) -> list[str]:
    """Call a blank header `[unnamed]`, and the second `name` `name [#2]`."""
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for header in headers:
        name = base = header if header.strip() else UNNAMED
        while name in names:
            seen[base] += 1
            name = f"{base} [#{seen[base] + 1}]"
        names[name] = None
    return list(names)


def written_names(names: Sequence[str]) -> list[str]:
    """Undo `unique_names`."""
    known = set(names)
    headers = (base if (base := _REPEAT.sub("", name)) in known else name for name in names)
    return ["" if header == UNNAMED else header for header in headers]


def earlier_results(names: Sequence[str]) -> list[str]:
    """The result columns of an earlier run. Fewer than all four are the user's own."""
    found = {loose(name): name for name in names if loose(name) in RESULT_COLUMNS}
    return list(found.values()) if len(found) == len(RESULT_COLUMNS) else []


def verdict_column(names: Sequence[str]) -> str | None:
    """The last column of that name, since one that the analyst added comes after the table's."""
    return last_named(names, VERDICT_COLUMN)


def last_named(names: Sequence[str], header: str) -> str | None:
    return dict(zip(map(loose, written_names(names)), names, strict=True)).get(header)


def array_names(width: int) -> list[str]:
    return [f"x{index}" for index in range(width)]


def loose(name: str) -> str:
    """A name without the differences that retyping brings: case, spaces and underscores."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def match_columns(wanted: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """Map each wanted name to the column of that name, or else to the only one much like it.

    One part of a joined name will do, if no other has that part.
    """
    matches = {name: name for name in set(wanted) & set(columns)}
    spare: dict[str, list[str]] = {}
    for column in columns:
        if column not in matches:
            spare.setdefault(loose(column), []).append(column)
    for name in wanted:
        if name not in matches and len(spare.get(loose(name), ())) == 1:
            matches[name] = spare.pop(loose(name))[0]
    joined = [column for group in spare.values() for column in group if LEVELS in column]
    for name in (name for name in wanted if joined and name not in matches):
        found = [column for column in joined if loose(name) in map(loose, column.split(LEVELS))]
        if len(found) == 1 and found[0] not in matches.values():
            matches[name] = found[0]
    return matches


def find_column(name: str, columns: Sequence[str]) -> str:
    """The column that the user means by `name`, or an error that offers the closest."""
    found = match_columns([name], columns).get(name, name)
    require_known("column", found, columns)
    return found
