"""How likely a cell is to be wrong, and a row to be worth a look."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lotus_od.checks.evidence import SUSPECT, Features
from lotus_od.checks.support.deviations import Tails
from lotus_od.weighing.suspects import Suspects, as_matrix
from lotus_od.weighing.trees import Trees

_NEGLIGIBLE = 0.002


@dataclass(frozen=True, eq=False)
class Weigher:
    """One set of trees weighs each suspect cell. Another weighs each row, from its cells'
    probabilities and the whole-row detectors' score. `tables` are those that both learnt from."""

    cells: Trees
    rows: Trees
    tables: tuple[str, ...]

    def weigh(
        self, suspects: Suspects, oddness: np.ndarray, tails: Tails, shape: Features
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each suspect cell, and of each row."""
        matrix = suspects.matrix(self.cells.names)
        cells = self.cells.probabilities(matrix)
        of_cells = dict(zip(self.cells.names, matrix.T, strict=True)) | {"probability": cells}
        weighed, features = row_features(suspects.rows, of_cells, oddness, tails, shape)
        rows = np.zeros(len(oddness))
        rows[weighed] = self.rows.probabilities(
            np.ascontiguousarray(as_matrix(features, self.rows.names, len(weighed)))
        )
        # A stretch's rows are as likely wrong as the stretch is, whatever else they hold.
        in_stretch = np.flatnonzero(suspects.feature("stretch"))
        np.maximum.at(rows, suspects.rows[in_stretch], cells[in_stretch])
        return cells, rows


def row_features(
    rows: np.ndarray,
    of_cells: Mapping[str, np.ndarray],
    oddness: np.ndarray,
    tails: Tails,
    shape: Features,
) -> tuple[np.ndarray, Features]:
    """The rows worth weighing, and their features, from those of the suspects in `rows`."""

    def most(name: str) -> np.ndarray:
        highest = np.zeros(len(oddness))
        np.maximum.at(highest, rows, np.asarray(of_cells.get(name, np.zeros(len(rows))), float))
        return highest

    probabilities, likeliest = of_cells["probability"], most("probability")
    total, count = (np.bincount(rows, each, len(oddness)) for each in (probabilities, None))
    weighed = np.flatnonzero((likeliest > _NEGLIGIBLE) | (oddness > SUSPECT))
    of_oddness = tails.features(oddness[weighed].clip(1e-9))
    return weighed, {
        "likeliest_cell": likeliest[weighed],
        "all_cells": total[weighed],
        "suspects": count[weighed],
        **{f"oddness.{name}": values for name, values in of_oddness.items()},
        **{
            name: most(name)[weighed]
            for name in ("range.widths_outside", "range.lead", "range.strength")
        },
        **shape,
    }
