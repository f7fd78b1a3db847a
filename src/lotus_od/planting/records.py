"""Real tables without labels, to plant errors in."""

from pathlib import Path

import polars as pl

from lotus_od.corpus.held_out import is_held_out
from lotus_od.errors import LotusError
from lotus_od.tables import open_table
from lotus_od.tables.columns.cells import as_text

Records = dict[str, pl.DataFrame]
MAX_ROWS = 10_000


def load_records(folder: str | None) -> Records:
    """The first rows of each CSV file. They are not sampled, which would break up series."""
    if not folder:
        return {}
    files = sorted(Path(folder).expanduser().glob("*.csv"))
    if not files:
        raise LotusError(f"There are no .csv files in {folder} to plant errors in.")
    return {file.stem: read_text_cells(file, MAX_ROWS) for file in files}


def read_text_cells(path: Path, most_rows: int | None = None) -> pl.DataFrame:
    frame = pl.concat(open_table(path).chunks())[:most_rows]
    return pl.DataFrame([as_text(cells) for cells in frame])


def source_group(name: str) -> str:
    """Tables whose names agree up to the first underscore come from one source."""
    return name.partition("_")[0]


def for_learning(records: Records) -> Records:
    return {name: frame for name, frame in records.items() if not is_held_out(source_group(name))}
