"""Scoring one table with many pipelines at once."""

from collections.abc import Iterable, Iterator

import numpy as np

from lotus_od.detectors.paper.batch import score_paper
from lotus_od.detectors.spec import PipelineSpec


def score_batch(
    specs: Iterable[PipelineSpec], X: np.ndarray, seed: int
) -> Iterator[tuple[PipelineSpec, np.ndarray | Exception]]:
    """Fit each pipeline on `X` and yield its scores for those rows, or the error it met.

    The search relies on two things. Results come in the order of `specs`, so that a hang is
    laid at the right door. And they do not depend on the rest of the batch, so can be cached.
    """
    yield from score_paper(specs, X, seed)
