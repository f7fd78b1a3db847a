"""A simulated analyst who reviews the rows that a method offers, and tells it each verdict."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import lotus_od
from lotus_od.compute import content_key, source_hash
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.corpus.suites import MACRODATA, Suites
from lotus_od.errors import require_extra
from lotus_od.evaluation.baselines import pyod_default, pyod_version
from lotus_od.evaluation.jobs import Job, Runner
from lotus_od.evaluation.learners import lotus_inputs
from lotus_od.evaluation.protocol import Fold, Protocol, leave_out
from lotus_od.evaluation.trials import Samples

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase


@dataclass(frozen=True, eq=False)
class Offer:
    """A method's scores, and the rows that it wants reviewed first if not the highest."""

    scores: np.ndarray
    order: np.ndarray | None = None

    def unreviewed(self, reviewed: np.ndarray) -> np.ndarray:
        order = np.argsort(-self.scores, kind="stable")
        if self.order is not None:
            order = np.append(self.order, order[~np.isin(order, self.order)])
        return order[~np.isin(order, reviewed)]


# The first offer, and a function from all rows reviewed so far and their verdicts to the next.
Ranking = tuple[Offer, Callable[[np.ndarray, np.ndarray], Offer]]
Ranker = Callable[[np.ndarray, Fold, int], Ranking]
_OFFERED = 100
YARDSTICK = "IForest (no verdicts)"


@dataclass(frozen=True)
class Analyst:
    """Reviews `rows_per_round` rows `rounds` times; `wrong_share` of the verdicts are wrong."""

    rounds: int = 30
    rows_per_round: int = 1
    wrong_share: float = 0.0

    def review(self, ranking: Ranking, y: np.ndarray, seed: int) -> dict[str, float]:
        """True outliers found, and ROC AUC before and after on the rows left unreviewed."""
        first, update = ranking
        budget = self.rounds * self.rows_per_round
        wrong = np.random.default_rng(seed).permutation(budget) < round(self.wrong_share * budget)
        offer, reviewed = first, np.empty(0, dtype=int)
        for _ in range(self.rounds):
            reviewed = np.append(reviewed, offer.unreviewed(reviewed)[: self.rows_per_round])
            offer = update(reviewed, (y[reviewed] == 1) ^ wrong[: len(reviewed)])
        rest = np.delete(np.arange(len(y)), reviewed)
        return {
            "found": int(y[reviewed].sum()),
            "roc_auc_before": _roc_auc(y[rest], first.scores[rest]),
            "roc_auc_after": _roc_auc(y[rest], offer.scores[rest]),
        }


def _roc_auc(y: np.ndarray, scores: np.ndarray) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(y, scores)) if 0 < y.sum() < len(y) else np.nan


def _lotus(X: np.ndarray, fold: Fold, seed: int) -> Ranking:
    model = lotus_od.Lotus(knowledge=fold.knowledge, random_state=seed).fit(X)

    def update(rows: np.ndarray, verdicts: np.ndarray) -> Offer:
        model.feedback(X[rows], verdicts)  # a repeated verdict replaces itself
        return Offer(model.decision_scores_, model.to_review(_OFFERED))

    return Offer(model.decision_scores_), update


def _iforest(X: np.ndarray, fold: Fold, seed: int) -> Ranking:
    offer = Offer(pyod_default("IForest", X, fold, seed).scores)
    return offer, lambda rows, verdicts: offer


def _coniferest(name: str, X: np.ndarray, _: Fold, seed: int) -> Ranking:
    from coniferest.aadforest import AADForest
    from coniferest.label import Label
    from coniferest.pineforest import PineForest

    X = np.ascontiguousarray(X)
    forest = {"pine": PineForest, "aad": AADForest}[name](n_jobs=1, random_seed=seed).fit(X)

    def update(rows: np.ndarray, verdicts: np.ndarray) -> Offer:
        forest.fit_known(X, X[rows], np.where(verdicts, Label.ANOMALY, Label.REGULAR))
        return Offer(-forest.score_samples(X))

    return Offer(-forest.score_samples(X)), update


# Each with what its results depend on, as for a `Method`.
RANKERS: dict[str, tuple[Ranker, Callable[[Fold], str | tuple]]] = {
    "LOTUS": (_lotus, lotus_inputs),
    "coniferest PineForest": (partial(_coniferest, "pine"), lambda _: version("coniferest")),
    "coniferest AADForest": (partial(_coniferest, "aad"), lambda _: version("coniferest")),
    YARDSTICK: (_iforest, pyod_version),
}


def simulate_reviews(
    suites: Suites,
    knowledge: "KnowledgeBase",
    analysts: Sequence[Analyst],
    protocol: Protocol,
    runner: Runner,
) -> pd.DataFrame:
    """One row for each suite, table, analyst and method, on the first seed and without the table's
    group."""
    require_extra("coniferest", "study")
    protocol, code = (
        replace(protocol, seeds=protocol.seeds[:1]),
        source_hash("evaluation/analyst.py"),
    )
    rows, jobs = [], []
    for suite, tables in suites.items():
        samples = Samples(tables, protocol)
        for table in tables:
            fold = Fold(table.name, leave_out(knowledge, table, "group"))
            # On MacrOData's 300 tables, coniferest would double the time.
            names = ("LOTUS", YARDSTICK) if suite == MACRODATA else RANKERS
            for seed, analyst, name in product(protocol.seeds, analysts, names):
                at, (ranker, depends_on) = (table.name, seed), RANKERS[name]
                inputs = samples.keys[at], seed, astuple(analyst), depends_on(fold), code
                work = partial(_review, analyst, ranker, samples.rows[at], fold, seed)
                jobs.append(Job(content_key("review", name, *inputs), work))
                rows.append((suite, analyst.wrong_share, name, *at, table.source_group))
    outcomes = runner.run(jobs, "Simulated analyst")
    cases = pd.DataFrame(
        rows, columns=["suite", "wrong_share", "method", "table", "seed", "source_group"]
    )
    figures = pd.DataFrame(
        [outcome.value or {} for outcome in outcomes],
        columns=["found", "roc_auc_before", "roc_auc_after"],
        dtype=float,
    )
    return cases.join(figures).assign(error=[outcome.error for outcome in outcomes])


def _review(
    analyst: Analyst, ranker: Ranker, sample: LabelledTable, fold: Fold, seed: int
) -> dict[str, float]:
    return analyst.review(ranker(sample.X, fold, seed), sample.y, seed)


def summarise_reviews(reviews: pd.DataFrame) -> pd.DataFrame:
    """Means over tables, and outliers found as a multiple of IForest's. A failure finds none."""
    keys = ["suite", "wrong_share", "method"]
    reviews = reviews.assign(failed=reviews["found"].isna(), found=reviews["found"].fillna(0))
    means = reviews.groupby(keys, sort=False).agg(
        found=("found", "mean"),
        roc_auc_before=("roc_auc_before", "mean"),
        roc_auc_after=("roc_auc_after", "mean"),
        tables=("table", "nunique"),
        failed_runs=("failed", "sum"),
    )
    by_group = reviews.groupby([*keys, "source_group"])["found"].mean().groupby(keys).mean()
    found = pd.DataFrame({"times_iforest": means["found"], "times_iforest_by_group": by_group})
    yardstick = found.xs(YARDSTICK, level="method").reindex(found.index.droplevel("method"))
    return means.join(found / yardstick.to_numpy()).reset_index()
