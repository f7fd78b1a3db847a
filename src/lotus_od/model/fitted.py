"""A fitted model and its file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from lotus_od.errors import LotusError
from lotus_od.model.alarms import fault_codes
from lotus_od.model.reasons import Explainer
from lotus_od.model.sample import FitSample
from lotus_od.model.scorers import SCORERS, DefaultScorer, PaperScorer, Scorer
from lotus_od.selection import Recommendation
from lotus_od.storage.archive import read_archive, write_archive
from lotus_od.tables import Table, TableSource

FORMAT = "model", 1


@dataclass(frozen=True, eq=False)
class Model:
    sample: FitSample
    recommendation: Recommendation
    scorer: Scorer

    @classmethod
    def fit(cls, sample: FitSample, recommendation: Recommendation) -> "Model":
        scorer, as_fitted = SCORERS[recommendation.method].fit(sample, recommendation)
        return cls(sample, as_fitted, scorer)

    def score(self, table: Table | TableSource) -> np.ndarray:
        encoded = map(self.sample.encoder.transform, chunks_of(table, "Scoring"))
        return np.concatenate([self.scorer.score(e.matrix, fault_codes(e)) for e in encoded])

    def score_fitted(self, table: Table | TableSource | None) -> np.ndarray:
        """The scores of the table that was fitted, or of its sample where it is not at hand."""
        if table is None or self.sample.is_whole:
            return self.scorer.sample_scores(self.sample)
        scores = self.score(table)
        if isinstance(self.scorer, PaperScorer):
            scores[self.sample.positions] = self.scorer.sample_scores(self.sample)
        return scores

    def explain(self, table: Table) -> list[str]:
        return self._explainer.explain(table, self.scorer.score_on_merit) if len(table) else []

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.sample)

    def corrected(self, table: Table, is_outlier: np.ndarray) -> "Model":
        if not isinstance(self.scorer, DefaultScorer):
            raise LotusError("The paper's method takes no verdicts. Use the default method.")
        encoded = self.sample.encoder.transform(table)
        scorer = self.scorer.corrected(
            self.sample, encoded.matrix, fault_codes(encoded), is_outlier
        )
        return replace(self, scorer=scorer)

    def save(self, path: Path, extras: dict[str, Any]) -> None:
        content = {
            "sample": self.sample.state(),
            "recommendation": self.recommendation.state(),
            "scorer": self.scorer.state(),
        }
        write_archive(path, *FORMAT, content | extras)

    @classmethod
    def load(cls, path: Path) -> tuple["Model", dict[str, Any]]:
        """The model, and the extras that were saved with it."""
        content = read_archive(path, *FORMAT)
        sample = FitSample.from_state(content.pop("sample"))
        recommendation = Recommendation.from_state(content.pop("recommendation"))
        scorer = SCORERS[recommendation.method].from_state(content.pop("scorer"), sample)
        return cls(sample, recommendation, scorer), content


def chunks_of(table: Table | TableSource, activity: str) -> Iterator[Any]:
    """A file's chunks, with a progress bar if they take a while; a table in memory whole."""
    if not isinstance(table, TableSource):
        yield table
        return
    with tqdm(desc=activity, total=table.n_rows, unit=" rows", unit_scale=True, delay=2) as bar:
        for chunk in table.chunks():
            yield chunk
            bar.update(len(chunk))
