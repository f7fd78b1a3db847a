"""The cells that some check suspects, each with all the evidence for and against it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks import Evidence
from lotus_od.checks.evidence import Features
from lotus_od.compute.lazy import lazy
from lotus_od.weighing.context import add_context
from lotus_od.weighing.measuring import ColumnSuspects, measure_column, measure_stretches
from lotus_od.weighing.trees import ABSENT


@dataclass(frozen=True, eq=False)
class Suspects:
    """Parallel arrays, a column at a time. `rules` are places in `evidence`."""

    evidence: Sequence[Evidence]
    rows: np.ndarray
    rules: np.ndarray
    _columns: Sequence[ColumnSuspects]

    @classmethod
    def gather(cls, evidence: Sequence[Evidence], n_rows: int, shape: Features) -> Self:
        """The evidence is on `n_rows` rows; `shape` has features of the whole fitted table."""
        by_column = defaultdict(list)
        for at, each in enumerate(evidence):
            if not each.in_stretches:
                by_column[each.column].append(at)
        with np.errstate(all="ignore"):
            columns = {
                name: measure_column(evidence, rules)
                for name, rules in by_column.items()
                if any(len(evidence[at].suspects) for at in rules)
            }
        add_context(columns, evidence, n_rows)
        for cells in columns.values():
            cells.features.update(shape)
        found = list(columns.values())
        found += [
            measure_stretches(each, at)
            for at, each in enumerate(evidence)
            if each.in_stretches and len(each.suspects)
        ]
        rows = np.concatenate([np.empty(0, int), *(cells.rows for cells in found)])
        rules = np.concatenate([np.empty(0, int), *(cells.rules for cells in found)])
        return cls(evidence, rows, rules, found)

    @property
    def strengths(self) -> np.ndarray:
        return np.concatenate([np.empty(0), *(cells.strength for cells in self._columns)])

    @lazy
    def stretch_lengths(self) -> np.ndarray:
        """0 for a cell that is suspect on its own. One cell may be listed both ways."""
        return self.feature("stretch")

    def feature(self, name: str) -> np.ndarray:
        """One feature of every suspect, and 0 where it was not measured."""
        return self.matrix([name])[:, 0].clip(0)

    @property
    def names(self) -> list[str]:
        return sorted({name for cells in self._columns for name in cells.features})

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        matrix = np.empty((len(self.rows), len(names)), np.float32)
        start = 0
        for cells in self._columns:
            matrix[start : start + len(cells.rows)] = as_matrix(
                cells.features, names, len(cells.rows)
            )
            start += len(cells.rows)
        return matrix


def absent_values(names: Sequence[str]) -> np.ndarray:
    """What stands for a feature that was not measured: less than any value, or more for the
    `weakest` of some rules, since a rule that is absent clears nothing."""
    return np.array([ABSENT if name.endswith("weakest") else -ABSENT for name in names], np.float32)


def as_matrix(features: Features, names: Sequence[str], count: int) -> np.ndarray:
    lines = np.repeat(absent_values(names)[:, None], count, axis=1)
    with np.errstate(over="ignore"):
        for line, name in zip(lines, names, strict=True):
            if name in features:
                values = np.clip(features[name], -1e20, 1e20, dtype=float)
                np.copyto(line, values, "unsafe", where=~np.isnan(values))
    return lines.T
