"""A team's own labelled table, in any format that detection reads."""

from os import PathLike

import numpy as np

from lotus_od.corpus.labelled import LabelledTable
from lotus_od.tables import (
    ColumnOptions,
    Encoder,
    ReadOptions,
    open_table,
    source_labels,
)
from lotus_od.tables.columns.features import features_of

# Ample for a search, which sees a few thousand rows, and little enough to hold many tables.
_MAX_ROWS = 10_000


def read_labelled(
    path: str | PathLike[str],
    label: str,
    read: ReadOptions | None = None,
    columns: ColumnOptions | None = None,
    source_group: str | None = None,
) -> LabelledTable:
    """Encode a file as detection would, with the column `label` as its labels."""
    source = open_table(path, read)
    name, labels = source.path.stem, source_labels(source, label)
    positions = LabelledTable(name, name, np.arange(len(labels))[:, None], labels)
    rows = np.sort(positions.sample(_MAX_ROWS, seed=0).X[:, 0])
    sample = source.take(rows)
    encoder = Encoder.fit(sample, (columns or ColumnOptions()).ignoring(label), source)
    X, y = encoder.transform(sample).matrix, labels[rows].astype(np.int64)
    return LabelledTable(name, source_group or name, X, y, features_of(encoder))
