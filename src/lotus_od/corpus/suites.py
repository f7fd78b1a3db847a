"""Further folders of tables, beside the main corpus."""

from collections.abc import Mapping, Sequence

from lotus_od.corpus.class_tasks import load_class_tasks
from lotus_od.corpus.folder import load_corpus
from lotus_od.corpus.held_out import is_held_out
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.errors import require_known

Suites = Mapping[str, Sequence[LabelledTable]]
RARE_EVENTS = "rare_events"


def load_suites(folders: Mapping[str, str | None]) -> Suites:
    """The tables of each suite that has a folder."""
    loaders = {RARE_EVENTS: load_corpus, "class_tasks": load_class_tasks}
    for suite in folders:
        require_known("suite", suite, loaders)
    return {suite: loaders[suite](folder) for suite, folder in folders.items() if folder}


def development_tables(suites: Suites) -> list[LabelledTable]:
    """The tables that a knowledge base may learn from: all but the held-out groups."""
    return [t for tables in suites.values() for t in tables if not is_held_out(t.source_group)]
