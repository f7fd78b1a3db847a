"""The scikit-learn estimator around a model."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from lotus_od.compute.forks import fork_safe
from lotus_od.errors import LotusError
from lotus_od.inspected import Inspected
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.accepting import accepted
from lotus_od.model.choice import choose_detectors
from lotus_od.model.comparison import changes_in
from lotus_od.model.file import load_model, save_model
from lotus_od.model.fitted import Model
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.tables import ColumnDecision, ColumnOptions, Table, TableSource, as_table


class Lotus(OutlierMixin, BaseEstimator):
    """Find the wrong cells and the odd rows of a table, without labels.

    It follows PyOD's convention: a higher score is odder, and label 1 is an outlier.

    >>> X = np.random.default_rng(0).normal(size=(500, 4))
    >>> X[7, 2] = 12
    >>> model = Lotus().fit(X)
    >>> int(model.decision_scores_.argmax()), int(model.labels_[7])
    (7, 1)
    >>> model.inspect(X).findings[["row", "column", "kind"]].values.tolist()
    [[8, 'x2', 'range']]

    Parameters
    ----------
    method : "default", or "paper" to reproduce Algorithm 1 of the paper, which finds far less.
    knowledge : a `KnowledgeBase` or the path of one; the shipped one if None.
    contamination : the share of rows to flag. If None, those that are probably wrong.
    n_outliers : the number of rows to flag, in place of `contamination`.
    clean : whether the fitted rows are known to be good. None is then flagged, and new rows are
        held to them.
    entity, time : the columns that make series of the rows, in place of the detected ones.
    ignore, kinds, decimal, date_order : how to treat the columns; see `ColumnOptions`.
    neighbours : "transport", or "random" to measure what the distance is worth to the paper's rule.
    random_state : the seed of all sampling.

    Attributes
    ----------
    decision_scores_, labels_ : for each fitted row, its score, and 1 if it is flagged.
    threshold_ : rows that score above it are flagged.
    recommendation_ : the pipelines, their weights, and any known tables that match.
    columns_ : how each column was treated, and why.
    """

    def __init__(
        self,
        method: str = "default",
        *,
        knowledge: KnowledgeBase | str | PathLike[str] | None = None,
        contamination: float | None = None,
        n_outliers: int | None = None,
        clean: bool = False,
        entity: str | None = None,
        time: str | None = None,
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
        self.clean = clean
        self.entity = entity
        self.time = time
        self.ignore = ignore
        self.kinds = kinds
        self.decimal = decimal
        self.date_order = date_order
        self.neighbours = neighbours
        self.random_state = random_state

    @fork_safe
    def fit(self, X: Any, y: None = None) -> Self:
        """Learn what is usual in `X`, and score its rows. `y` is never looked at.

        `X` is an array, a pandas or polars frame, or a file from `tables.open_table`.
        """
        settings, table, knowledge = self._settings(), _as_rows(X), KnowledgeBase.of(self.knowledge)
        sample = FitSample.of(table, settings.columns, settings.seed)
        choice = choose_detectors(sample, knowledge, settings)
        return self._adopt(Model.fit(table, sample, choice, knowledge, settings)[0])

    @fork_safe
    def inspect(self, X: Any) -> Inspected:
        """The findings in `X`, with their causes, and each row's score, flag and reason.

        Unlike `decision_function`, it also compares the rows of `X` with each other, and so finds
        duplicates, spikes and the like. It also says how `X` as a whole differs from the
        fitted table.
        """
        check_is_fitted(self)
        table = _as_rows(X)
        model, _ = self._model.aligned(table)
        return Inspected.of(model.inspect(table), changes_in(table, model), X)

    @fork_safe
    def decision_function(self, X: Any) -> np.ndarray:
        """Score each row on its own. Columns are matched by name where they have names."""
        check_is_fitted(self)
        return self._model.score(_as_rows(X))

    def predict(self, X: Any) -> np.ndarray:
        """1 for each row that scores above `threshold_`, else 0."""
        return (self.decision_function(X) > self.threshold_).astype(int)

    def fit_predict(self, X: Any, y: None = None) -> np.ndarray:
        return self.fit(X).labels_

    @fork_safe
    def explain(self, X: Any) -> list[str]:
        """A reason for each row on its own, such as `amount 9,400 (typical 20-180)`."""
        check_is_fitted(self)
        return self._model.explain(as_table(X)) if _length(X) else []

    @fork_safe
    def feedback(self, X_rows: Any, is_outlier: Any) -> Self:
        """Learn from reviewed rows, and update the scores, the threshold and the reasons.

        Verdicts add to earlier ones; a later verdict on a row replaces the earlier.
        """
        check_is_fitted(self)
        verdicts = np.atleast_1d(np.asarray(is_outlier))
        if verdicts.size == 0 == _length(X_rows):
            return self
        table = as_table(X_rows)
        if verdicts.shape != (len(table),) or not np.isin(verdicts, [0, 1]).all():
            raise LotusError(f"is_outlier needs a 1 or a 0 for each of the {len(table):,} rows.")
        return self._adopt(self._model.corrected(table, verdicts.astype(bool)))

    @fork_safe
    def to_review(self, n: int = 10) -> np.ndarray:
        """The positions, from 0, of the `n` fitted rows to look at next, the best first.

        At first they are those with the highest scores. After `feedback`, they are the unreviewed
        rows that are likeliest to be outliers, or that least is known about.
        """
        check_is_fitted(self)
        if not isinstance(n, Integral) or n < 0:
            raise LotusError(f"n must be a whole number from 0 up, not {n!r}.")
        return self._model.to_review(int(n))

    @fork_safe
    def adapt(self, X: Any, decimal: str | None = None, date_order: str | None = None) -> list[str]:
        """Prepare to score `X`, which may be spelt differently or come from another period.

        A date column that has moved as a whole is from then on judged within its new period, so a
        date outside that stands out. Without this, any date up to five years ahead is ordinary.
        Returns the names of such columns.
        """
        check_is_fitted(self)
        spelling = ColumnOptions(decimal=decimal, date_order=date_order)
        model, moved = self._model.adapted(_as_rows(X), spelling)
        self._adopt(model)
        return moved

    @fork_safe
    def accept(self, X: Any, may_vary: Sequence[str] = ()) -> Self:
        """Take `X` as the new normal: fit on it, and keep the settings and the verdicts.

        From then on it is no change if the values of the columns `may_vary` shift.
        """
        check_is_fitted(self)
        knowledge = None if self.knowledge is None else KnowledgeBase.of(self.knowledge)
        columns = [may_vary] if isinstance(may_vary, str) else may_vary
        return self._adopt(accepted(self._model, _as_rows(X), knowledge, columns))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which holds up to 10,000 of the fitted rows, encoded."""
        check_is_fitted(self)
        save_model(self._model, Path(path).expanduser())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a saved model. No code in the file is run."""
        return cls.of(load_model(Path(path).expanduser()))

    @classmethod
    def of(cls, model: Model) -> Self:
        """The estimator around a fitted model."""
        settings = dict(vars(model.settings))
        del settings["may_vary"]
        settings |= vars(settings.pop("columns")) | {"random_state": settings.pop("seed")}
        return cls(**settings)._adopt(model)

    def _settings(self) -> Settings:
        chosen = self.get_params()
        del chosen["knowledge"]
        seed = chosen.pop("random_state")
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        return Settings.of(**chosen, seed=int(seed))

    def _adopt(self, model: Model) -> Self:
        self._model = model
        self.recommendation_, self.threshold_ = model.recommendation, model.threshold
        self.columns_: tuple[ColumnDecision, ...] = model.sample.encoder.columns
        self.n_features_in_ = len(self.columns_)
        if model.scores is not None:
            self.decision_scores_ = model.scores
            self.labels_ = (model.scores > model.threshold).astype(int)
        elif hasattr(self, "labels_"):
            # The model has only a sample of a large table, so cannot refresh these.
            del self.decision_scores_, self.labels_
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no more of the fitted rows than a saved model does."""
        state = dict(super().__getstate__())
        return state | {"_model": self._model.for_storing()} if "_model" in state else state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if not hasattr(self, "recommendation_"):
            return {"text/plain": repr(self)}
        from lotus_od.report.notebook import model_html

        return {"text/plain": repr(self), "text/html": model_html(self)}


def _length(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)  # A sparse matrix has no length.


def _as_rows(X: Any) -> Table | TableSource:
    return X if isinstance(X, TableSource) else as_table(X)
