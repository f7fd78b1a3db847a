"""From parameters to the arguments that `lotus_od.evaluation` takes."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import pandas as pd

from lotus_od.compute import ResultCache, Workers
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.corpus.suites import MACRODATA, RARE_EVENTS, Suites, held_out_tables
from lotus_od.errors import require_extra
from lotus_od.evaluation import analyst, figures, noise, page, summaries, trials
from lotus_od.evaluation.jobs import Runner
from lotus_od.evaluation.methods import LOTUS, PAPER_RULE, select
from lotus_od.evaluation.protocol import Protocol, require_full_grids
from lotus_od.knowledge import KnowledgeBase

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def set_up(
    protocol: Mapping[str, Any], timeout: float, workers: Mapping[str, Any], cache: str
) -> tuple[Protocol, Runner]:
    """The rows, seeds and folds that all methods share, and the workers that run them."""
    require_extra("baycomp", "study")
    return Protocol(**protocol), Runner(ResultCache(cache), Workers(**workers), timeout)


def run_methods(
    corpus: Sequence[LabelledTable],
    knowledge: KnowledgeBase,
    methods: Sequence[str] | None,
    protocol: Protocol,
    runner: Runner,
) -> pd.DataFrame:
    """Score each table with every method, which may learn from the other tables only."""
    require_full_grids(knowledge, corpus)
    return trials.run_trials(corpus, knowledge, select(methods), protocol, runner)


def tabulate(results: pd.DataFrame) -> list[pd.DataFrame]:
    """The paper's Tables 2 and 3: tables down, methods across."""
    metrics = "roc_auc", "average_precision", "cpu_seconds"
    return [summaries.per_table(results, metric) for metric in metrics]


def draw_simplexes(results: pd.DataFrame, draws: int) -> list["Figure"]:
    """The signed-rank posteriors, for the default and for the paper's rule."""
    return [figures.simplexes(results, method, draws) for method in (LOTUS, PAPER_RULE)]


def flag_noise(
    knowledge: KnowledgeBase,
    rows: Sequence[int],
    columns: Sequence[int],
    protocol: Protocol,
    runner: Runner,
) -> pd.DataFrame:
    """The share of rows that are flagged in tables with no outliers."""
    methods, shapes = select([LOTUS, "IForest"]), list(product(rows, columns))
    return noise.flagged_noise(knowledge, methods, shapes, protocol.seeds, runner)


def simulate_analyst(
    corpus: Sequence[LabelledTable],
    suites: Suites,
    knowledge: KnowledgeBase,
    rounds: int,
    rows_per_round: int,
    wrong_shares: Sequence[float],
    protocol: Protocol,
    runner: Runner,
) -> pd.DataFrame:
    """Review rows with the labels standing in for an analyst. Of the suites, only the held-out
    groups take part: the others gave the learner its settings."""
    held_out = held_out_tables(suites)
    tables = {"corpus": corpus} | {
        name: held_out.get(name, []) for name in (RARE_EVENTS, MACRODATA)
    }
    analysts = [analyst.Analyst(rounds, rows_per_round, share) for share in wrong_shares]
    return analyst.simulate_reviews(tables, knowledge, analysts, protocol, runner)


def write_page(**outputs: pd.DataFrame | bytes) -> str:
    """All tables and figures in one HTML file."""
    return page.study_page(outputs)
