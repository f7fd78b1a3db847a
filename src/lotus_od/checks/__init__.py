"""Checks turn a table's cells into evidence. Each kind of evidence has a file of its own."""

from lotus_od.checks.evidence import Evidence, Wording
from lotus_od.checks.suite import Checks, examine_whole
from lotus_od.checks.support.whole_table import WholeTable

__all__ = ["Checks", "Evidence", "WholeTable", "Wording", "examine_whole"]
