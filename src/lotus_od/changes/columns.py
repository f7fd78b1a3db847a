"""All ways in which one column can change. To add one, write its function and list it here."""

from lotus_od.changes import contents, levels, values
from lotus_od.changes.change import Change
from lotus_od.changes.pair import ColumnPair

# The most specific come first.
_WAYS = (
    contents.gaps,
    contents.other_type,
    contents.constant,
    contents.other_format,
    values.out_of_time,
    values.other_unit,
    contents.repeats,
    levels.other_levels,
    values.pile,
    values.shift,
)


def change_in_column(pair: ColumnPair) -> Change | None:
    return next((change for way in _WAYS for change in way(pair)), None)
