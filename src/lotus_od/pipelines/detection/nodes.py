from collections.abc import Mapping
from typing import Any

import pandas as pd

from lotus_od.detection import fit_and_inspect
from lotus_od.errors import LotusError
from lotus_od.estimator import Lotus
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.choice import choose_from
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.results import Results
from lotus_od.selection import Distance
from lotus_od.selection.recommendation import read_recommendation
from lotus_od.storage.codec import encode
from lotus_od.tables import TableSource


def choose(
    distances: pd.DataFrame,
    sample: FitSample,
    knowledge: KnowledgeBase,
    method: str,
) -> dict[str, Any]:
    """Pick the detectors, and pair the columns with those of the team's matching tables."""
    if set(distances["table"]) != {sample.key}:
        raise LotusError(
            "The distances are those of another table, seed or choice of columns. "
            "Run the featurization and distance pipelines with the same parameters first."
        )
    measured = [Distance(**row) for row in distances.drop(columns="table").to_dict("records")]
    return encode(choose_from(measured, sample, knowledge, method))


def fit_and_score(
    table: TableSource,
    sample: FitSample,
    recommendation: Mapping[str, Any],
    knowledge: KnowledgeBase,
    settings: Settings,
    label: str | None,
    verdicts: TableSource | None,
) -> tuple[Results, Lotus]:
    """Fit the checks and the detectors, learn from any verdicts, and inspect every row."""
    choice = read_recommendation(recommendation)
    results = fit_and_inspect(table, sample, choice, knowledge, settings, label, verdicts)
    return results, Lotus.of(results.model)


def publish(results: Results) -> tuple[Results, Results, dict[str, Any]]:
    """The scores, the findings and the summary. The first two datasets draw what they need."""
    return results, results, results.summary()
