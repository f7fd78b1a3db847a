"""From files and frames to a numeric matrix, and back to the user's own columns."""

from lotus_od.tables.columns.encoder import Encoded, Encoder
from lotus_od.tables.columns.faults import Faults
from lotus_od.tables.columns.kinds import ColumnDecision
from lotus_od.tables.frames import Table, as_table
from lotus_od.tables.labels import read_labels, source_labels
from lotus_od.tables.names import RESULT_COLUMNS, VERDICT_COLUMN, find_column
from lotus_od.tables.options import KINDS, ColumnOptions, ReadOptions
from lotus_od.tables.output import check_output, with_results, write_scores
from lotus_od.tables.reading.source import TableSource, open_table
from lotus_od.tables.sampling import fit_positions, fit_sample

__all__ = [
    "KINDS",
    "RESULT_COLUMNS",
    "VERDICT_COLUMN",
    "ColumnDecision",
    "ColumnOptions",
    "Encoded",
    "Encoder",
    "Faults",
    "ReadOptions",
    "Table",
    "TableSource",
    "as_table",
    "check_output",
    "find_column",
    "fit_positions",
    "fit_sample",
    "open_table",
    "read_labels",
    "source_labels",
    "with_results",
    "write_scores",
]
