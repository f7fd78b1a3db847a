"""Labelled tables: where they come from and which of their rows an experiment sees."""
