"""The default's candidates: fitted on a bounded reference, stored as arrays, linear to score."""

from lotus_od.detectors.members.member import Member, relative_cost, score_members
from lotus_od.detectors.members.reference import Reference, Units

__all__ = ["Member", "Reference", "Units", "relative_cost", "score_members"]
