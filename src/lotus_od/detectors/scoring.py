"""Scoring one table with many pipelines at once."""

from collections.abc import Iterable, Iterator

import numpy as np

from lotus_od.compute import source_hash
from lotus_od.detectors.members import score_members
from lotus_od.detectors.paper.batch import score_paper
from lotus_od.detectors.spaces import PAPER
from lotus_od.detectors.spec import PipelineSpec


def score_batch(
    specs: Iterable[PipelineSpec], X: np.ndarray, seed: int
) -> Iterator[tuple[PipelineSpec, np.ndarray | Exception]]:
    """Fit each pipeline on `X` and yield its scores for those rows, or the error it met.

    The search relies on two things. Results come in the order of `specs`, so that a hang is
    laid at the right door. And they do not depend on the rest of the batch, so can be cached.
    """
    specs = list(specs)
    paper = score_paper([spec for spec in specs if spec.detector in PAPER], X, seed)
    members = score_members([spec for spec in specs if spec.detector not in PAPER], X, seed)
    for spec in specs:
        yield next(paper if spec.detector in PAPER else members)


def code_behind(spec: PipelineSpec) -> str:
    """A hash of the code that scores `spec`, for the keys of cached results."""
    return source_hash("detectors/paper" if spec.detector in PAPER else "detectors/members")
