"""The study: every method on every labelled table, then its tests, figures and page."""

from lotus_od.pipelines.evaluation.pipeline import create_pipeline

__all__ = ["create_pipeline"]
