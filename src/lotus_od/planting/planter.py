"""Planting errors of many kinds in a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from lotus_od.planting.canvas import Canvas
from lotus_od.planting.errors import ERRORS, NEW_ROW, OF_WHOLE_ROWS, Edits, Spot
from lotus_od.tables.columns.hashing import GAP
from lotus_od.tables.columns.typed import Column, Measured

_TRIES = 25
# Of the errors that people make, these are the commonest.
_SHARES = {
    "wrong for its row": 3,
    "wrong category": 3,
    "spike": 2,
    "far row": 0.3,
    "broken order": 2,
    "wrong time": 2,
    "slipped decimal": 2,
    "typo": 2,
}


@dataclass(frozen=True, eq=False)
class Planted:
    """`errors` has the row, the column ("" for a whole row) and the kind of each wrong cell."""

    frame: pl.DataFrame
    errors: list[tuple[int, str, str]]

    @property
    def is_wrong(self) -> np.ndarray:
        return np.isin(np.arange(len(self.frame)), [row for row, _, _ in self.errors])


@dataclass(eq=False)
class Planter:
    """Plants in the `rows` of a canvas. The result has only those rows, and then any copies."""

    canvas: Canvas
    rng: np.random.Generator
    rows: range
    plainness: float = 1.0
    """Below 1, scattered errors may be too small for the canvas's own trees to notice."""
    _edits: dict[tuple[int, str], tuple[str, str]] = field(default_factory=dict)
    _copies: list[tuple[int, Edits, str]] = field(default_factory=list)
    _used: set[int] = field(default_factory=set)

    def scatter(self, count: int) -> None:
        """Spoil about `count` rows, spread evenly over the kinds of error that the table allows."""
        kinds, done = [str(kind) for kind in self.rng.permutation(list(ERRORS))], Counter[str]()
        while kinds and done.total() < count:
            kind = min(kinds, key=lambda kind: done[kind] / _SHARES.get(kind, 1))
            spoilt = self._try(kind, self.suited(kind), None, max(6, count // 8))
            done[kind] += spoilt
            if not spoilt:
                kinds.remove(kind)

    def repeat(
        self, kind: str, count: int, column: Column | None = None, habit: float | None = None
    ) -> int:
        """Spoil about `count` cells of one column, all in one way. Returns how many it did."""
        suited = [column] if column else self.suited(kind)
        if not suited:
            return 0
        columns, done = [suited[self.rng.integers(len(suited))]], 0
        habit = self.rng.random() if habit is None else habit
        while done < count and (
            spoilt := self._try(kind, columns, habit, max(6, count), overlap=True)
        ):
            done += spoilt
        return done

    def suited(self, kind: str) -> list[Column]:
        return [each for each in self.canvas.table.columns.values() if each.kind in ERRORS[kind][1]]

    def _try(
        self,
        kind: str,
        columns: Sequence[Column],
        habit: float | None,
        longest_run: int,
        overlap: bool = False,
    ) -> int:
        for _ in range(_TRIES if columns else 0):
            column, row = (
                columns[int(self.rng.integers(len(columns)))],
                self.rows[self.rng.integers(len(self.rows))],
            )
            spot = Spot(
                self.canvas,
                column,
                row,
                self.rng,
                self.rng.random() if habit is None else habit,
                longest_run,
                self.plainness if habit is None else 1.0,
            )
            if not _can_hold_an_error(spot):
                continue
            edits = ERRORS[kind][0](spot)
            rows = {row if at == NEW_ROW else at for at, _ in edits}
            clashes = edits.keys() & self._edits.keys() if overlap else rows & self._used
            if not edits or clashes or not all(at in self.rows for at in rows):
                continue
            self._used |= rows
            if any(at == NEW_ROW for at, _ in edits):
                self._copies.append((row, edits, kind))
            else:
                self._edits |= {cell: (text, kind) for cell, text in edits.items()}
            return len(rows)
        return 0

    def result(self) -> Planted:
        frame, start = self.canvas.frame, self.rows.start
        cells = frame[[*self.rows, *(row for row, _, _ in self._copies)]].to_dict(as_series=False)
        errors = {}
        for (row, column), (text, kind) in self._edits.items():
            cells[column][row - start] = text
            errors[row - start, "" if kind in OF_WHOLE_ROWS else column] = kind
        for row, (_, edits, kind) in enumerate(self._copies, len(self.rows)):
            for (_, column), text in edits.items():
                if column:
                    cells[column][row] = text
            errors[row, ""] = kind
        return Planted(
            pl.DataFrame(cells, frame.schema), [(*cell, kind) for cell, kind in errors.items()]
        )


def _can_hold_an_error(spot: Spot) -> bool:
    """Errors are written as plain numbers and ISO dates, so the cell must be one."""
    column, text = spot.column, spot.text
    if column.levels.keys[column.levels.codes[spot.row]] == GAP:
        return False
    if isinstance(column, Measured) and column.kind != "boolean":
        plain = (
            r"-?[\d.]+(e-?\d+)?"
            if column.kind == "number"
            else r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\dZ?)?"
        )
        return re.fullmatch(plain, text) is not None
    return True
