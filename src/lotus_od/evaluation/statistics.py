"""Whether one method is better than another, across tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lotus_od.errors import LotusError, require_extra
from lotus_od.evaluation.methods import LOTUS, METHODS, PAPER_RULE
from lotus_od.evaluation.published import printed
from lotus_od.evaluation.summaries import OUR_NAMES, over_seeds

ROPE = 0.01
ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Posterior:
    """baycomp's draws, and its probabilities, of (first better, rope, second better)."""

    draws: np.ndarray
    probabilities: tuple[float, float, float]


def signed_rank(first: pd.Series, second: pd.Series, draws: int) -> Posterior:
    """The Bayesian signed-rank test (Benavoli et al., 2017) with a rope of 0.01 ROC AUC."""
    require_extra("baycomp", "study")
    from baycomp import SignedRankTest

    if first.isna().any() or second.isna().any():  # baycomp would answer, and wrongly
        raise LotusError("The signed-rank test needs a figure for every table.")
    test = SignedRankTest(first.to_numpy(), second.to_numpy(), ROPE, nsamples=draws, random_state=0)
    return Posterior(test.sample, test.probs())


def contest(results: pd.DataFrame, folds: str, metric: str = "roc_auc") -> pd.DataFrame:
    """Tables down, and across them the methods that do not see labels."""
    tables = over_seeds(results[results["folds"] == folds])
    ceilings = {name for name, method in METHODS.items() if method.sees_labels}
    fair = [name for name in tables["method"].unique() if name not in ceilings]
    return tables.pivot(index="table", columns="method", values=metric)[fair]


def rope_table(results: pd.DataFrame, draws: int) -> pd.DataFrame:
    """The paper's Table 1, for the default and for the paper's rule, against every other method.

    Failures count as chance. `p_method_without_failures` leaves their tables out instead.
    """
    their_p = printed("rope")["p_lotus"].rename(OUR_NAMES)
    rows = []
    for folds in results["folds"].unique():
        roc_auc, failed = contest(results, folds), contest(results, folds, "failed") > 0
        for method, other in _pairs(roc_auc):
            first, second = roc_auc[method], roc_auc[other]
            probabilities = signed_rank(first, second, draws).probabilities
            ran = ~(failed[method] | failed[other])
            p_ran = probabilities[0] if ran.all() else np.nan
            if ran.any() and not ran.all():
                p_ran = signed_rank(first[ran], second[ran], draws).probabilities[0]
            p_printed = their_p.get(other, np.nan) if method == PAPER_RULE else np.nan
            counts = len(ran), int((~ran).sum())
            rows.append((folds, method, other, *probabilities, *counts, p_ran, p_printed))
    columns = ["folds", "method", "other", "p_method", "p_rope", "p_other", "tables"]
    columns += ["failed_tables", "p_method_without_failures", "p_method_printed"]
    return pd.DataFrame(rows, columns=columns)


def _pairs(roc_auc: pd.DataFrame) -> Iterator[tuple[str, str]]:
    for method in roc_auc.columns.intersection([LOTUS, PAPER_RULE]):
        yield from ((method, other) for other in roc_auc if other != method)


def mean_ranks(roc_auc: pd.DataFrame) -> pd.Series:
    """Each method's rank, 1 being best, averaged over the tables."""
    return roc_auc.rank(axis=1, ascending=False).mean()


def critical_difference(n_methods: int, n_tables: int) -> float:
    """The gap in mean rank that Nemenyi's test finds significant (Demšar, 2006)."""
    from scipy.stats import studentized_range

    q = studentized_range.ppf(1 - ALPHA, n_methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(n_methods * (n_methods + 1) / (6 * n_tables)))


def mean_over_groups(values: Any, groups: Any) -> tuple[float, float]:
    """The mean in which each source group weighs one, and its standard error."""
    by_group = pd.Series(np.asarray(values, float)).groupby(np.asarray(groups)).mean()
    return float(by_group.mean()), float(by_group.sem())
