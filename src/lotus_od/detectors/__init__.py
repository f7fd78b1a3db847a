"""Outlier detectors: a pipeline as plain data, the search spaces, and scoring."""
