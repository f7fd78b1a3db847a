"""Distances to a recommendation, scores and a report."""
