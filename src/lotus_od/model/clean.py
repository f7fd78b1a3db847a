"""A fit on rows that are known to be good. New rows are held to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model.judgement import PROBABLY_WRONG, Judgement
from lotus_od.selection import Recommendation
from lotus_od.tables.columns.hashing import places

# With no outliers to guard against, the three nearest rows say most, and none need be trimmed.
_DETECTORS = tuple(
    PipelineSpec.of("knn", {"scaling": scaling, "trim": 0, "share": 0})
    for scaling in ("whiten", "rank", "minmax", "robust")
)
_BASIS = "The fitted rows are known to be good, so a row is judged by its distance to the nearest."
_JUST_FLAGGED = PROBABLY_WRONG + 0.01


def for_clean_rows(recommendation: Recommendation) -> Recommendation:
    weights = (1 / len(_DETECTORS),) * len(_DETECTORS)
    basis = recommendation.basis if recommendation.matches else _BASIS
    return replace(recommendation, pipelines=_DETECTORS, weights=weights, basis=basis)


@dataclass(frozen=True, eq=False)
class Ceilings:
    """The highest whole-row score among some rows, and for each of the sorted `rules` that flags
    any of them, its highest probability."""

    oddness: float
    rules: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def of(cls, judged: Judgement) -> Self:
        flagged = judged.probability > PROBABLY_WRONG
        found = cls(float(judged.oddness.max()), judged.rule[flagged], judged.probability[flagged])
        return cls.highest([found])

    @classmethod
    def highest(cls, parts: Sequence[Self]) -> Self:
        rules, which = np.unique(np.concatenate([p.rules for p in parts]), return_inverse=True)
        probabilities = np.zeros(len(rules))
        np.maximum.at(probabilities, which, np.concatenate([p.probabilities for p in parts]))
        return cls(max(part.oddness for part in parts), rules, probabilities)

    def apply(self, judged: Judgement) -> Judgement:
        """A finding counts only if it is stronger than any of its rule in the good rows. A row
        counts if it is odder than all of them."""
        ceiling = np.append(self.probabilities, 0)[places(self.rules, judged.rule)]
        is_usual = judged.probability <= ceiling
        probability = np.where(is_usual, 0, judged.probability)
        second = np.where(is_usual, 0, judged.second_probability).astype(np.float32)
        is_odder = judged.oddness > self.oddness
        probability[is_odder] = probability[is_odder].clip(min=_JUST_FLAGGED)
        return replace(judged, probability=probability, second_probability=second)
