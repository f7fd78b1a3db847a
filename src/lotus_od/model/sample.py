"""The rows that a model is fitted on."""

from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

import numpy as np

from lotus_od.changes.profile import Profile
from lotus_od.compute import content_key
from lotus_od.detectors.members import Reference
from lotus_od.detectors.spec import MAX_ROWS
from lotus_od.model.row_space import RowSpace
from lotus_od.similarity.signature import Signature, SketchSettings
from lotus_od.storage.codec import added_field
from lotus_od.tables import ColumnOptions, Encoded, Encoder, Table, TableSource, fit_sample
from lotus_od.tables.columns.typed import TypedTable
from lotus_od.tables.sampling import count_rows


@dataclass(frozen=True, eq=False)
class FitSample:
    """All rows of a small table, or a uniform sample of a large one, encoded.

    `positions` are its places among the table's `n_rows`; `faults` has a code for each row.
    """

    encoder: Encoder
    matrix: np.ndarray
    faults: np.ndarray
    positions: np.ndarray
    n_rows: int
    seed: int
    profile: Profile | None = added_field(None)

    @classmethod
    def of(cls, table: Table | TableSource, options: ColumnOptions, seed: int) -> "FitSample":
        rows, positions = fit_sample(table, MAX_ROWS, seed)
        n_rows = count_rows(table)
        encoder = Encoder.fit(rows, options, table)
        encoded = encoder.transform(rows)
        encoder = encoder.with_periods(encoded.values)
        profile = Profile.of(TypedTable.of(rows, encoder, encoded), encoder.periods)
        profile = replace(profile.for_storing(), file=file_key(table))
        return cls(encoder, encoded.matrix, fault_codes(encoded), positions, n_rows, seed, profile)

    def opened(self, strays: np.ndarray) -> "FitSample":
        return replace(self, encoder=self.encoder.opened(strays))

    @property
    def is_whole(self) -> bool:
        return len(self.matrix) == self.n_rows

    @property
    def key(self) -> str:
        """Tells what was measured on this sample from what was measured on another."""
        return content_key(self.matrix, self.encoder.output_to_input)[:12]

    def reference(self) -> Reference:
        return Reference(self.matrix, self.seed, self.encoder.nominal)

    @cached_property
    def row_space(self) -> RowSpace:
        return RowSpace.fit(self.reference())

    def signature(self, settings: SketchSettings) -> Signature:
        return Signature.of(self.matrix, self.encoder.output_to_input, settings)


def file_key(table: Table | TableSource) -> str:
    return content_key(ascii(table.path.name))[:12] if isinstance(table, TableSource) else ""


def fault_codes(encoded: Encoded) -> np.ndarray:
    """For each row, a number for the cells that the matrix cannot express, or 0 if it has none."""
    faults, codes = encoded.faults, np.zeros(len(encoded.matrix), np.uint64)
    kinds = zip(faults.columns, faults.descriptions, strict=True)
    numbers = [1 + crc32(f"{column} {what}".encode()) for column, what in kinds]
    np.add.at(codes, faults.rows, np.array(numbers, np.uint64))
    return codes
