"""A small plot of the evidence for a finding, as data for the page's script to draw.

Places are whole numbers from 0 to `SIZE`, from the left or from the bottom.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from lotus_od.checks.support.series import Series
from lotus_od.report.charts import Axis
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.typed import Column, Measured, TypedTable

SIZE = 300
_POINTS, _VALUES, _NEIGHBOURS, _BINS, _LEVELS = 120, 2000, 30, 40, 5
_IN_SERIES = ("spike", "stuck", "unit")
_IN_GROUP = ("group", "dependency")
_LEAST_GROUP = 10
_REACH = 1.5  # On an `Axis`, about twice the width of the usual values.

Plot = dict[str, Any]


class Plotter:
    def __init__(self, table: TypedTable, series: Series | None) -> None:
        self._table, self._series = table, series

    def plot(self, row: int, finding: Mapping[str, Any]) -> Plot | None:
        """None for a finding with nothing to compare, such as a duplicate."""
        names = [finding["column"], *(finding["related"] or ())]
        columns = [self._table.columns[name] for name in names if name in self._table.columns]
        if not columns or columns[0].is_private:
            return None
        column, others, kind = columns[0], columns[1:], finding["kind"]
        key = next(
            (each for each in others if kind in _IN_GROUP or not _has_scale(each, row)), None
        )
        rows, among = self._group(row, key, 2 if kind in _IN_GROUP else _LEAST_GROUP)
        if kind == "dependency" or not isinstance(column, Measured) or column.kind == "boolean":
            return _levels(column, row, rows, among)
        if not _has_scale(column, row):
            return None
        if kind in _IN_SERIES and self._series and self._places[row] >= 0:
            return self._in_series(column, row, self._series)
        against = next((each for each in others if each is not key and _has_scale(each, row)), None)
        if isinstance(against, Measured):
            return _scatter(column, against, row, self._some(rows, _POINTS), among)
        return _histogram(column, row, self._some(rows, _VALUES), among)

    def _group(self, row: int, key: Column | None, least: int) -> tuple[np.ndarray | None, str]:
        """The rows that share this one's `key`, or None for all rows; and that in words."""
        if key is None:
            return None, ""
        rows = np.flatnonzero(key.levels.codes == key.levels.codes[row])
        if len(rows) < least:
            return None, ""
        return rows, f", where {_name(key)} is {key.shown(np.array([row]))[0]}"

    def _some(self, rows: np.ndarray | None, most: int) -> np.ndarray:
        count = self._table.n_rows if rows is None else len(rows)
        # Steps of the golden ratio spread evenly, and keep time with no period in the table.
        picked = np.arange(count) if count <= most else np.arange(most) * 0.618034 % 1 * count
        return picked.astype(int) if rows is None else rows[picked.astype(int)]

    @cached_property
    def _places(self) -> np.ndarray:
        assert self._series is not None
        places = np.full(self._table.n_rows, -1)
        places[self._series.order] = np.arange(len(self._series.order))
        return places

    def _in_series(self, column: Measured, row: int, series: Series) -> Plot:
        place = self._places[row]
        near = np.arange(
            max(place - _NEIGHBOURS, 0), min(place + _NEIGHBOURS + 1, len(series.order))
        )
        rows = series.order[near[series.entities[near] == series.entities[place]]]
        rows = rows[np.isfinite(column.read[rows])]
        across = np.linspace(0, SIZE, len(rows)).round().astype(int)
        up, mark, ticks = _placed(column, row, rows, is_upright=True)
        return {
            "caption": f"{_name(column)} in its series{series.whose(row)}",
            "points": np.column_stack([across, up]).tolist(),
            "joined": True,
            "mark": [int(across[rows == row][0]), mark, _cell(column, row)],
            "across": [[0, series.when(rows[0])], [SIZE, series.when(rows[-1])]],
            "up": ticks,
        }


def _scatter(column: Measured, against: Measured, row: int, rows: np.ndarray, among: str) -> Plot:
    rows = rows[np.isfinite(column.values[rows]) & np.isfinite(against.values[rows])]
    across, x, x_ticks = _placed(against, row, rows)
    up, y, y_ticks = _placed(column, row, rows, is_upright=True)
    return {
        "caption": f"{_name(column)} against {_name(against)}{among}",
        "points": np.column_stack([across, up]).tolist(),
        "mark": [x, y, _cell(column, row)],
        "across": x_ticks,
        "up": y_ticks,
    }


def _histogram(column: Measured, row: int, rows: np.ndarray, among: str) -> Plot:
    rows = rows[np.isfinite(column.values[rows]) & (rows != row)]
    places, mark, ticks = _placed(column, row, rows)
    return {
        "caption": f"{_name(column)} in other rows{among}",
        "counts": np.bincount(places * _BINS // (SIZE + 1), minlength=_BINS).tolist(),
        "mark": [mark, 0, _cell(column, row)],
        "across": ticks,
    }


def _levels(column: Column, row: int, rows: np.ndarray | None, among: str) -> Plot:
    levels, own = column.levels, column.levels.codes[row]
    codes, counts = (
        (np.arange(len(levels.keys)), levels.counts)
        if rows is None
        else np.unique(levels.codes[rows], return_counts=True)
    )
    commonest = [at for at in np.argsort(-counts, kind="stable")[:_LEVELS] if counts[at]]
    others = [at for at in commonest if codes[at] != own]
    labels = column.shown(levels.first[codes[others]])
    bars = [[label, int(counts[at])] for label, at in zip(labels, others, strict=True)]
    alike = levels.codes == own if rows is None else levels.codes[rows] == own
    return {
        "caption": f"Rows with each {_name(column)}{among}",
        "levels": [*bars, [_cell(column, row), int(alike.sum())]],
    }


def _placed(
    column: Measured, row: int, rows: np.ndarray, is_upright: bool = False
) -> tuple[np.ndarray, int, list[Any]]:
    """The places of `rows` and of `row` on one axis, and ticks at the ends of the usual values."""
    values = column.read[np.append(rows, row)]
    ordered = np.sort(values[:-1] if len(rows) else values)
    usual = ordered[[len(ordered) // 20, -1 - len(ordered) // 20]]
    places = Axis.fit(values).place(np.append(values, usual))
    # Other gross values must not squeeze the plot.
    reach = np.append(places[-3:], [-_REACH, _REACH])
    places = places.clip(reach.min(), reach.max())
    places = (SIZE * (places - places.min()) / (np.ptp(places) or 1)).round().astype(int)
    ends, spread = places[-2:].tolist(), float(usual[1] / 2 - usual[0] / 2)
    labels = [column.coder.show(each, spread) for each in usual.tolist()]
    if column.kind == "date" and spread > DAY:
        labels = [label.partition(" ")[0] for label in labels]
    ticks = list(zip(ends, labels, strict=True))
    if ends[1] - ends[0] < (SIZE // 8 if is_upright else SIZE // 4):
        ticks = ticks[1:] if is_upright else [(sum(ends) // 2, wording.span(*labels))]
    return places[:-3], int(places[-3]), ticks


def _has_scale(column: Column, row: int) -> bool:
    if not isinstance(column, Measured) or column.kind == "boolean":
        return False
    return bool(np.isfinite(column.read[row]))


def _name(column: Column) -> str:
    return wording.short(column.label)


def _cell(column: Column, row: int) -> str:
    return column.shown(np.array([row]))[0]
