"""The cells that some check suspects, each with all the evidence for and against it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lotus_od.checks import Evidence
from lotus_od.checks.evidence import SUSPECT, Features
from lotus_od.tables.columns.hashing import places

# A finding takes its rule from the first of these kinds that clearly suspects its cell.
_SPECIFIC = (
    *("unreadable", "missing", "sentinel", "unit", "stuck", "swap", "order_dates", "formula"),
    *("duration", "spelling", "format", "repeated_key"),
)
# Failing that, from the strongest of the others. These factors favour the plainer reasons.
_PLAINNESS = {"range": 1.5, "spike": 0.5, "relation": 0.5, "rare": 0.5}
# Features that mean the same in many checks. Their best and worst let each learn from the others.
_COMPARABLE = ("strength", "lead", "gap", "over_1_percent", "over_5_percent")
_IN_CONTEXT = ("group", "relation", "spike", "formula", "duration")


@dataclass(frozen=True, eq=False)
class _Cells:
    """The suspects of one column."""

    rows: np.ndarray
    rules: np.ndarray
    strength: np.ndarray
    features: dict[str, np.ndarray | float]


@dataclass(frozen=True, eq=False)
class Suspects:
    """Parallel arrays, a column at a time. `rules` are places in `evidence`."""

    evidence: Sequence[Evidence]
    rows: np.ndarray
    rules: np.ndarray
    _columns: Sequence[_Cells]

    @classmethod
    def gather(cls, evidence: Sequence[Evidence], n_rows: int, shared: Features) -> Self:
        """`shared` has features of the table, and of each of its `n_rows` rows."""
        by_column = defaultdict(list)
        for at, each in enumerate(evidence):
            by_column[each.column].append(at)
        with np.errstate(all="ignore"):
            columns = {
                name: _measure(evidence, rules)
                for name, rules in by_column.items()
                if any(len(evidence[at].suspects) for at in rules)
            }
        _add_context(columns, evidence, n_rows, shared)
        found = list(columns.values())
        for cells in found:
            _isolate_stretches(cells, evidence)
        rows = np.concatenate([np.empty(0, int), *(cells.rows for cells in found)])
        rules = np.concatenate([np.empty(0, int), *(cells.rules for cells in found)])
        return cls(evidence, rows, rules, found)

    @property
    def strengths(self) -> np.ndarray:
        return np.concatenate([np.empty(0), *(cells.strength for cells in self._columns)])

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
    return np.array([1e30 if name.endswith("weakest") else -1e30 for name in names], np.float32)


def as_matrix(features: Features, names: Sequence[str], count: int) -> np.ndarray:
    lines = np.repeat(absent_values(names)[:, None], count, axis=1)
    with np.errstate(over="ignore"):
        for line, name in zip(lines, names, strict=True):
            if name in features:
                values = np.clip(features[name], -1e20, 1e20, dtype=float)
                np.copyto(line, values, "unsafe", where=~np.isnan(values))
    return lines.T


def _measure(evidence: Sequence[Evidence], rules: list[int]) -> _Cells:
    rows = np.unique(np.concatenate([evidence[at].suspects for at in rules]))
    features: dict[str, np.ndarray | float] = {}
    strengths = np.empty((len(rules), len(rows)))
    objects = np.zeros(strengths.shape, bool)
    for at, strength, objecting in zip(rules, strengths, objects, strict=True):
        each = evidence[at]
        measured = dict(each.measure(rows))
        strength[:] = measured["strength"]
        objecting[np.searchsorted(rows, each.suspects)] = True
        _merge(features, f"{each.name}.", measured, strength, objecting)
    strengths = np.where(objects, np.nan_to_num(strengths), -1)
    features |= _across_checks(features) | {"objections": objects.sum(axis=0)}
    leading = _naming_rules([evidence[at] for at in rules], strengths)
    return _Cells(rows, np.array(rules)[leading], strengths.max(axis=0), features)


def _naming_rules(evidence: list[Evidence], strengths: np.ndarray) -> np.ndarray:
    """`strengths` has a line for each rule, which is negative where it has no objection."""
    clear = strengths >= np.clip(strengths.max(axis=0) / 2, 0, SUSPECT)
    preference = np.empty(strengths.shape)
    for each, strength, is_clear, line in zip(evidence, strengths, clear, preference, strict=True):
        weighted = strength * _PLAINNESS.get(each.kind, 1)
        line[:] = np.where(strength >= 0, weighted / (weighted + 3), -1)
        if each.in_stretches:  # A far worse cell within a stretch is a matter of its own.
            is_clear = (strength >= 0) & (strength >= strengths.max(axis=0) / 30)
        if each.name in _SPECIFIC or each.kind in _SPECIFIC:
            place = _SPECIFIC.index(each.name if each.name in _SPECIFIC else each.kind)
            line[is_clear] += len(_SPECIFIC) - place
    return preference.argmax(axis=0)


def _across_checks(features: Features) -> dict[str, np.ndarray | float]:
    found: dict[str, np.ndarray | float] = {}
    for name, values in features.items():
        check, _, feature = name.partition(".")
        in_context = check.startswith(_IN_CONTEXT)
        if feature in _COMPARABLE and (in_context or check == "range"):
            found[f"best.{feature}"] = np.fmax(found.get(f"best.{feature}", np.nan), values)
        if in_context and feature in ("weakest", "residual"):
            found[f"least.{feature}"] = np.fmin(
                found.get(f"least.{feature}", np.nan), np.abs(values)
            )
    return found


def _merge(
    features: dict[str, np.ndarray | float],
    prefix: str,
    measured: dict[str, np.ndarray | float],
    strength: np.ndarray,
    objecting: np.ndarray,
) -> None:
    """Of several rules of one kind, each cell keeps the strongest's features."""
    held = features.get(prefix + "strength", np.nan)
    wins = ~np.isnan(strength) & ~(strength <= held)
    if wins.all():
        features |= {prefix + name: values for name, values in measured.items()}
    elif wins.any():
        for name, values in measured.items():
            features[prefix + name] = np.where(wins, values, features.get(prefix + name, np.nan))
    features[prefix + "weakest"] = np.fmin(features.get(prefix + "weakest", np.nan), strength)
    features[prefix + "objections"] = features.get(prefix + "objections", 0) + objecting


