"""What LOTUS chose for a table, and why."""

from dataclasses import dataclass
from html import escape

from lotus_od.detectors.spec import PipelineSpec


@dataclass(frozen=True)
class Neighbour:
    """A known table, its GW-LR distance if solved, and its share in the choice."""

    name: str
    source_group: str
    distance: float | None
    weight: float


@dataclass(frozen=True)
class Recommendation:
    """Pipelines with weights that sum to 1, and the nearest known tables, most telling first.

    `basis` says in a sentence what the choice rests on. `reserves` step in for a pipeline that
    fails, and `notes` reports it when one has.
    """

    method: str
    pipelines: tuple[PipelineSpec, ...]
    weights: tuple[float, ...]
    neighbours: tuple[Neighbour, ...]
    basis: str
    match: str | None = None
    unfamiliar: bool = False
    reserves: tuple[PipelineSpec, ...] = ()
    notes: tuple[str, ...] = ()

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
