"""The checks and the whole-row detectors, fitted to one table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks import Checks, Evidence
from lotus_od.checks.support.deviations import Tails
from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.members import Units
from lotus_od.model.clean import for_clean_rows
from lotus_od.model.ensemble import Ensemble
from lotus_od.model.incidents import KnownIncidents, Resemblance, resemblance
from lotus_od.model.ranking import Ranking
from lotus_od.model.sample import FitSample, fault_codes
from lotus_od.selection import Recommendation
from lotus_od.storage.codec import added_field
from lotus_od.tables import Encoder, Table, TableSource, fit_sample
from lotus_od.tables.columns.typed import TypedTable
from lotus_od.weighing import Suspects
from lotus_od.weighing.ranker import Ranker

# The checks see more rows than the detectors do, so that small groups are known too.
MAX_CHECK_ROWS, _MAX_CHECK_CELLS = 200_000, 2_000_000


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows of a table: typed for the checks, and in the detectors' units with their score.

    `oddness` is the detectors' score, and `ranking` what the ranker makes of it.
    """

    table: TypedTable
    rows: np.ndarray
    faults: np.ndarray
    oddness: np.ndarray
    ranking: np.ndarray
    resemblance: Resemblance | None
    strays: np.ndarray


@dataclass(frozen=True, eq=False)
class Examiner:
    """`tails` are those of the detectors' scores; `shape` gives the size of the fitted table."""

    units: Units
    ensemble: Ensemble
    tails: Tails
    checks: Checks
    shape: dict[str, float]
    ranking: Ranking | None = added_field(None)
    incidents: tuple[KnownIncidents, ...] = added_field(())

    @classmethod
    def fit(
        cls,
        table: Table | TableSource,
        sample: FitSample,
        recommendation: Recommendation,
        ranker: Ranker | None = None,
        clean: bool = False,
    ) -> tuple[Self, Recommendation]:
        """Also returns the recommendation as it was carried out."""
        reference, encoder = sample.reference(), sample.encoder
        if clean:  # The nearer the neighbours that count, the more rows it takes to have them.
            recommendation, ranker = for_clean_rows(recommendation), None
            reference.detector_rows *= 4
        ensemble, as_fitted, scores = Ensemble.fit(recommendation, reference)
        most = np.clip(_MAX_CHECK_CELLS // len(encoder.columns), len(sample.matrix), MAX_CHECK_ROWS)
        rows, _ = fit_sample(table, int(most), sample.seed)
        typed = TypedTable.of(rows, encoder, encoder.transform(rows))
        shape = {"n_rows": float(typed.n_rows), "n_columns": float(len(encoder.coders))}
        ranking = Ranking.fit(ranker or Ranker(), reference, scores)
        checks = Checks.fit(typed)
        return cls(reference.units, ensemble, Tails.fit(scores), checks, shape, ranking), as_fitted

    def read(self, table: Table, encoder: Encoder) -> Part:
        encoded = encoder.transform(table)
        rows = self.units.apply(encoded.matrix)
        typed = self.checks.prepare(TypedTable.of(table, encoder, encoded))
        oddness = by_blocks(self.ensemble.score, rows)
        found = resemblance(self.incidents, encoded.matrix) if self.incidents else None
        ranking = self.rank(rows, oddness)
        return Part(typed, rows, fault_codes(encoded), oddness, ranking, found, encoded.strays)

    def rank(self, rows: np.ndarray, oddness: np.ndarray) -> np.ndarray:
        return by_blocks(self.ranking.score, rows, oddness) if self.ranking else oddness

    def suspects(self, part: Part, evidence: list[Evidence]) -> Suspects:
        return Suspects.gather(evidence, len(part.rows), self.shape)
