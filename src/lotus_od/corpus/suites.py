"""Further folders of tables, beside the main corpus."""

from collections.abc import Mapping, Sequence

from lotus_od.corpus.class_tasks import load_class_tasks
from lotus_od.corpus.folder import load_corpus
from lotus_od.corpus.held_out import is_held_out
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.errors import require_known

Suites = Mapping[str, Sequence[LabelledTable]]
RARE_EVENTS, MACRODATA = "rare_events", "macrodata"


def load_suites(folders: Mapping[str, str | None]) -> Suites:
    """The tables of each suite that has a folder."""
    loaders = {RARE_EVENTS: load_corpus, "class_tasks": load_class_tasks, MACRODATA: load_corpus}
    for suite in folders:
        require_known("suite", suite, loaders)
    return {suite: loaders[suite](folder) for suite, folder in folders.items() if folder}


def development_tables(suites: Suites) -> list[LabelledTable]:
    """The tables that a knowledge base searches and holds: all but the held-out groups.

    MacrOData's teach the ranker alone. Held, they would take the shipped file past 5 MB.
    """
    tables = (table for name in suites if name != MACRODATA for table in suites[name])
    return [table for table in tables if not is_held_out(table.source_group)]


def held_out_tables(suites: Suites) -> Suites:
    return {
        name: [table for table in tables if is_held_out(table.source_group)]
        for name, tables in suites.items()
    }
