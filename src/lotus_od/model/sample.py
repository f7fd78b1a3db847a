"""The rows that a model is fitted on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lotus_od.detectors.paper import MAX_ROWS
from lotus_od.similarity.signature import Signature, SketchSettings
from lotus_od.tables import ColumnOptions, Encoder, Table, TableSource, fit_positions


@dataclass(frozen=True, eq=False)
class FitSample:
    """All rows of a small table, or a uniform sample of a large one, encoded.

    `positions` are its places among the table's `n_rows`; `faulty` are its rows with a fault.
    """

    encoder: Encoder
    matrix: np.ndarray
    faulty: np.ndarray
    positions: np.ndarray
    n_rows: int
    seed: int

    @classmethod
    def of(cls, table: Table | TableSource, options: ColumnOptions, seed: int) -> "FitSample":
        positions = fit_positions(table, MAX_ROWS, seed)
        if isinstance(table, TableSource):
            rows, n_rows = table.take(positions), table.n_rows
        else:
            rows, n_rows = table[positions], len(table)
        encoder = Encoder.fit(rows, options)
        encoded = encoder.transform(rows)
        return cls(encoder, encoded.matrix, encoded.faults.rows, positions, n_rows, seed)

    @property
    def is_whole(self) -> bool:
        return len(self.matrix) == self.n_rows

    def signature(self, settings: SketchSettings) -> Signature:
        return Signature.of(self.matrix, self.encoder.output_to_input, settings)

    def state(self) -> dict[str, Any]:
        return vars(self) | {"encoder": self.encoder.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "FitSample":
        encoder: Any = Encoder.from_state(state["encoder"])
        return cls(**state | {"encoder": encoder})
