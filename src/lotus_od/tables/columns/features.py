"""What each feature of the matrix says of its column, so that two tables' can be compared."""

from dataclasses import dataclass

from lotus_od.tables.columns.categories import Category
from lotus_od.tables.columns.encoder import Encoder
from lotus_od.tables.columns.kinds import Coder
from lotus_od.tables.columns.timeline import Date


@dataclass(frozen=True)
class Feature:
    """`part` is "" for a column's value, or else such as "gap" or "is DE".

    `sign` turns the feature so that it rises the same way in any table. It is 0 for a place on
    the time line, which means nothing in another period.
    """

    column: str
    part: str = ""
    sign: int = 1


def features_of(encoder: Encoder) -> tuple[Feature, ...]:
    return tuple(
        Feature(name, *part) for name, coder in encoder.coders.items() for part in _parts(coder)
    )


def _parts(coder: Coder) -> list[tuple[str, int]]:
    if isinstance(coder, Category):
        if len(coder.keys) == 2:  # The feature is 1 for the rarer level, which may change.
            return [(f"is {max(coder.keys)}", 1 if coder.keys[1] > coder.keys[0] else -1)]
        return [*((f"is {key}", 1) for key in coder.keys[: len(coder.frequent)]), ("rarity", 1)]
    parts = [("", 1)]
    if isinstance(coder, Date):
        parts = [("", int(coder.times_only))]
        parts += [("hour", 1)] * (coder.day_starts is not None) + [("weekend", 1)] * coder.weekends
    return parts + [("gap", 1)] * coder.marked
