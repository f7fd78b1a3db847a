"""The methods that look for wrong cells in a table of text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

import lotus_od
from lotus_od.evaluation.baselines import pyod_default, pyod_version
from lotus_od.evaluation.learners import lotus_inputs
from lotus_od.evaluation.protocol import Fold
from lotus_od.tables import Encoder


@dataclass(frozen=True, eq=False)
class Found:
    """`blamed` has, for flagged rows, the columns that the method names, the likeliest first."""

    scores: np.ndarray
    flagged: np.ndarray
    blamed: dict[int, list[str]] = field(default_factory=dict)
    probabilities: dict[tuple[int, str], float] = field(default_factory=dict)


Finder = Callable[[pl.DataFrame, Fold, int], Found]


def lotus(frame: pl.DataFrame, fold: Fold, seed: int) -> Found:
    result = lotus_od.Lotus(knowledge=fold.knowledge, random_state=seed).fit(frame).inspect(frame)
    found = Found(
        result.scores["outlier_score"].to_numpy(), result.scores["is_outlier"].to_numpy() == 1
    )
    for row, column, probability in result.findings.select("row", "column", "probability").rows():
        found.blamed.setdefault(row - 1, []).append(column or "")
        found.probabilities[row - 1, column or ""] = probability
    return found


def iforest(frame: pl.DataFrame, fold: Fold, seed: int) -> Found:
    """On the columns as LOTUS encodes them."""
    found = pyod_default("IForest", Encoder.fit(frame).transform(frame).matrix, fold, seed)
    return Found(found.scores, np.asarray(found.labels) == 1)


def outlier_tree(frame: pl.DataFrame, _: Fold, seed: int) -> Found:
    """With its defaults, on the columns as LOTUS reads them. It ranks only the rows it flags."""
    import pandas as pd
    from outliertree import OutlierTree

    encoder = Encoder.fit(frame)
    values = encoder.transform(frame).values
    table = pd.DataFrame(
        {
            name: values[name]
            if name in values
            else pd.Categorical(frame[name].replace("", None).to_list())
            for name in encoder.coders
        }
    )
    found = OutlierTree(nthreads=1).fit(table, outliers_print=0, return_outliers=True)
    chance = found["outlier_score"].to_numpy(float)
    flagged = ~np.isnan(chance)
    blamed = {
        int(row): [found["suspicious_value"].iloc[row]["column"]] for row in np.flatnonzero(flagged)
    }
    # Chance breaks the ties, or else the rows' order would.
    ties = np.random.default_rng(seed).random(len(frame))
    return Found(np.where(flagged, -chance, -2 - ties), flagged, blamed)


def finders() -> dict[str, tuple[Finder, Callable[[Fold], Any]]]:
    """Each with what its results depend on. OutlierTree takes part if it is installed."""
    known: dict[str, tuple[Finder, Callable[[Fold], Any]]] = {
        "LOTUS": (lotus, lotus_inputs),
        "IForest": (iforest, pyod_version),
    }
    if find_spec("outliertree"):
        known["OutlierTree"] = outlier_tree, lambda _: version("outliertree")
    return known
