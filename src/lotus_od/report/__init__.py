"""Findings as one offline page, and a fitted model as HTML for a notebook."""

from lotus_od.report.page import report_page

__all__ = ["report_page"]
