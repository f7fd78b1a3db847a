from collections.abc import Mapping
from typing import Any

import pandas as pd

from lotus_od.detection import fitted_findings
from lotus_od.errors import LotusError
from lotus_od.estimator import Lotus
from lotus_od.findings import Findings
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.sample import FitSample
from lotus_od.selection import Distance, Recommendation, recommend
from lotus_od.tables import TableSource


def choose(
    distances: pd.DataFrame,
    sample: FitSample,
    knowledge: KnowledgeBase,
    method: str,
) -> dict[str, Any]:
    """Pick the detectors that worked on the nearest labelled tables."""
    if set(distances["table"]) != {sample.key}:
        raise LotusError(
            "The distances are those of another table, seed or choice of columns. "
            "Run the featurization and distance pipelines with the same parameters first."
        )
    measured = [Distance(**row) for row in distances.drop(columns="table").to_dict("records")]
    return recommend(measured, knowledge, method, sample.matrix.shape[1]).state()


def fit_and_score(
    estimator: Lotus,
    table: TableSource,
    sample: FitSample,
    recommendation: Mapping[str, Any],
    label: str | None,
    verdicts: TableSource | None,
) -> tuple[Findings, Lotus]:
    """Fit them without labels, score every row, and learn from any verdicts."""
    model = estimator.fit_recommended(table, sample, Recommendation.from_state(recommendation))
    return fitted_findings(model, table, label, verdicts), model


def as_scores(findings: Findings) -> Findings:
    """The dataset draws the rows and their reasons from the findings, a chunk at a time."""
    return findings
