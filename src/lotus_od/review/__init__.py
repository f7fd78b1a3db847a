"""An analyst's verdicts, attached to the rows of a table by what the rows hold."""

from lotus_od.review.attach import attach_verdicts

__all__ = ["attach_verdicts"]
