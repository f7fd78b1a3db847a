"""How likely a cell is to be wrong, and a row to be worth a look."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Features
from lotus_od.checks.support.deviations import Tails
from lotus_od.weighing.suspects import Suspects, as_matrix
from lotus_od.weighing.trees import Trees

_NEGLIGIBLE = 0.002
_EXTREMES = ("range.widths_outside", "range.lead", "range.strength")


@dataclass(frozen=True, eq=False)
class Weigher:
    """Trees for single `cells`; for `stretches` of a series, which stand or fall as one; and for
    `rows`, from their cells and the whole-row score. `tables` are those that they learnt from."""

    cells: Trees
    stretches: Trees | None
    rows: Trees
    tables: tuple[str, ...]

    def weigh(
        self, suspects: Suspects, oddness: np.ndarray, tails: Tails, shape: Features
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each suspect cell, and of each row."""
        matrix, in_stretch = suspects.matrix(self.cells.names), suspects.stretch_lengths > 0
        cells = np.where(in_stretch, 0, self.cells.probabilities(matrix))
        of_cells = dict(zip(self.cells.names, matrix.T, strict=True))
        weighed, features = row_features(suspects.rows, cells, of_cells, oddness, tails, shape)
        rows = np.zeros(len(oddness))
        rows[weighed] = self.rows.probabilities(as_matrix(features, self.rows.names, len(weighed)))
        if self.stretches is not None and in_stretch.any():
            matrix = suspects.matrix(self.stretches.names)[in_stretch]
            cells[in_stretch] = self.stretches.probabilities(matrix)
            np.maximum.at(rows, suspects.rows[in_stretch], cells[in_stretch])
        stated = np.array([each.probability for each in suspects.evidence])[suspects.rules]
        np.maximum.at(rows, suspects.rows, stated)
        return np.maximum(cells, stated), rows


def row_features(
    rows: np.ndarray,
    probabilities: np.ndarray,
    of_cells: Mapping[str, np.ndarray],
    oddness: np.ndarray,
    tails: Tails,
    shape: Features,
) -> tuple[np.ndarray, Features]:
    """The rows worth weighing, and their features, from those of the suspects in `rows`."""

    def highest(values: np.ndarray) -> np.ndarray:
        found = np.zeros(len(oddness))
        np.maximum.at(found, rows, values.astype(float))
        return found

    likeliest = highest(probabilities)
    total, count = (
        np.bincount(rows, each, len(oddness)) for each in (probabilities, probabilities > 0)
    )
    weighed = np.flatnonzero((likeliest > _NEGLIGIBLE) | (oddness > SUSPECT))
    of_oddness = tails.features(oddness[weighed].clip(1e-9))
    return weighed, {
        "likeliest_cell": likeliest[weighed],
        "all_cells": total[weighed],
        "suspects": count[weighed],
        **{f"oddness.{name}": values for name, values in of_oddness.items()},
        **{name: highest(of_cells[name])[weighed] for name in _EXTREMES if name in of_cells},
        **shape,
    }
