from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from lotus_od.compute import Workers
from lotus_od.corpus.adbench import download_adbench
from lotus_od.corpus.held_out import is_held_out
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.corpus.macrodata import download_macrodata
from lotus_od.corpus.suites import Suites, development_tables
from lotus_od.gamaod import SearchSettings
from lotus_od.knowledge import KnowledgeBase
from lotus_od.learning import Assignment, assemble, assign, search_tables
from lotus_od.planting.lessons import gather_lessons
from lotus_od.planting.records import Records, for_learning
from lotus_od.rank_learning import learn_ranker
from lotus_od.selection.default import recommend_for_any_table
from lotus_od.similarity.signature import Signature
from lotus_od.weighing.training import fit_weigher


def download(adbench: str, macrodata: str | None) -> list[str]:
    """Fetch ADBench's labelled tables, and MacrOData's if it has a folder."""
    paths = download_adbench(adbench) + (download_macrodata(macrodata) if macrodata else [])
    return list(map(str, paths))


def find_new_tables(
    corpus: Sequence[LabelledTable],
    suites: Suites,
    earlier: KnowledgeBase,
    search: Mapping[str, Any],
    keep_incidents: bool,
    seed: int,
) -> tuple[list[Assignment], list[LabelledTable]]:
    """The labelled tables that are not yet known, each with the search that it gets."""
    settings = SearchSettings(**search, seed=seed)
    work = assign(corpus, settings, earlier, keep_incidents, development_tables(suites))
    return work, [each.table for each in work]


def search(work: Sequence[Assignment], workers: Mapping[str, Any], cache: str) -> pd.DataFrame:
    """GAMAOD: try detectors on each table, and score them against its labels."""
    return search_tables(work, Workers(**workers), cache)


def add_tables(
    earlier: KnowledgeBase,
    work: Sequence[Assignment],
    performance: pd.DataFrame,
    sketches: Mapping[str, Signature],
) -> KnowledgeBase:
    """Store what each table looks like beside what worked on it."""
    return earlier.with_tables(assemble(work, performance, sketches))


def learn_ranking(
    knowledge: KnowledgeBase, suites: Suites, seed: int, workers: Mapping[str, Any]
) -> KnowledgeBase:
    """Learn from the further suites, if any are given, how to combine the detectors' scores."""
    if all(is_held_out(table.source_group) for tables in suites.values() for table in tables):
        return knowledge
    detectors = recommend_for_any_table(knowledge)
    return knowledge.with_ranker(learn_ranker(suites, detectors, seed, Workers(**workers)))


def learn_weigher(
    knowledge: KnowledgeBase,
    records: Records,
    suites: Suites,
    planting: Mapping[str, int],
    seed: int,
    workers: Mapping[str, Any],
) -> KnowledgeBase:
    """Plant errors in the records, if any are given, and learn what evidence is worth."""
    if not records:
        return knowledge
    # The suites' labels go no further than this.
    matrices = {table.name: table.X for table in development_tables(suites)}
    counts = planting["per_table"], planting["generated_tables"]
    tables, detectors = for_learning(records), recommend_for_any_table(knowledge)
    lessons = gather_lessons(tables, matrices, detectors, *counts, seed, Workers(**workers))
    return knowledge.with_weigher(fit_weigher(lessons))
