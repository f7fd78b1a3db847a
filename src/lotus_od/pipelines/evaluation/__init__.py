"""The study: every method on every labelled table, then its tests, figures and page."""
