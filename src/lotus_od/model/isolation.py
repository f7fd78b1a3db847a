"""Rows that lie far apart from all the rest, whether or not anything in them is wrong."""

import numpy as np

from lotus_od.checks.support.deviations import Tails
from lotus_od.model.examiner import Part
from lotus_od.model.judgement import PROBABLY_WRONG

_LEAST_ODDNESS, _LEAST_GAP = 5.0, 2.0
# Rows that stand apart in one column, and are not few, are a minority.
_FEW, _ODD_CELL, _SEVERAL = 0.003, 2.0, 3


def isolation(part: Part, tails: Tails) -> np.ndarray:
    """Above `PROBABLY_WRONG` where the whole-row score lies beyond a gap, which a heavy tail does
    not have; elsewhere 0."""
    rows, found = np.flatnonzero(part.oddness > _LEAST_ODDNESS), np.zeros(len(part.oddness))
    if not len(rows):
        return found
    features = tails.features(part.oddness[rows])
    gap = np.maximum(features["lead"], features["gap"])
    odd_cells = sum(
        (np.abs(column.scaled[rows]) > _ODD_CELL) & (column.values[rows] != column.scale.pile)
        for column in part.table.quantities.values()
    )
    # Just below a row's own score, so that the rows that tie with it count too.
    is_few = tails.features(0.999 * part.oddness[rows])["share_beyond"] <= max(
        _FEW, 1.5 / tails.count
    )
    apart = (gap > _LEAST_GAP) & (is_few | (odd_cells >= _SEVERAL))
    found[rows[apart]] = 1 - (1 - PROBABLY_WRONG) * _LEAST_GAP / gap[apart]
    return found
