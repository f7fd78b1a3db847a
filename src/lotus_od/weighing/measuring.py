"""All that the checks say of one column's suspect cells, and the rule that each is named by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lotus_od.checks import Evidence
from lotus_od.checks.evidence import SUSPECT, Features

# A finding takes its rule from the first of these kinds that clearly suspects its cell.
_SPECIFIC = (
    *("constant", "unreadable", "missing", "sentinel", "swap", "order_dates", "formula"),
    *("duration", "spelling", "format", "repeated_key"),
)
# Failing that, from the strongest of the others. These factors favour the plainer reasons.
_PLAINNESS = {"range": 1.5, "spike": 0.5, "relation": 0.75, "rare": 0.5}
# Features that mean the same in many checks. Their best and worst let each learn from the others.
_COMPARABLE = ("strength", "lead", "gap", "over_1_percent", "over_5_percent")
_IN_CONTEXT = ("group", "relation", "spike", "formula", "duration")


@dataclass(frozen=True, eq=False)
class ColumnSuspects:
    """`rules` are the places, among all the evidence, of those that name the findings."""

    rows: np.ndarray
    rules: np.ndarray
    strength: np.ndarray
    features: dict[str, np.ndarray | float]


def measure_column(evidence: Sequence[Evidence], rules: list[int]) -> ColumnSuspects:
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
    return ColumnSuspects(rows, np.array(rules)[leading], strengths.max(axis=0), features)


def measure_stretches(evidence: Evidence, rule: int) -> ColumnSuspects:
    """A stretch has its own features alone, so that all its cells fare alike."""
    rows, measured = evidence.suspects, evidence.measure(evidence.suspects)
    features = {f"{evidence.name}.{name}": values for name, values in measured.items()}
    features["stretch"] = features.pop(f"{evidence.name}.length")
    return ColumnSuspects(
        rows, np.full(len(rows), rule), np.asarray(measured["strength"]), features
    )


def _naming_rules(evidence: list[Evidence], strengths: np.ndarray) -> np.ndarray:
    """`strengths` has a line for each rule, which is negative where it has no objection."""
    clear = strengths >= np.clip(strengths.max(axis=0) / 2, 0, SUSPECT)
    preference = np.empty(strengths.shape)
    for each, strength, is_clear, line in zip(evidence, strengths, clear, preference, strict=True):
        weighted = strength * _PLAINNESS.get(each.kind, 1)
        line[:] = np.where(strength >= 0, weighted / (weighted + 3), -1)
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
    # A rule with nothing to say of a cell must leave no trace: it may be absent from a batch.
    objections = np.nan_to_num(features.get(prefix + "objections", 0)) + objecting
    features[prefix + "objections"] = np.where(
        np.isnan(features[prefix + "weakest"]), np.nan, objections
    )
