"""What LOTUS chose for a table, and why."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from html import escape
from typing import Any

from lotus_od.detectors.spec import PipelineSpec
from lotus_od.recognition import Match
from lotus_od.storage.codec import added_field, decode
from lotus_od.tables.columns.wording import listed


@dataclass(frozen=True)
class Neighbour:
    """A known table, its GW-LR distance if solved, and its share in the choice."""

    name: str
    source_group: str
    distance: float | None
    weight: float


@dataclass(frozen=True)
class Recommendation:
    """Pipelines with weights that sum to 1, and some known tables: the nearest if distances were
    measured, and else those that count most in the choice.

    `basis` says in a sentence what the choice rests on. `reserves` step in for a pipeline that
    fails, and `notes` reports it when one has. `match` names the known table that this one is
    most like a sample of. `matches` pairs its columns with those of each matching table whose
    incidents are known.
    """

    method: str
    pipelines: tuple[PipelineSpec, ...]
    weights: tuple[float, ...]
    neighbours: tuple[Neighbour, ...]
    basis: str
    match: str | None = None
    reserves: tuple[PipelineSpec, ...] = ()
    notes: tuple[str, ...] = ()
    matches: tuple[Match, ...] = added_field(())

    def recognising(self, matches: tuple[Match, ...]) -> "Recommendation":
        if not matches:
            return self
        basis = f"This table closely matches {listed([each.table for each in matches])}."
        return replace(self, matches=matches, match=matches[0].table, basis=basis)

    def _tables(self) -> dict[tuple[str, str], list[tuple[str, str]]]:
        chosen = zip(self.weights, self.pipelines, strict=True)
        return {
            ("Weight", "Pipeline"): [(f"{weight:.0%}", spec.key) for weight, spec in chosen],
            ("Distance", "Known table"): [
                ("-" if each.distance is None else f"{each.distance:,.1f}", each.name)
                for each in self.neighbours[:5]
            ],
        }

    def __str__(self) -> str:
        rows = [row for header, body in self._tables().items() for row in (header, *body)]
        return "\n".join([self.basis, *self.notes, *(f"{a:>10}  {b}" for a, b in rows)])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: tuple[str, str]) -> str:
            inner = (f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)
            return f"<tr>{''.join(inner)}</tr>"

        tables = (
            f"<table>{line('th', header)}{''.join(line('td', row) for row in body)}</table>"
            for header, body in self._tables().items()
        )
        return f"<p>{escape(' '.join([self.basis, *self.notes]))}</p>{''.join(tables)}"


def read_recommendation(stored: Mapping[str, Any]) -> Recommendation:
    """Older files also say whether the table was unlike any known one."""
    return decode(Recommendation, {name: stored[name] for name in stored if name != "unfamiliar"})
