"""Which of a row's suspect cells to blame."""

import numpy as np

from lotus_od.checks.ranges import GROSS_WIDTHS
from lotus_od.weighing import Suspects

MIN_CELL_PROBABILITY = 0.05
"""Cells less likely than this are passed over."""
# The likeliest cell is blamed if it has this share of its row's probability. Another must be more
# likely wrong than not, and nearly sure where the first cell's error would explain it.
_MIN_SHARE_OF_ROW, _LIKELY, _MIN_IF_EXPLAINED = 0.2, 0.5, 0.85
_OF_WORDS = ("rare", "spelling", "format")
_GROSS_STRENGTH, _FEW = 8, 5


def blame(suspects: Suspects, cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The suspects to tell of, by row and the foremost first, given their probabilities and those
    of the rows."""
    in_stretch = suspects.stretch_lengths > 0
    order = np.flatnonzero(
        cells >= np.maximum(MIN_CELL_PROBABILITY, _MIN_SHARE_OF_ROW * rows[suspects.rows])
    )
    # A stretch explains more than any one of its cells does.
    priority = cells + (in_stretch & (cells > _LIKELY))
    order = order[np.lexsort([-priority[order], suspects.rows[order]])]
    leaders = order[np.searchsorted(suspects.rows[order], suspects.rows[order])]
    told = order == leaders
    for at in np.flatnonzero(~told):
        own, leader = (suspects.evidence[suspects.rules[each[at]]] for each in (order, leaders))
        is_echo = leader.column in own.witnesses or (leader.in_stretches and not own.in_stretches)
        is_likely = cells[order[at]] > (_MIN_IF_EXPLAINED if is_echo else _LIKELY)
        is_swap = own.kind == leader.kind == "swap"
        told[at] = own.column != leader.column and (is_likely or is_swap)
    return _with_gross_values(suspects, cells, order[told])


def _with_gross_values(suspects: Suspects, cells: np.ndarray, blamed: np.ndarray) -> np.ndarray:
    """A rare word must not hide a gross value, even one that the rest of its row bears out."""
    rows = suspects.rows
    is_word = np.array([each.kind in _OF_WORDS for each in suspects.evidence], bool)[suspects.rules]
    explained = np.isin(rows, rows[blamed[~is_word[blamed]]])
    widths, strength = suspects.feature("range.widths_outside"), suspects.feature("best.strength")
    is_gross = (widths > GROSS_WIDTHS) | ((widths > 1) & (strength > _GROSS_STRENGTH))
    is_gross &= suspects.feature("range.share_beyond") * suspects.feature("n_rows") < _FEW
    gross = np.flatnonzero(is_gross & ~is_word & ~explained)
    gross = gross[np.lexsort([-widths[gross], rows[gross]])]
    gross = gross[np.arange(len(gross)) - np.searchsorted(rows[gross], rows[gross]) < 2]
    told = np.concatenate(
        [gross, blamed[~np.isin(rows[blamed], rows[gross]) | (cells[blamed] > _LIKELY)]]
    )
    return told[np.argsort(rows[told], kind="stable")]
