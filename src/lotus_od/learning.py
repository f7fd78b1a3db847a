"""Adding labelled tables to a knowledge base."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from lotus_od.compute import Workers, content_key
from lotus_od.compute.cache import user_cache
from lotus_od.corpus.labelled import LabelledTable, require_distinct_names
from lotus_od.detectors.scoring import code_behind
from lotus_od.errors import LotusError
from lotus_od.gamaod import SearchSettings, collect_meta_data
from lotus_od.gamaod.collect import COLUMNS
from lotus_od.knowledge.base import METRICS, KnowledgeBase, KnownTable
from lotus_od.recognition import Memory
from lotus_od.similarity.signature import Signature
from lotus_od.storage.atomic import locked

# The default's candidates are cheap enough to try them all. conf/base has the same settings.
DEFAULT_SEARCH = SearchSettings(search="grid", spaces=("wide",), max_rows=4000)
_MAX_REMEMBERED_ROWS = 10_000
_LIBRARIES = ("lotus_od", "numpy", "scikit-learn", "pyod", "ott-jax")


@dataclass(frozen=True)
class Assignment:
    """A table to learn from, how to search it, and whether to keep what its incidents were like."""

    table: LabelledTable
    search: SearchSettings
    keep_incidents: bool = False

    @property
    def key(self) -> str:
        table = self.table
        content = table.X, table.y, table.columns, table.source_group
        pipelines = [(spec.key, code_behind(spec)) for spec in self.search.pipelines]
        return content_key(
            *content, asdict(self.search), pipelines, *["incidents"] * self.keep_incidents
        )


def learn(
    tables: Sequence[LabelledTable],
    base: KnowledgeBase,
    *,
    cache: Path | str,
    workers: Workers | None = None,
    search: SearchSettings = DEFAULT_SEARCH,
    keep_incidents: bool = True,
) -> KnowledgeBase:
    """`base` with `tables` added. Nothing that `base` or `cache` holds is evaluated again."""
    work, settings = assign(tables, search, base, keep_incidents), base.sketch_settings()
    performance = search_tables(work, workers or Workers(), cache)
    new = [each.table for each in work]
    signatures = {table.name: Signature.of(table.X, table.columns, settings) for table in new}
    return base.with_tables(assemble(work, performance, signatures))


def learn_into(
    path: Path, tables: Sequence[LabelledTable], *, empty: bool, paper: bool, workers: Workers
) -> str:
    """Add `tables` to the knowledge base at `path`, or start one there. Says what changed.

    The file is replaced only at the very end; an interrupted run resumes from the user's cache.
    Tables that other runs have added in the meantime are kept.
    """
    path = path.expanduser()
    if path.exists():
        if empty:
            raise LotusError(f"{path} exists. Leave out --empty to add to it, or name a new file.")
        base = KnowledgeBase.load(path)
    else:
        base = KnowledgeBase() if empty else KnowledgeBase.shipped()
    # A table that had the paper's pipelines must not lose them by being learnt again.
    paper = paper or any(table.name in base.performance("paper").tables for table in tables)
    search = replace(DEFAULT_SEARCH, spaces=("wide", "paper")) if paper else DEFAULT_SEARCH
    cache = user_cache() / "evaluations"
    learnt = learn(tables, base, cache=cache, workers=workers, search=search)
    new = [table for table in learnt.tables if table is not base.by_name.get(table.name)]
    with locked(path):
        base = KnowledgeBase.load(path) if path.exists() else base
        learnt = base.with_tables(new)
        learnt.save(path)

    def change(name: str) -> str:
        before, after = base.by_name.get(name), learnt.by_name[name]
        said = "added" if before is None else "replaces the table of that name"
        is_telling = after.memory is not None and after.memory.forest.is_telling
        caveat = "; its incidents are too few, or too like its other rows, to be found again"
        return (said if after in new else "already known") + caveat * (not is_telling)

    return "\n".join([*(f"{t.name}: {change(t.name)}" for t in tables), f"Wrote {path}. {learnt}"])


def assign(
    tables: Sequence[LabelledTable],
    search: SearchSettings,
    base: KnowledgeBase,
    keep_incidents: bool,
    further: Sequence[LabelledTable] = (),
) -> list[Assignment]:
    """The tables that `base` does not already hold, with these rows and this search.

    `further` tables serve the default alone, so they are searched only in its space.
    """
    done = {(known.name, known.provenance["key"]) for known in base.tables}
    work = [Assignment(table, search, keep_incidents) for table in tables]
    work += [Assignment(table, replace(search, spaces=("wide",))) for table in further]
    require_distinct_names([each.table for each in work])
    return [each for each in work if (each.table.name, each.key) not in done]


def search_tables(work: Sequence[Assignment], workers: Workers, cache: Path | str) -> pd.DataFrame:
    """The performance table. Each search space gets a search, and a budget, of its own."""
    batches = defaultdict(list)
    for each in work:
        for space in each.search.spaces:
            batches[replace(each.search, spaces=(space,))].append(each.table)
    parts = [collect_meta_data(batch, search, workers, cache) for search, batch in batches.items()]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=COLUMNS)


def remember(table: LabelledTable, seed: int) -> Memory | None:
    sample = table.sample(_MAX_REMEMBERED_ROWS, seed)
    return Memory.of(sample.X, sample.y, table.features)


def assemble(
    work: Sequence[Assignment], performance: pd.DataFrame, signatures: Mapping[str, Signature]
) -> list[KnownTable]:
    """Join each table's signature with the evaluations made on its whole sample."""
    evaluations = dict(list(performance.groupby("table")))
    libraries = {name: version(name) for name in _LIBRARIES}
    known = []
    for each in work:
        table, search = each.table, each.search
        if table.name not in evaluations or table.name not in signatures:
            raise LotusError(f"Table {table.name!r} has not been searched and sketched yet.")
        made = evaluations[table.name]
        rows = int(made["rows"].max())
        made = made[made["rows"] == rows].drop_duplicates("pipeline")
        provenance = {
            "key": each.key,
            "rows_searched": rows,
            "outliers": int(table.sample(rows, search.seed).y.sum()),
            "search": asdict(search),
            "libraries": libraries,
        }
        results = made[list(METRICS)].to_numpy(np.float32, na_value=np.nan)
        keys, signature = tuple(made["pipeline"]), signatures[table.name]
        memory = remember(table, search.seed) if each.keep_incidents else None
        known.append(
            KnownTable(table.name, table.source_group, signature, keys, results, provenance, memory)
        )
    return known
