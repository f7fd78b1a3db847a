"""The options that settle what a table leaves ambiguous."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lotus_od.errors import LotusError, require_known

KINDS = ("number", "category", "boolean", "date", "identifier", "text", "constant", "ignored")


@dataclass(frozen=True)
class ReadOptions:
    """How to find the cells in a file. Whatever is left as None is worked out from the file."""

    separator: str | None = None
    """One character, "tab", or "space" for any run of spaces."""
    encoding: str | None = None
    """UTF-8 unless given."""
    sheet: str | int | None = None
    """A workbook's sheet, by name or by number from 1."""
    header_row: int | None = None
    """The row that names the columns, counted from 1. 0 says that there is none."""

    def __post_init__(self) -> None:
        named = {"tab": "\t", r"\t": "\t", "space": " "}
        object.__setattr__(self, "separator", named.get(self.separator or "", self.separator))
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n'
        ):
            raise LotusError(
                f"The separator is one character, 'tab' or 'space', not {self.separator!r}."
            )
        if self.header_row is not None and self.header_row < 0:
            raise LotusError("The header row is counted from 1, and 0 says that there is none.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise LotusError(f"Unknown encoding {self.encoding!r}. Try cp1252 or utf-16.") from None


@dataclass(frozen=True)
class ColumnOptions:
    """What the columns mean, where the cells do not say or the user knows better."""

    ignore: Sequence[str] = ()
    kinds: Mapping[str, str] = field(default_factory=dict)
    """Column name to one of `KINDS`."""
    decimal: str | None = None
    """The decimal mark, "." or ",": whether 1,234 is above or below a thousand."""
    date_order: str | None = None
    """Either "dmy" or "mdy": whether 01/02/2024 is in February or in January."""

    def __post_init__(self) -> None:
        ignore = () if self.ignore is None else self.ignore
        ignore = (
            ignore if isinstance(ignore, Iterable) and not isinstance(ignore, str) else [ignore]
        )
        object.__setattr__(self, "ignore", tuple(map(str, ignore)))
        kinds = {str(name): kind for name, kind in (self.kinds or {}).items()}
        object.__setattr__(self, "kinds", kinds)
        for kind in kinds.values():
            require_known("column kind", kind, KINDS)
        if self.decimal not in (None, ".", ","):
            raise LotusError(f"The decimal option is '.' or ',', not {self.decimal!r}.")
        if self.date_order is not None:
            require_known("date order", self.date_order, ("dmy", "mdy"))

    def ignoring(self, column: str | None) -> "ColumnOptions":
        """These options, with one more column kept out of the fit if one is given."""
        return self if column is None else replace(self, ignore=(*self.ignore, column))
