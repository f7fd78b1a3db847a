"""The default's scorer: a weighted mean of members on one common scale."""

from dataclasses import dataclass, replace

import numpy as np

from lotus_od.compute.blocks import by_blocks
from lotus_od.detectors.members import Member, Reference
from lotus_od.detectors.members.log_scale import LogScale
from lotus_od.errors import LotusError
from lotus_od.model.threshold import median_and_spread
from lotus_od.selection import Recommendation


@dataclass(frozen=True)
class Vote:
    member: Member
    scale: LogScale
    weight: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.weight * self.scale.apply(scores)


@dataclass(frozen=True)
class Ensemble:
    """Scores are in robust standard deviations above the median row of the reference."""

    votes: tuple[Vote, ...]
    centre: float
    spread: float

    @classmethod
    def fit(
        cls, recommendation: Recommendation, reference: Reference
    ) -> tuple["Ensemble", Recommendation, np.ndarray]:
        """Also returns the recommendation as it was carried out, and the reference's scores."""
        reserves, notes = list(recommendation.reserves), list(recommendation.notes)
        votes, total = [], np.zeros(len(reference.rows))
        for spec, weight in zip(recommendation.pipelines, recommendation.weights, strict=True):
            while True:
                try:
                    member = Member.fit(spec, reference)
                    scores = np.asarray_chkfinite(by_blocks(member.score, reference.rows))
                    break
                except (ValueError, ArithmeticError) as error:
                    if not reserves:
                        raise LotusError(f"No detector could be fitted. {spec}: {error}") from error
                    notes.append(f"{spec} failed ({error}) and was replaced by {reserves[0]}.")
                    spec = reserves.pop(0)
            votes.append(Vote(member, LogScale.fit(scores), weight))
            total += votes[-1](scores)
        centre, spread = median_and_spread(total)
        as_fitted = replace(
            recommendation,
            pipelines=tuple(vote.member.spec for vote in votes),
            reserves=tuple(reserves),
            notes=tuple(notes),
        )
        return cls(tuple(votes), centre, spread), as_fitted, (total - centre) / spread

    @property
    def members(self) -> list[Member]:
        return [vote.member for vote in self.votes]

    def score(self, rows: np.ndarray) -> np.ndarray:
        total = sum((vote(vote.member.score(rows)) for vote in self.votes), np.zeros(len(rows)))
        return (total - self.centre) / self.spread
