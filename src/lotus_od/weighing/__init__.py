"""From the checks' evidence to probabilities, by what was learnt from planted errors."""

from lotus_od.weighing.suspects import Suspects
from lotus_od.weighing.weigher import Weigher

__all__ = ["Suspects", "Weigher"]
