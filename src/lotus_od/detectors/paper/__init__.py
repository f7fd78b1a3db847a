"""The paper's detectors: PyOD's, fitted one at a time or many at once with shared work."""

from lotus_od.detectors.paper.fitted import FittedPaper, fit_paper

__all__ = ["FittedPaper", "fit_paper"]
