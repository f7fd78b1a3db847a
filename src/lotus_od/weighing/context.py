"""What is wrong with the other cells of a suspect's row, which may explain it."""

from collections.abc import Mapping, Sequence

import numpy as np

from lotus_od.checks import Evidence
from lotus_od.tables.columns.hashing import places
from lotus_od.weighing.measuring import ColumnSuspects

ByColumn = Mapping[str, np.ndarray]


def add_context(
    columns: Mapping[str, ColumnSuspects], evidence: Sequence[Evidence], n_rows: int
) -> None:
    """Compare each suspect with the worst other cell of its row, and with its rule's witnesses."""
    figures = {
        "strength": {name: cells.strength for name, cells in columns.items()},
        "alone": {name: _strength_alone(cells) for name, cells in columns.items()},
        "objections": {name: np.asarray(c.features["objections"]) for name, c in columns.items()},
    }
    count = np.zeros(n_rows)
    for cells in columns.values():
        count[cells.rows] += 1
    for figure, values in figures.items():
        for name, others in _worst_others(columns, values, n_rows).items():
            columns[name].features[f"over_others.{figure}"] = (1 + values[name]) / (1 + others)
    for name, cells in columns.items():
        cells.features["suspects_in_row"] = count[cells.rows]
        for figure, worst in _worst_witnesses(cells, columns, figures, evidence).items():
            cells.features[f"witnesses.{figure}"] = worst
            cells.features[f"over_witnesses.{figure}"] = (1 + figures[figure][name]) / (1 + worst)


def _strength_alone(cells: ColumnSuspects) -> np.ndarray:
    """How odd each cell is in its own column."""
    far, rare = (cells.features.get(f"{kind}.strength", 0.0) for kind in ("range", "rare"))
    return np.fmax(np.fmax(far, rare), np.zeros(len(cells.rows)))


def _worst_others(columns: Mapping[str, ColumnSuspects], values: ByColumn, n_rows: int) -> ByColumn:
    first, second = np.zeros((2, n_rows))
    for name, cells in columns.items():
        rows = cells.rows
        second[rows] = np.maximum(second[rows], np.minimum(first[rows], values[name]))
        first[rows] = np.maximum(first[rows], values[name])
    return {
        name: np.where(values[name] >= first[cells.rows], second[cells.rows], first[cells.rows])
        for name, cells in columns.items()
    }


def _worst_witnesses(
    cells: ColumnSuspects,
    columns: Mapping[str, ColumnSuspects],
    figures: Mapping[str, ByColumn],
    evidence: Sequence[Evidence],
) -> dict[str, np.ndarray]:
    found = {figure: np.zeros(len(cells.rows)) for figure in figures}
    for rule in np.unique(cells.rules):
        here = np.flatnonzero(cells.rules == rule)
        for witness in filter(columns.__contains__, evidence[rule].witnesses):
            at = places(columns[witness].rows, cells.rows[here])
            for figure, worst in found.items():
                worst[here] = np.maximum(worst[here], figures[figure][witness][at] * (at >= 0))
    return found
