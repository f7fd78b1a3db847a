"""The cells that a matrix cannot express, such as a word among numbers."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Faults:
    """Cells that are odd on their own, in parallel arrays ordered by row."""

    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    columns: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    descriptions: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    """Each completes "the cell is ...": missing, not a number, a rare value."""

    def __len__(self) -> int:
        return len(self.rows)


def in_row_order(found: list[tuple[np.ndarray, str, str]]) -> Faults:
    if not found:
        return Faults()
    groups, columns, descriptions = zip(*found, strict=True)
    rows = np.concatenate(groups)
    order = np.argsort(rows, kind="stable")
    group = np.repeat(np.arange(len(groups)), [len(each) for each in groups])[order]
    return Faults(
        rows[order], np.array(columns, object)[group], np.array(descriptions, object)[group]
    )
