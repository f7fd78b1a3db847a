"""The kinds of error. Each takes a place in a table and gives the cells to change, if it can."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from string import ascii_lowercase
from typing import Any

import numpy as np

from lotus_od.planting.canvas import Canvas
from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.hashing import GAP
from lotus_od.tables.columns.typed import Column, Measured

Edits = dict[tuple[int, str], str]
STUCK_KEY = 0.25
"""The habits below this make the same typo again and again."""
NEW_ROW = -1
"""Edits of this row make a copy of the spot's row, with these cells changed."""


@dataclass(frozen=True)
class Spot:
    """Where to plant. `habit` is the same for all errors with one cause; `rng` is not."""

    canvas: Canvas
    column: Any
    row: int
    rng: np.random.Generator
    habit: float
    longest_run: int
    plainness: float

    @property
    def text(self) -> str:
        return self.cell(self.column, self.row)

    @property
    def value(self) -> float:
        return float(self.column.values[self.row])

    def cell(self, column: Column, row: int) -> str:
        return self.canvas.cells[column.name][row] or ""

    def any_row(self) -> int:
        return int(self.rng.integers(self.canvas.table.n_rows))

    def pick(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def by_habit(self, *choices: Any) -> Any:
        return choices[int(self.habit * len(choices))]

    def write(self, text: str) -> Edits:
        return (
            {(self.row, self.column.name): text}
            if text.strip().lower() != self.text.strip().lower()
            else {}
        )

    def put(self, value: float, rounded: bool = True) -> Edits:
        """Write a number or a date, if it could be noticed."""
        text = spell(self.column, self.text, value, rounded)
        value = float(text) if self.column.kind == "number" else value
        return (
            self.write(text)
            if self.canvas.is_noticeable(self.column, self.row, value, self.plainness)
            else {}
        )


def spell(column: Measured, like: str, value: float, rounded: bool = True) -> str:
    if column.kind == "date":
        moment = (
            datetime(1970, 1, 1) + timedelta(seconds=float(np.clip(value, -6e10, 2.5e11)))
        ).isoformat()
        return moment[:10] + (like[10] + moment[11:19] + like[19:] if len(like) > 10 else "")
    digits = max(0, -int(np.floor(np.log10(column.scale.step * 1.001))))
    return f"{round(value, digits) if rounded else value:.12g}"


def slipped_decimal(spot: Spot) -> Edits:
    return spot.put(
        spot.value * spot.by_habit(10, 10, 100, 1000, 0.1, 0.1, 0.01, 0.001), spot.pick(True, False)
    )


def mistyped_number(spot: Spot) -> Edits:
    text = f"{spot.value:.10g}"
    at, digit = spot.rng.integers(min(len(text), 3)), str(spot.rng.integers(10))
    start, end = text[:at], text[at + 1 :]
    typed = spot.pick(
        start + digit + end,
        start + end,
        start + digit + text[at:],
        start + end[:1] + text[at] + end[1:],
        "-" + text,
    )
    return spot.put(float(typed)) if re.fullmatch(r"-?\d+\.?\d*", typed) else {}


def gross_value(spot: Spot) -> Edits:
    scale = spot.column.scale
    width = (scale.high - scale.low + scale.step) * spot.pick(1, 1, -1)
    shifted = spot.value + width * np.exp(spot.rng.uniform(0.3, 4))
    return spot.put(spot.pick(shifted, shifted, spot.value * np.exp(spot.rng.uniform(-3, 4))))


def wrong_for_row(spot: Spot) -> Edits:
    other = spot.column.values[spot.any_row()]
    value = spot.pick(other, other, spot.value * spot.pick(0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5, 2, 3))
    return {} if np.isnan(value) else spot.put(value)


def swapped_cells(spot: Spot) -> Edits:
    column, canvas, row = spot.column, spot.canvas, spot.row
    other = spot.pick(
        *(each for each in canvas.table.quantities.values() if each.kind == column.kind)
    )
    value = other.values[row]
    if other is column or np.isnan(value) or value == spot.value:
        return {}
    gaps = (other.values - column.values) * np.sign(value - spot.value)
    breaks_order = column.kind == "date" and np.mean(gaps < 0) < 0.01
    if (
        breaks_order
        or canvas.is_noticeable(column, row, value, spot.plainness)
        or canvas.is_noticeable(other, row, spot.value, spot.plainness)
    ):
        return {(row, column.name): spot.cell(other, row), (row, other.name): spot.text}
    return {}


def sentinel(spot: Spot) -> Edits:
    if spot.column.kind == "date":
        return spot.put(
            np.datetime64(spot.by_habit("1900-01-01", "1970-01-01", "9999-12-31"), "s").astype(
                float
            )
        )
    code = spot.by_habit(
        0, 0, -1, 99, -99, 999, -999, -999, 9999, 9999, -9999, 99999, 999999, 999.9, -9, 888
    )
    columns = [spot.column]
    if spot.rng.random() < 0.25:  # A failed reading often leaves its code in several cells.
        columns += [spot.pick(*spot.canvas.table.quantities.values()) for _ in range(2)]
    edits: Edits = {}
    for column in columns:
        known, there = column.values, replace(spot, column=column)
        if (
            column.kind == "number"
            and there.text
            and not np.nanmin(known) <= code <= np.nanmax(known)
        ):
            edits |= there.put(code, rounded=False)
    return edits


def wrong_date(spot: Spot) -> Edits:
    days = spot.pick(1, 3, 10, 30, 90, 365, 365, 3652, 9862, 36524) * spot.pick(1, -1)
    value = spot.value + days * DAY
    for other in spot.canvas.table.quantities.values():
        if other.kind == "date" and other is not spot.column:
            gaps = spot.column.values - other.values
            low, high = np.nanquantile(gaps, [0.002, 0.998])
            gap = value - other.values[spot.row]
            if (
                gap < 0 <= low
                or gap > 0 >= high
                or not 3 * low - 2 * high <= gap <= 3 * high - 2 * low
            ):
                return {} if np.isnan(gap) else spot.write(spell(spot.column, spot.text, value))
    return spot.put(value)


def broken_order(spot: Spot) -> Edits:
    column, row = spot.column, spot.row
    other = spot.pick(
        *(each for each in spot.canvas.table.quantities.values() if each.kind == column.kind)
    )
    gaps = column.values - other.values
    overlap = np.mean(
        np.sign(gaps[row]) * (column.values - np.roll(other.values, len(gaps) // 2)) < 0
    )
    if not abs(gaps[row]) > 0 or np.mean(gaps * gaps[row] < 0) > 0.001 or overlap < 0.1:
        return {}
    if spot.habit < 0.4:
        return {(row, column.name): spot.cell(other, row), (row, other.name): spot.text}
    text = spell(column, spot.text, other.values[row] - gaps[row] * spot.rng.uniform(0.3, 1.5))
    return spot.write(text) if text != spot.cell(other, row) else {}


def wrong_time(spot: Spot) -> Edits:
    """The time of another row of the same series. Both rows are then worth a look."""
    series = spot.canvas.series
    if (
        series is None
        or len(series.repeats) > 0
        or series.time != (spot.column,)
        or spot.row not in series.order
    ):
        return {}
    place = int(np.flatnonzero(series.order == spot.row)[0])
    other = place + spot.pick(-1, 1, -2, 2, -5, 10)
    if not 0 <= other < len(series.order) or series.entities[other] != series.entities[place]:
        return {}
    text, name = spot.cell(spot.column, series.order[other]), spot.column.name
    return {(spot.row, name): text, (int(series.order[other]), name): text}


def unreadable(spot: Spot) -> Edits:
    if spot.column.kind == "date":
        return spot.write(
            spot.pick("unknown", spot.text[:5] + "13-45", _mistype(spot, spot.text, "xo"))
        )
    at = spot.rng.integers(len(spot.text))
    junk = spot.text[:at] + spot.pick(*"xOl#") + spot.text[at + 1 :]
    word = spot.pick(
        "error", "tbd", "#REF!", "see note", "inf", "ask", "void", "n.d.", "x", "pending"
    )
    return spot.write(spot.pick(junk, junk, word))


def blank(spot: Spot) -> Edits:
    return spot.write("") if (spot.column.levels.keys != GAP).all() else {}


def _mistype(spot: Spot, text: str, letters: str = ascii_lowercase) -> str:
    at, letter = spot.rng.integers(len(text)), spot.pick(*letters)
    start, end = text[:at], text[at + 1 :]
    letter = letter.upper() if text.isupper() else letter
    return spot.pick(
        start + letter + end,
        start + end,
        start + letter + text[at:],
        start + text[at] + text[at:],
        start + end[:1] + text[at] + end[1:],
    )


def typo(spot: Spot) -> Edits:
    levels, text = spot.column.levels, spot.text
    if levels.counts[levels.codes[spot.row]] < 4 or not re.search("[A-Za-z]", text):
        return {}
    typed = _mistype(spot, text)
    typed = _mistype(spot, typed) if typed and len(text) > 5 and spot.rng.random() < 0.15 else typed
    # One key that does not work gives the same slip again and again.
    typed = (
        text.replace(spot.pick(*text), "xqz#"[int(spot.habit * 100) % 4])
        if spot.habit < STUCK_KEY
        else typed
    )
    return (
        {}
        if not typed.strip() or typed.strip().lower() in getattr(spot.column, "words", ())
        else spot.write(typed)
    )


def typo_in_text(spot: Spot) -> Edits:
    words = re.findall("[A-Za-z]{4,}", spot.text)
    if (
        len(words) < 2
        or spot.column.text.str.contains(word := spot.pick(*words), literal=True).sum() < 5
    ):
        return {}
    return spot.write(spot.text.replace(word, _mistype(spot, word), 1))


def foreign_value(spot: Spot) -> Edits:
    """A value from nowhere, in a column that has no rare ones."""
    counts = spot.column.levels.counts
    if (counts[counts > 0] < 5).any():
        return {}
    if isinstance(spot.column, Measured):
        step = spot.column.scale.step * spot.pick(0.5, 0.001, 3, 7, -2)
        value = (
            np.nanmax(spot.column.values) + step
            if step > 0
            else np.nanmin(spot.column.values) + step
        )
        return spot.write(f"{value:.12g}") if len(counts) < 8 else {}
    stray = spot.cell(spot.pick(*spot.canvas.table.columns.values()), spot.any_row())
    text = spot.pick(
        "XX", "test", "unknown", "???", "other", "5000", "FAILED", stray or "zzz", stray or "-1"
    )
    return {} if text.lower() in spot.column.words else spot.write(text)


def wrong_category(spot: Spot) -> Edits:
    other = spot.any_row()
    if spot.column.levels.repeated_share < 0.9:
        return {}
    return (
        spot.write(spot.cell(spot.column, other))
        if spot.canvas.is_ruled_out(spot.column, spot.row, other)
        else {}
    )


def broken_format(spot: Spot) -> Edits:
    text = spot.text
    if spot.column.kind == "date":
        year, month, day = text[:10].split("-")
        return spot.write(
            spot.by_habit(
                f"{year}/{month}/{day}",
                f"{day}.{month}.{year}",
                f"{year}{month}{day}",
                f"{month}/{day}/{year}",
            )
            + text[10:].replace("T", " ")
        )
    lengths = spot.column.text.head(500).str.len_chars()
    if (
        not re.search(r"\d", text)
        or len(text) < 4
        or text.isdecimal()
        or (lengths == len(text)).sum() < 0.95 * len(lengths)
    ):
        return {}
    at = spot.rng.integers(1, len(text))
    broken = (
        text[:at] + spot.pick(*" -_/") + text[at:],
        text[:-1],
        text + "7",
        re.sub(r"\W", "", text),
        re.sub(r"\d", "O", text, count=1),
    )
    return spot.write(spot.pick(*broken))


def _is_distinctive(spot: Spot) -> bool:
    """Whether a copy could be told from chance: hardly any rows are equal but for their keys."""
    table = spot.canvas.table
    return len(np.unique(table.fingerprints)) >= 0.995 * table.n_rows


def duplicate(spot: Spot) -> Edits:
    keyed = any(
        each.kind == "identifier" and not each.levels.repeated_share
        for each in spot.canvas.table.words.values()
    )
    return {(NEW_ROW, ""): ""} if keyed or _is_distinctive(spot) else {}


def same_record(spot: Spot) -> Edits:
    if spot.column.levels.repeated_share or not _is_distinctive(spot):
        return {}
    number = spot.canvas.table.n_rows + spot.row
    key = re.sub(
        r"\d+$", lambda digits: str(int(digits[0]) + number).zfill(len(digits[0])), spot.text
    )
    return (
        {} if key.lower().lstrip("0") in spot.column.words else {(NEW_ROW, spot.column.name): key}
    )


def repeated_key(spot: Spot) -> Edits:
    other, name = spot.any_row(), spot.column.name
    if spot.column.levels.repeated_share or other == spot.row:
        return {}
    return {
        (spot.row, name): spot.cell(spot.column, other),
        (other, name): spot.cell(spot.column, other),
    }


def odd_row(spot: Spot) -> Edits:
    """Many cells somewhat off, and none grossly."""
    columns = [each for each in spot.canvas.table.quantities.values() if each.kind == "number"]
    edits: Edits = {}
    for column in columns:
        if not np.isnan(column.scaled[spot.row]) and len(column.levels.keys) > 10:
            value = column.scale.invert(
                np.array(spot.pick(1, -1) * spot.rng.uniform(2, 3 + 3 * spot.habit))
            )
            edits[spot.row, column.name] = spell(column, "", float(value))
    return edits if len(edits) >= 4 else {}


def far_row(spot: Spot) -> Edits:
    """A row that agrees with itself, and lies far beyond all the others."""
    numbers = [
        each
        for each in spot.canvas.table.quantities.values()
        if each.kind == "number" and len(each.levels.keys) > 20
    ]
    extreme, factor, edits = int(np.nanargmax(spot.column.values)), spot.rng.uniform(3, 8), {}
    for column in numbers if spot.column in numbers else ():
        middle = np.nanmedian(column.values)
        if column.scaled[extreme] > 2:
            edits[spot.row, column.name] = spell(
                column, "", middle + factor * (column.values[extreme] - middle)
            )
    if len(edits) < 2:
        return {}
    others = [each for each in spot.canvas.table.columns.values() if each.kind in _SCORED]
    return {(spot.row, each.name): spot.cell(each, extreme) for each in others} | edits


def _stretch(spot: Spot, length: int, smooth: float) -> tuple[np.ndarray, float]:
    """The rows of the spot's series from it onwards, and the size of a large ordinary step."""
    series = spot.canvas.series
    if (
        series is None
        or series.smoothness.get(spot.column.name, -1) < smooth
        or spot.row not in series.order
    ):
        return np.empty(0, int), 0.0
    own = series.order[series.entities == series.entities[series.order == spot.row]]
    own = own[~np.isnan(spot.column.values[own])]
    start = int(np.flatnonzero(own == spot.row)[0])
    if len(own) < max(2 * length, 6) or start + length > len(own):
        return np.empty(0, int), 0.0
    return own[start : start + length], float(
        np.quantile(np.abs(np.diff(spot.column.values[own])), 0.9)
    )


def spike(spot: Spot) -> Edits:
    rows, step = _stretch(spot, 1, smooth=0.6)
    value = spot.value + spot.pick(1, 1, -1) * max(step, spot.column.scale.step) * np.exp(
        spot.rng.uniform(1.1, 3)
    )
    return spot.write(spell(spot.column, "", value)) if len(rows) and step else {}


def stuck(spot: Spot) -> Edits:
    rows, _ = _stretch(spot, int(spot.rng.integers(6, spot.longest_run + 2)), smooth=-0.5)
    values = spot.column.values[rows]
    if not len(rows) or np.mean(np.diff(values) != 0) < 0.8:
        return {}
    return {(int(row), spot.column.name): spot.text for row in rows[1:]}


def other_unit(spot: Spot) -> Edits:
    rows, step = _stretch(spot, int(spot.rng.integers(4, spot.longest_run + 1)), smooth=-0.5)
    factor, offset = spot.pick(
        (1.8, 32),
        (1 / 1.8, -17.8),
        (1 / 1.8, -17.8),
        *[
            (f, 0)
            for f in (1e3, 1e-3, 100, 0.01, 2.2046, 0.4536, 1.609, 0.3048, 2.54, 60, 1 / 60, 7.5)
        ],
    )
    values = spot.column.values[rows]
    converted = values * factor + offset
    if not len(rows) or not step or np.abs(converted - values).min() < 4 * step:
        return {}
    rounded = spot.pick(True, False) and factor > 0.1
    columns = [spot.column]
    for other in spot.canvas.table.quantities.values():
        # Columns of one kind, such as two temperatures, change their unit together.
        is_alike = (
            other.kind == "number"
            and other.scale.low
            < spot.column.scale.high
            < 2 * other.scale.high
            < 4 * spot.column.scale.high
        )
        if (
            is_alike
            and other is not spot.column
            and spot.habit < 0.3
            and not np.isnan(other.values[rows]).any()
        ):
            columns = [spot.column, other]
    return {
        (int(row), column.name): spell(column, "", column.values[row] * factor + offset, rounded)
        for column in columns
        for row in rows
    }


_NUMBERS, _QUANTITIES = ("number",), ("number", "date")
_SCORED = ("number", "date", "category", "boolean")
# Each with the kinds of column that it suits.
ERRORS: dict[str, tuple[Callable[[Spot], Edits], tuple[str, ...]]] = {
    "slipped decimal": (slipped_decimal, _NUMBERS),
    "mistyped number": (mistyped_number, _NUMBERS),
    "gross value": (gross_value, _NUMBERS),
    "wrong for its row": (wrong_for_row, _NUMBERS),
    "swapped cells": (swapped_cells, _QUANTITIES),
    "sentinel": (sentinel, _QUANTITIES),
    "wrong date": (wrong_date, ("date",)),
    "unreadable": (unreadable, _QUANTITIES),
    "blank": (blank, _SCORED),
    "typo": (typo, ("category", "constant", "text", "identifier", "boolean")),
    "typo in text": (typo_in_text, ("text",)),
    "foreign value": (foreign_value, ("category", "constant", "number")),
    "wrong category": (wrong_category, ("category", "boolean", "identifier", "number")),
    "broken order": (broken_order, _QUANTITIES),
    "wrong time": (wrong_time, _QUANTITIES),
    "broken format": (broken_format, ("date", "identifier", "category")),
    "duplicate": (duplicate, _SCORED),
    "same record": (same_record, ("identifier",)),
    "repeated key": (repeated_key, ("identifier",)),
    "odd row": (odd_row, _NUMBERS),
    "far row": (far_row, _NUMBERS),
    "spike": (spike, _NUMBERS),
    "stuck": (stuck, _NUMBERS),
    "other unit": (other_unit, _NUMBERS),
}
COPIES = ("duplicate", "same record")
OF_WHOLE_ROWS = (*COPIES, "odd row", "far row")