def _isolate_stretches(cells: _Cells, evidence: Sequence[Evidence]) -> None:
    """A stretch is weighed by its own features alone, so that all its cells fare alike."""
    for rule in np.unique(cells.rules):
        if (each := evidence[rule]).in_stretches:
            here = cells.rules == rule
            for name, values in cells.features.items():
                if not name.startswith(f"{each.name}."):
                    cells.features[name] = np.where(here, np.nan, values)
            others = cells.features.get("stretch", np.nan)
            cells.features["stretch"] = np.where(
                here, cells.features[f"{each.name}.length"], others
            )


def _add_context(
    columns: Mapping[str, _Cells], evidence: Sequence[Evidence], n_rows: int, shared: Features
) -> None:
    """What is wrong with the other cells of the row, which may explain this one."""
    alone = {
        name: np.nan_to_num(
            np.fmax(
                cells.features.get("range.strength", 0.0), cells.features.get("rare.strength", 0.0)
            )
        )
        + np.zeros(len(cells.rows))
        for name, cells in columns.items()
    }
    figures = {
        "strength": {name: cells.strength for name, cells in columns.items()},
        "alone": alone,
        "objections": {
            name: np.asarray(cells.features["objections"]) for name, cells in columns.items()
        },
    }
    count = np.zeros(n_rows)
    for cells in columns.values():
        count[cells.rows] += 1
    for figure, values in figures.items():
        first, second = np.zeros((2, n_rows))
        for name, cells in columns.items():
            second[cells.rows] = np.maximum(
                second[cells.rows], np.minimum(first[cells.rows], values[name])
            )
            first[cells.rows] = np.maximum(first[cells.rows], values[name])
        for name, cells in columns.items():
            others = np.where(
                values[name] >= first[cells.rows], second[cells.rows], first[cells.rows]
            )
            cells.features[f"over_others.{figure}"] = (1 + values[name]) / (1 + others)
    for name, cells in columns.items():
        witnesses = {figure: np.zeros(len(cells.rows)) for figure in figures}
        for rule in np.unique(cells.rules):
            here = np.flatnonzero(cells.rules == rule)
            for witness in set(evidence[rule].witnesses) & set(columns):
                at = places(columns[witness].rows, cells.rows[here])
                for figure, most in witnesses.items():
                    most[here] = np.maximum(
                        most[here], np.where(at >= 0, figures[figure][witness][at], 0)
                    )
        for figure, most in witnesses.items():
            cells.features[f"witnesses.{figure}"] = most
            cells.features[f"over_witnesses.{figure}"] = (1 + figures[figure][name]) / (1 + most)
        cells.features["suspects_in_row"] = count[cells.rows]
        for feature, value in shared.items():
            cells.features[feature] = value[cells.rows] if isinstance(value, np.ndarray) else value
