"""The estimator that Python users, the command line and the Kedro pipelines share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self
from zlib import crc32

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from lotus_od.errors import LotusError, require_known
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.fitted import Model
from lotus_od.model.sample import MAX_ROWS, FitSample
from lotus_od.selection import Distance, Recommendation, distances_for, recommend
from lotus_od.tables import (
    ColumnDecision,
    ColumnOptions,
    Encoder,
    Table,
    TableSource,
    as_table,
    fit_sample,
)

# A saved model keeps the scores of the fitted rows up to this many.
_MAX_SAVED_SCORES = 200_000


class Lotus(OutlierMixin, BaseEstimator):
    """Find the odd rows of a table with what worked on similar labelled tables.

    It follows PyOD's convention: a higher score is odder, and label 1 is an outlier.

    >>> X = np.random.default_rng(0).normal(size=(500, 4))
    >>> X[7, 2] = 12
    >>> model = Lotus().fit(X)
    >>> int(model.decision_scores_.argmax()), int(model.labels_[7])
    (7, 1)
    >>> model.explain(X[[7]])[0].startswith("x2 12 (typical ")
    True

    Parameters
    ----------
    method : "default" for a small ensemble, or "paper" for Algorithm 1 of the paper.
    knowledge : a `KnowledgeBase` or the path of one; the shipped one if None.
    contamination : the share of rows to flag. If None, the threshold follows the scores.
    n_outliers : the number of rows to flag, in place of `contamination`.
    ignore, kinds, decimal, date_order : how to treat the columns; see `ColumnOptions`.
    neighbours : "transport", or "random" to measure what the distance is worth.
    random_state : the seed of all sampling.

    Attributes
    ----------
    decision_scores_, labels_ : for each fitted row, its score, and 1 if it is flagged.
    threshold_ : rows that score above it are flagged.
    recommendation_ : the pipelines, their weights, and the nearest known tables.
    columns_ : how each column was treated, and why.
    """

    def __init__(
        self,
        method: str = "default",
        *,
        knowledge: KnowledgeBase | str | PathLike[str] | None = None,
        contamination: float | None = None,
        n_outliers: int | None = None,
        ignore: Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        neighbours: str = "transport",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.method = method
        self.knowledge = knowledge
        self.contamination = contamination
        self.n_outliers = n_outliers
        self.ignore = ignore
        self.kinds = kinds
        self.decimal = decimal
        self.date_order = date_order
        self.neighbours = neighbours
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Choose detectors for `X` and score its rows. `y` is never looked at.

        `X` is an array, a pandas or polars frame, or a file from `tables.open_table`.
        """
        require_known("kind of neighbours", self.neighbours, ("transport", "random"))
        table, knowledge = _as_rows(X), KnowledgeBase.of(self.knowledge)
        sample = self.sample(table)
        signature = sample.signature(knowledge.sketch_settings(sample.seed))
        distances = distances_for(signature, knowledge, self.method)
        if self.neighbours == "random":
            distances = _shuffled(distances, sample)
        choice = recommend(distances, knowledge, self.method, signature.n_features)
        return self.fit_recommended(table, sample, choice)

    def sample(self, table: Table | TableSource) -> FitSample:
        """The first step of `fit`: draw and encode the rows to fit on."""
        self._check_threshold_settings()
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        elif not 0 <= int(seed) < 2**32:
            raise LotusError(f"The seed must be from 0 to {2**32 - 1:,}, not {seed}.")
        return FitSample.of(table, self._column_options(), int(seed))

    def fit_recommended(
        self, table: Table | TableSource, sample: FitSample, recommendation: Recommendation
    ) -> Self:
        """The last step of `fit`: fit what was recommended, and score the table."""
        self._adopt(Model.fit(sample, recommendation))
        self._table: Table | TableSource | None = None if sample.is_whole else table
        return self._rescore()

    def decision_function(self, X: Any) -> np.ndarray:
        """Score rows. Columns are matched by name where they have names."""
        check_is_fitted(self)
        return self._model.score(_as_rows(X))

    def predict(self, X: Any) -> np.ndarray:
        """1 for each row that scores above `threshold_`, else 0."""
        return (self.decision_function(X) > self.threshold_).astype(int)

    def fit_predict(self, X: Any, y: None = None) -> np.ndarray:
        return self.fit(X).labels_

    def explain(self, X: Any) -> list[str]:
        """For each row, the cells that raise its score most: `amount 9,400 (typical 20-180)`."""
        check_is_fitted(self)
        return self._model.explain(as_table(X)) if len(X) else []

    def feedback(self, X_rows: Any, is_outlier: Any) -> Self:
        """Learn from reviewed rows, and update the scores, the threshold and the reasons.

        Verdicts add to earlier ones; a later verdict on a row replaces the earlier.
        """
        check_is_fitted(self)
        verdicts = np.atleast_1d(np.asarray(is_outlier))
        if verdicts.size == 0 == len(X_rows):
            return self
        table = as_table(X_rows)
        if verdicts.shape != (len(table),) or not np.isin(verdicts, [0, 1]).all():
            raise LotusError(f"is_outlier needs a 1 or a 0 for each of the {len(table):,} rows.")
        self._adopt(self._model.corrected(table, verdicts.astype(bool)))
        return self._rescore()

    def adapt(self, X: Any, decimal: str | None = None, date_order: str | None = None) -> list[str]:
        """Prepare to score `X`, which may be spelt differently or come from another period.

        A date column that has moved as a whole is from then on judged within its new period.
        Returns the names of such columns.
        """
        check_is_fitted(self)
        sample = self._model.sample
        encoder = sample.encoder.respelt(ColumnOptions(decimal=decimal, date_order=date_order))
        encoder, moved = encoder.aligned(fit_sample(_as_rows(X), MAX_ROWS, sample.seed)[0])
        self._adopt(replace(self._model, sample=replace(sample, encoder=encoder)))
        self._table = None  # The fitted table is of the old period and spelling.
        return moved

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which holds up to 10,000 of the fitted rows, encoded."""
        check_is_fitted(self)
        settings = self.get_params() | {"knowledge": None, "random_state": self._model.sample.seed}
        settings |= vars(self._column_options())
        scores = getattr(self, "decision_scores_", None)
        kept = scores if self._model.sample.n_rows <= _MAX_SAVED_SCORES else None
        extras = {"settings": settings, "threshold": self.threshold_, "scores": kept}
        self._model.save(Path(path).expanduser(), extras)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a saved model. No code in the file is run."""
        model, extras = Model.load(Path(path).expanduser())
        self = cls(**extras["settings"])
        self._adopt(model)
        self._table = None
        self._publish(extras["scores"], extras["threshold"])
        return self

    @property
    def encoder_(self) -> Encoder:
        return self._model.sample.encoder

    def _column_options(self) -> ColumnOptions:
        return ColumnOptions(self.ignore, self.kinds or {}, self.decimal, self.date_order)

    def _adopt(self, model: Model) -> None:
        self._model = model
        self.recommendation_ = model.recommendation
        self.columns_: tuple[ColumnDecision, ...] = model.sample.encoder.columns
        self.n_features_in_ = len(self.columns_)

    def _rescore(self) -> Self:
        model = self._model
        scores, n_rows = model.score_fitted(self._table), model.sample.n_rows
        share = self.contamination if self.n_outliers is None else self.n_outliers / n_rows
        cut = model.scorer.threshold(scores, share)
        self._publish(scores if len(scores) == n_rows else None, cut)
        return self

    def _publish(self, scores: np.ndarray | None, threshold: float) -> None:
        self.threshold_ = threshold
        if scores is not None:
            self.decision_scores_, self.labels_ = scores, (scores > threshold).astype(int)
        elif hasattr(self, "labels_"):
            # A loaded model has only a sample of a large table, so cannot refresh these.
            del self.decision_scores_, self.labels_

    def _check_threshold_settings(self) -> None:
        share, count = self.contamination, self.n_outliers
        if share is not None and count is not None:
            raise LotusError("Give either contamination or n_outliers, not both.")
        if share is not None and not (isinstance(share, Real) and 0 < share <= 0.5):
            raise LotusError(f"contamination is a share above 0 and up to 0.5, not {share!r}.")
        if count is not None and not (isinstance(count, Integral) and int(count) >= 0):
            raise LotusError(f"n_outliers is a whole number from 0 up, not {count!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if not hasattr(self, "recommendation_"):
            return {"text/plain": repr(self)}
        from lotus_od.report.notebook import model_html

        return {"text/plain": repr(self), "text/html": model_html(self)}


def _as_rows(X: Any) -> Table | TableSource:
    return X if isinstance(X, TableSource) else as_table(X)


def _shuffled(distances: list[Distance], sample: FitSample) -> list[Distance]:
    """The same transport distances, dealt to the known tables at random."""
    rng = np.random.default_rng([sample.seed, crc32(sample.matrix[0].tobytes())])
    names = rng.permutation([distance.other for distance in distances]).tolist()
    pairs = zip(distances, names, strict=True)
    return [replace(each, other=name, column_mismatch=np.inf) for each, name in pairs]
