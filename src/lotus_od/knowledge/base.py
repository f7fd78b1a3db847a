"""A knowledge base in memory and as a file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lotus_od.detectors.spaces import SPACES, grid
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.errors import LotusError, require_known
from lotus_od.recognition import Memory
from lotus_od.similarity.signature import Signature, SketchSettings
from lotus_od.storage.archive import read_archive, write_archive
from lotus_od.storage.codec import decode, encode, require
from lotus_od.weighing import Weigher
from lotus_od.weighing.ranker import Ranker

KIND, VERSION = "knowledge base", 3
SHIPPED = Path(__file__).with_name("shipped.lotus")
METRICS = ("roc_auc", "average_precision", "seconds")


@dataclass(frozen=True, eq=False)
class KnownTable:
    """`results` has a row of `METRICS` for each key in `pipelines`; a failure scores NaN.

    Only a team's own table has a `memory`, by which it is recognised and its incidents are found.
    """

    name: str
    source_group: str
    signature: Signature
    pipelines: tuple[str, ...]
    results: np.ndarray
    provenance: Mapping[str, Any]
    memory: Memory | None = None

    @property
    def sketches(self) -> Mapping[str, Any]:
        return self.signature.sketches


@dataclass(frozen=True, eq=False)
class Performance:
    """Tables by pipelines, for one search space. NaN marks a pipeline failed or not tried."""

    tables: tuple[str, ...]
    pipelines: tuple[PipelineSpec, ...]
    roc_auc: np.ndarray
    average_precision: np.ndarray

    def best(self, table: str, metric: str = "roc_auc") -> tuple[PipelineSpec, float]:
        scores = getattr(self, metric)[self.tables.index(table)]
        return self.pipelines[np.nanargmax(scores)], float(np.nanmax(scores))


class KnowledgeBase:
    """Labelled tables that LOTUS has studied. It never changes: methods return a new one.

    >>> known = KnowledgeBase.shipped()
    >>> len(known.tables) - len(known.without("landsat").tables)
    3
    """

    def __init__(
        self,
        tables: Iterable[KnownTable] = (),
        weigher: Weigher | None = None,
        ranker: Ranker | None = None,
    ) -> None:
        self.tables = tuple(tables)
        self.own_weigher, self.own_ranker = weigher, ranker
        self._performance: dict[str, Performance] = {}

    @staticmethod
    @cache
    def shipped() -> "KnowledgeBase":
        return KnowledgeBase.load(SHIPPED)

    @staticmethod
    def of(source: "KnowledgeBase | str | PathLike[str] | None") -> "KnowledgeBase":
        """The shipped knowledge base for None, or the one at a path."""
        if isinstance(source, KnowledgeBase):
            return source
        return KnowledgeBase.shipped() if source is None else KnowledgeBase.load(source)

    @property
    def weigher(self) -> Weigher:
        """How evidence becomes a probability. Without one of its own, the shipped one."""
        weigher = self.own_weigher or KnowledgeBase.shipped().own_weigher
        assert weigher is not None
        return weigher

    @property
    def ranker(self) -> Ranker:
        """How the detectors' scores become a ranking. Without one of its own, the shipped one."""
        return self.own_ranker or KnowledgeBase.shipped().own_ranker or Ranker()

    @cached_property
    def memories(self) -> dict[str, Memory]:
        return {table.name: table.memory for table in self.tables if table.memory}

    def with_weigher(self, weigher: Weigher | None) -> "KnowledgeBase":
        return KnowledgeBase(self.tables, weigher, self.own_ranker)

    def with_ranker(self, ranker: Ranker | None) -> "KnowledgeBase":
        return KnowledgeBase(self.tables, self.own_weigher, ranker)

    def _holding(self, tables: Iterable[KnownTable]) -> "KnowledgeBase":
        return KnowledgeBase(tables, self.own_weigher, self.own_ranker)

    def without(self, *groups: str) -> "KnowledgeBase":
        """Leave out source groups. The choice of detectors is learnt afresh from the rest.

        The ranker cannot unlearn a group: if it has seen the labels of one, it is left out too.
        """
        for group in groups:
            require_known("source group", group, self.source_groups)
        rest = self._holding(t for t in self.tables if t.source_group not in groups)
        return rest if set(groups).isdisjoint(self.ranker.groups) else rest.with_ranker(Ranker())

    @cached_property
    def source_groups(self) -> set[str]:
        """Every group whose labels it has seen."""
        return {table.source_group for table in self.tables}.union(self.ranker.groups)

    def without_tables(self, *names: str) -> "KnowledgeBase":
        left_out = self.select(names)
        return self._holding(table for table in self.tables if table not in left_out)

    def select(self, names: Sequence[str]) -> list[KnownTable]:
        for name in names:
            require_known("table", name, self.by_name)
        return [self.by_name[name] for name in names]

    def with_tables(self, tables: Iterable[KnownTable]) -> "KnowledgeBase":
        """Add tables; each replaces any known table of its name."""
        by_name = self.by_name | {table.name: table for table in tables}
        return self._holding(by_name.values())

    @cached_property
    def by_name(self) -> dict[str, KnownTable]:
        return {table.name: table for table in self.tables}

    def performance(self, space: str) -> Performance:
        """The results on the tables where some pipeline of `space` succeeded."""
        require_known("search space", space, SPACES)
        if space not in self._performance:
            pipelines = grid(SPACES[space])
            keys = [spec.key for spec in pipelines]
            results = np.full((len(self.tables), len(keys), len(METRICS)), np.nan)
            for table, row in zip(self.tables, results, strict=True):
                places = _places(tuple(keys), table.pipelines)
                row[places >= 0] = table.results[places[places >= 0]]
            searched = np.isfinite(results[:, :, 0]).any(axis=1)
            names = tuple(self.tables[at].name for at in np.flatnonzero(searched))
            self._performance[space] = Performance(
                names, tuple(pipelines), results[searched, :, 0], results[searched, :, 1]
            )
        return self._performance[space]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that can change a result."""
        from lotus_od.compute import content_key

        return content_key(
            [
                (t.name, t.source_group, encode(t.signature), t.pipelines, t.results[:, :2])
                for t in self.tables
            ],
            [(t.provenance["outliers"], t.provenance["search"]["metric"]) for t in self.tables],
            encode([self.weigher, self.ranker, self.memories]),
        )

    def save(self, path: str | PathLike[str]) -> None:
        keys = {key: None for table in self.tables for key in table.pipelines}
        place = {key: at for at, key in enumerate(keys)}
        tables = [
            vars(table)
            | {
                "signature": encode(table.signature),
                "memory": encode(table.memory),
                "pipelines": np.array([place[key] for key in table.pipelines], np.int32),
            }
            for table in self.tables
        ]
        content = {"pipelines": list(keys), "tables": tables}
        content |= encode({"weigher": self.own_weigher, "ranker": self.own_ranker})
        write_archive(Path(path).expanduser(), KIND, VERSION, content)

    @staticmethod
    def load(path: str | PathLike[str]) -> "KnowledgeBase":
        readers = {
            1: lambda content: _read_format_2(content | {"weigher": None}),
            2: _read_format_2,
            VERSION: _read,
        }
        return read_archive(Path(path).expanduser(), KIND, readers)

    def searched_tables(self, space: str) -> list[KnownTable]:
        """The tables of `performance(space)`, of which there must be some."""
        names = self.performance(space).tables
        if not names:
            raise LotusError(
                f"The knowledge base has no table that was searched in the {space!r} space. "
                "Add one with `lotus learn`, or use the shipped knowledge base."
            )
        return self.select(names)

    def sketch_settings(self, seed: int = 0) -> SketchSettings:
        """Settings for an ICA sketch that can be compared with those held here."""
        ranks = [sketch.rank for table in self.tables[:1] for sketch in table.sketches.values()]
        return SketchSettings(rank=ranks[0], seed=seed) if ranks else SketchSettings(seed=seed)

    def __deepcopy__(self, memo: dict[int, Any]) -> "KnowledgeBase":
        return self

    def __str__(self) -> str:
        groups = {table.source_group for table in self.tables}
        return f"Tables: {len(self.tables):,}. Source groups: {len(groups):,}."

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {len(self.tables):,} tables>"


def _read_format_2(content: dict[str, Any]) -> KnowledgeBase:
    tables = [table | {"memory": None} for table in content["tables"]]
    return _read(content | {"tables": tables, "ranker": None})


def _read(content: dict[str, Any]) -> KnowledgeBase:
    keys = np.array(content["pipelines"], dtype=object)
    for table in content["tables"]:
        table["signature"] = decode(Signature, table["signature"])
        table["memory"] = decode(Memory | None, table["memory"])
        table["pipelines"] = tuple(keys[table["pipelines"]])
    tables = [KnownTable(**table) for table in content["tables"]]
    for table in tables:
        _check(table)
    weigher = decode(Weigher | None, content["weigher"])
    return KnowledgeBase(tables, weigher, decode(Ranker | None, content["ranker"]))


def _check(table: KnownTable) -> None:
    provenance = table.provenance
    words = table.name, table.source_group, provenance["key"], *table.pipelines
    require(all(isinstance(word, str) for word in words), "names")
    require(
        table.results.shape == (len(table.pipelines), len(METRICS)), "a result for each pipeline"
    )
    require(0 < provenance["outliers"] <= provenance["rows_searched"], "some outliers")
    require(provenance["search"]["metric"] in METRICS, "a metric")
    require(table.sketches, "a sketch")


@cache
def _places(wanted: tuple[str, ...], held: tuple[str, ...]) -> np.ndarray:
    """Where each wanted key is among those held, or -1. Most tables hold the same keys."""
    place = {key: at for at, key in enumerate(held)}
    return np.array([place.get(key, -1) for key in wanted])
