"""GAMAOD for one labelled table."""

import secrets
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lotus_od.compute import Sandbox
from lotus_od.corpus.folder import checked_table
from lotus_od.errors import LotusError
from lotus_od.gamaod.evaluation import best_evaluation
from lotus_od.gamaod.evaluator import Evaluator
from lotus_od.gamaod.search import search_table
from lotus_od.gamaod.settings import SearchSettings


class GamaOD(BaseEstimator):
    """Finds the unsupervised pipeline whose scores best match a table's labels.

    The parameters are those of `SearchSettings`. Detectors see only `X`; `y`, in which 1 marks
    an outlier, judges them. After `fit`, `best_pipeline_` is the winner as plain data,
    `best_score_` its metric, and `evaluations_` everything tried, in order.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> X[:5] *= 20
    >>> GamaOD(max_evaluations=10, random_state=0).fit(X, np.arange(100) < 5).best_score_
    1.0
    """

    def __init__(
        self,
        search: str = SearchSettings.search,
        space: str = "paper",
        metric: str = SearchSettings.metric,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        timeout: float = SearchSettings.timeout,
        random_state: int | None = None,
        max_rows: int = SearchSettings.max_rows,
    ) -> None:
        self.search = search
        self.space = space
        self.metric = metric
        self.max_evaluations = max_evaluations
        self.max_seconds = max_seconds
        self.timeout = timeout
        self.random_state = random_state
        self.max_rows = max_rows

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        params = self.get_params()
        space, seed = params.pop("space"), params.pop("random_state")
        seed = secrets.randbits(32) if seed is None else seed
        settings = SearchSettings(spaces=(space,), seed=seed, **params)
        try:
            rows = np.asarray(X, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise LotusError(f"GamaOD needs X to be a table of numbers: {error}") from error
        table = checked_table("X", "X", rows, np.asarray(y))
        with Sandbox() as sandbox:
            sample = table.sample(settings.max_rows, settings.seed)
            self.evaluations_ = search_table(sample, Evaluator(settings, sandbox))
        best = best_evaluation(self.evaluations_, settings.metric)
        if best.error:
            raise LotusError(
                f"No pipeline gave scores; raise the budget. {best.pipeline}: {best.error}"
            )
        self.best_pipeline_ = best.pipeline
        self.best_score_ = best.fitness(settings.metric)
        return self
