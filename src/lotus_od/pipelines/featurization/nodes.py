from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lotus_od.corpus.labelled import LabelledTable
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.similarity.signature import Signature, SketchSettings
from lotus_od.tables import TableSource

Matrices = Mapping[str, tuple[np.ndarray, Sequence[str]]]


def sample_table(settings: Settings, table: TableSource) -> FitSample:
    """Draw the rows to fit on, and turn their dates, categories and gaps into numbers."""
    return FitSample.of(table, settings.columns, settings.seed)


def table_matrices(sample: FitSample) -> Matrices:
    """The encoded rows, in the form in which labelled tables are sketched too."""
    return {sample.key: (sample.matrix, sample.encoder.output_to_input)}


def corpus_matrices(tables: Sequence[LabelledTable]) -> Matrices:
    """The labels go no further than this."""
    return {table.name: (table.X, table.columns) for table in tables}


def sketch_tables(
    matrices: Matrices, settings: Mapping[str, Any], seed: int
) -> dict[str, Signature]:
    """Map each table to a point cloud, and keep a summary of it that holds no rows."""
    chosen = SketchSettings(**settings, seed=seed)
    return {name: Signature.of(X, features, chosen) for name, (X, features) in matrices.items()}
