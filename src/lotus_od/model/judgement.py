"""What the checks and detectors make of some rows, before any verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from lotus_od.model.threshold import CERTAIN

PROBABLY_WRONG = 0.5
"""A row is flagged from this probability."""
# Below it, the power of the probability that draws a row's score up towards the threshold.
_PULL = 0.75


@dataclass(frozen=True, eq=False)
class Judgement:
    """For each row: its values in the detectors' units, the code of its faults, the detectors'
    score, and the probability that it is worth a look.

    `rule` is a hash of its likeliest finding's kind and column, or 0, and `otherwise` the
    probability of its likeliest finding in another column.
    """

    rows: np.ndarray
    faults: np.ndarray
    oddness: np.ndarray
    probability: np.ndarray
    rule: np.ndarray
    otherwise: np.ndarray

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls))
        )

    def excusing(self, rules: np.ndarray) -> np.ndarray:
        """The probabilities without the findings of these rules."""
        return np.where(np.isin(self.rule, rules), self.otherwise, self.probability)


def row_scores(oddness: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The detectors' score, drawn up by the probability: above `CERTAIN` if probably wrong."""
    excess = np.maximum(oddness - CERTAIN / 2, 0)
    scores = oddness - excess + excess / (1 + 2 * excess / CERTAIN)
    scores += (CERTAIN - scores) * (probability.clip(max=PROBABLY_WRONG) / PROBABLY_WRONG) ** _PULL
    flagged = probability > PROBABLY_WRONG
    likely = probability[flagged].clip(max=1 - 1e-9)
    log_odds = np.log(likely / (1 - likely) * (1 - PROBABLY_WRONG) / PROBABLY_WRONG)
    scores = scores.clip(max=CERTAIN)
    scores[flagged] = CERTAIN + log_odds + np.logaddexp(0, oddness[flagged]) / 4
    return scores
