"""Recognising a table that a team has labelled before, and the rows that are like its incidents."""

from lotus_od.recognition.matching import Match, find_matches
from lotus_od.recognition.memory import Memory

__all__ = ["Match", "Memory", "find_matches"]
