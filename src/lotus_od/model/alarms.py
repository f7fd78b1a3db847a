"""Rows that are flagged whatever the detectors make of them."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any
from zlib import crc32

import numpy as np

from lotus_od.detectors.members import Reference
from lotus_od.model.fences import Fences
from lotus_od.model.relations import Relations
from lotus_od.model.reviewed import Verdicts
from lotus_od.tables import Encoded


@dataclass(frozen=True, eq=False)
class Alarms:
    """A crossed fence, a broken relation or a faulty cell, unless verdicts have excused it."""

    fences: Fences
    relations: tuple[Relations, ...]
    excused_bounds: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    excused_faults: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))

    @classmethod
    def fit(cls, matrix: np.ndarray, reference: Reference) -> "Alarms":
        fences = Fences.fit(reference.units.apply(matrix))
        # Whether a category is too rare is for the encoder to say, as a fault.
        fences.low[reference.nominal], fences.high[reference.nominal] = -np.inf, np.inf
        return cls(fences, Relations.find(reference))

    def raised(self, rows: np.ndarray, faults: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which rows have a cell that is wrong on its own, and which break a relation."""
        crossed = self._crossed(rows)
        crossed[:, self.excused_bounds] = False
        fences, relations = np.hsplit(crossed, [rows.shape[1]])
        faulty = (faults > 0) & ~np.isin(faults, self.excused_faults)
        return fences.any(axis=1) | faulty, np.asarray(relations.any(axis=1))

    def excusing(self, verdicts: Verdicts) -> "Alarms":
        """Silence each alarm that was dismissed twice or more, and more often than upheld."""

        def dismissed(raised: np.ndarray) -> np.ndarray:
            false, true = (raised[verdicts.is_outlier == kind].sum(axis=0) for kind in (0, 1))
            return np.flatnonzero((false >= 2) & (false > true))

        codes = np.unique(verdicts.faults)
        return replace(
            self,
            excused_bounds=dismissed(self._crossed(verdicts.rows)),
            excused_faults=codes[dismissed(verdicts.faults[:, None] == codes)],
        )

    def _crossed(self, rows: np.ndarray) -> np.ndarray:
        return np.hstack(
            [self.fences.crossed(rows), *(each.crossed(rows) for each in self.relations)]
        )

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Alarms":
        relations = tuple(map(Relations.from_state, state["relations"]))
        excused = state["excused_bounds"], state["excused_faults"]
        return cls(Fences(**state["fences"]), relations, *excused)


def fault_codes(encoded: Encoded) -> np.ndarray:
    """For each row, a number for what is wrong in which of its cells, or 0 if nothing is."""
    faults, codes = encoded.faults, np.zeros(len(encoded.matrix), np.uint64)
    kinds = zip(faults.columns, faults.descriptions, strict=True)
    numbers = [1 + crc32(f"{column} {what}".encode()) for column, what in kinds]
    np.add.at(codes, faults.rows, np.array(numbers, np.uint64))
    return codes
