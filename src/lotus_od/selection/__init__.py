"""From distances to known tables, and what worked on them, to a recommendation."""

from lotus_od.selection.distances import Distance, measure_distances
from lotus_od.selection.recommendation import Neighbour, Recommendation
from lotus_od.selection.rules import METHODS, distances_for, recommend

__all__ = [
    "METHODS",
    "Distance",
    "Neighbour",
    "Recommendation",
    "distances_for",
    "measure_distances",
    "recommend",
]
