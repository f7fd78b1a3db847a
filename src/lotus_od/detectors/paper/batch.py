"""The paper's configurations on one table, sharing whatever work they have in common."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from lotus_od.detectors.paper.fitted import as_rows, fit_paper
from lotus_od.detectors.paper.forests import SharedForests
from lotus_od.detectors.paper.histograms import SharedHistograms
from lotus_od.detectors.paper.kernels import SharedKernels
from lotus_od.detectors.paper.neighbours import SharedNeighbours
from lotus_od.detectors.spaces import PAPER, grid
from lotus_od.detectors.spec import PipelineSpec

_SHARED = frozenset(grid(PAPER))


def score_paper(
    specs: Iterable[PipelineSpec], X: np.ndarray, seed: int
) -> Iterator[tuple[PipelineSpec, np.ndarray | Exception]]:
    """Yield PyOD's scores for each spec, or its error. One outside the grid is fitted alone."""
    X = as_rows(X)
    neighbours, histograms = SharedNeighbours(X), SharedHistograms(X, seed)
    scorers: dict[str, Callable[..., np.ndarray]] = {
        "ABOD": neighbours.abod,
        "COF": neighbours.cof,
        "HBOS": histograms.hbos,
        "IForest": SharedForests(X, seed).iforest,
        "KNN": neighbours.knn,
        "LODA": histograms.loda,
        "LOF": neighbours.lof,
        "OCSVM": SharedKernels(X).ocsvm,
    }
    for spec in specs:
        outcome: np.ndarray | Exception
        try:
            if spec in _SHARED:
                outcome = scorers[spec.detector](**spec.params)
            else:
                outcome = fit_paper(spec, X, seed).train_scores
        except Exception as error:
            outcome = error
        yield spec, outcome
