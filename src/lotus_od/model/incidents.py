"""Rows that are like the incidents of a known table that this one matches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self
from zlib import crc32

import numpy as np
import polars as pl

from lotus_od.compute.blocks import by_blocks
from lotus_od.model.findings import SCHEMA
from lotus_od.model.judgement import PROBABLY_WRONG, Judgement
from lotus_od.model.sample import FitSample
from lotus_od.recognition import Match, Memory
from lotus_od.recognition.conversion import Conversion
from lotus_od.recognition.forest import Forest
from lotus_od.recognition.misfit import Misfit
from lotus_od.selection import Recommendation
from lotus_od.storage.codec import require
from lotus_od.tables.columns.typed import TypedTable
from lotus_od.tables.columns.wording import listed

KIND = "known_incident"
RULE = crc32(KIND.encode())
# How far a row's score rises with the logarithm of its likeness to the incidents.
_LIFT = 4.0
# The table has changed if the share of rows like the incidents is above both of these.
_MOST_TIMES_THE_KNOWN_SHARE, _MOST_SHARE = 2.5, 0.1
# As that share rises from the first of these times the known one to the second, likeness stops
# being noise, and takes its full part in the ranking.
_FADE_IN = 0.1, 0.4
_CELLS_NAMED = 3


@dataclass(frozen=True, eq=False)
class KnownIncidents:
    """The forest of the known `table`, for the rows of the fitted one."""

    table: str
    forest: Forest
    conversion: Conversion
    misfit: Misfit
    weight: float = 1.0

    def __post_init__(self) -> None:
        width = len(self.conversion.columns)
        require(self.misfit.weights.shape == (width, width), "a fit of each feature")
        require(self.forest.features.max() < width + len(self.misfit.usual), "trees over them")

    @classmethod
    def of(cls, match: Match, memory: Memory, matrix: np.ndarray) -> Self:
        conversion = Conversion.of(match, memory.shapes)
        return cls(match.table, memory.forest, conversion, Misfit.fit(conversion.apply(matrix)))

    def likeness(self, matrix: np.ndarray) -> np.ndarray:
        return by_blocks(lambda rows: self.forest.likeness(self._features(rows)), matrix)

    def _features(self, matrix: np.ndarray) -> np.ndarray:
        return self.misfit.added_to(self.conversion.apply(matrix))

    def telling_columns(self, matrix: np.ndarray) -> list[list[str]]:
        """For each row, the columns in which an ordinary value would make it least like them."""
        features, columns = self._features(matrix), np.array(self.conversion.columns)
        residuals = self.misfit.residuals(features[:, : len(columns)])
        names = np.unique(columns[columns != ""])
        # A misfit is put down to the cells that fit the others worst.
        fits_worst = residuals >= 0.9 * residuals.max(axis=1, keepdims=True)
        as_it_is, drops = self.forest.likeness(features), []
        for name in names:
            ordinary = features.copy()
            ordinary[:, np.flatnonzero(columns == name)] = 0
            ordinary[fits_worst[:, columns == name].any(axis=1), len(columns) :] = 0
            drops.append(as_it_is - self.forest.likeness(ordinary))
        return [
            [
                names[at]
                for at in np.argsort(-row, kind="stable")[:_CELLS_NAMED]
                if row[at] > max(0, row.max() / 3)
            ]
            for row in np.transpose(drops)
        ]


@dataclass(frozen=True, eq=False)
class Resemblance:
    """For each row: how far it lifts the score, and its probability under each known table."""

    matrix: np.ndarray
    lift: np.ndarray
    probabilities: np.ndarray

    def added_to(self, judged: Judgement) -> Judgement:
        """A likely incident counts as one more finding on its row."""
        incident = self.probabilities.max(axis=0)
        incident = np.where(incident > PROBABLY_WRONG, incident, 0)
        leads = incident > judged.probability
        second = np.where(
            leads, judged.probability, np.maximum(judged.second_probability, incident)
        )
        return replace(
            judged,
            oddness=judged.oddness + self.lift,
            probability=np.maximum(judged.probability, incident),
            rule=np.where(leads, np.uint32(RULE), judged.rule),
            second_probability=second.astype(np.float32),
        )


def known_incidents(
    choice: Recommendation, memories: Mapping[str, Memory], sample: FitSample
) -> tuple[tuple[KnownIncidents, ...], Recommendation]:
    """The incidents of the matching tables that are of use here, each with its weight.

    The recommendation that comes back says which those are, and why any other is not.
    """
    kept, notes = [], []
    for match in choice.matches:
        unused = f"The incidents of {match.table} were not used"
        if not memories[match.table].forest.is_telling:
            notes.append(f"{unused}: they are too few, or too like its other rows, to learn from.")
            continue
        known = KnownIncidents.of(match, memories[match.table], sample.matrix)
        before = known.forest.share
        now = known.forest.share_of_incidents(known.likeness(sample.matrix))
        if now > max(_MOST_TIMES_THE_KNOWN_SHARE * before, _MOST_SHARE):
            notes.append(
                f"{unused}: {min(now, 1):.0%} of these rows look like them, against {before:.1%} "
                "there. Either the table has changed, or such incidents have become common."
            )
        else:
            kept.append(replace(known, weight=float(np.interp(now / before, _FADE_IN, (0, 1)))))
    searched = f" It was searched for rows like the incidents of {listed([k.table for k in kept])}."
    basis = choice.basis + searched * bool(kept)
    return tuple(kept), replace(choice, basis=basis, notes=(*choice.notes, *notes))


def resemblance(known: Sequence[KnownIncidents], matrix: np.ndarray) -> Resemblance:
    found = [(each, each.likeness(matrix)) for each in known]
    lifts = [each.weight * each.forest.evidence(likeness) for each, likeness in found]
    probabilities = [each.forest.probability(likeness) for each, likeness in found]
    weights = max(sum(each.weight for each in known), 1)
    return Resemblance(matrix, _LIFT * np.sum(lifts, axis=0) / weights, np.array(probabilities))


def incident_findings(
    known: Sequence[KnownIncidents], found: Resemblance, table: TypedTable
) -> pl.DataFrame:
    parts, likeliest = [SCHEMA.to_frame()], found.probabilities.argmax(axis=0)
    for at, (each, probability) in enumerate(zip(known, found.probabilities, strict=True)):
        if len(rows := np.flatnonzero((likeliest == at) & (probability > PROBABLY_WRONG))):
            telling, like = (
                each.telling_columns(found.matrix[rows]),
                f"like the known incidents of {each.table}",
            )
            columns = (
                table.columns[name] for name in {name for names in telling for name in names}
            )
            cells = {c.name: [f"{c.label} {cell}" for cell in c.shown(rows)] for c in columns}
            named = (
                ", ".join(cells[name][row] for name in names) for row, names in enumerate(telling)
            )
            content = {"row": rows, "kind": KIND, "probability": probability[rows]}
            content |= {
                "cause": f"the row is {like}",
                "reason": [f"{like}: {n}" if n else like for n in named],
                "related": [list(names) for names in telling],
            }
            parts.append(pl.DataFrame({name: content.get(name) for name in SCHEMA}, SCHEMA))
    return pl.concat(parts)
