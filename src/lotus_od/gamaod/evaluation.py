"""The record of one pipeline tried on one sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, nan

from lotus_od.detectors.spec import PipelineSpec


@dataclass(frozen=True)
class Evaluation:
    """How `pipeline` did on a sample of `rows` rows. After an `error` both metrics are NaN.

    `seconds` is processor time. Work that pipelines share is charged to the first that needs it.
    """

    pipeline: PipelineSpec
    rows: int
    roc_auc: float = nan
    average_precision: float = nan
    seconds: float = 0.0
    error: str | None = None

    def fitness(self, metric: str) -> float:
        """The metric, with a failure below every success."""
        return -inf if self.error else getattr(self, metric)


def best_evaluation(evaluations: Iterable[Evaluation], metric: str) -> Evaluation:
    """The best of those on the largest sample, since scores on fewer rows do not compare."""
    return max(evaluations, key=lambda evaluation: (evaluation.rows, evaluation.fitness(metric)))
