"""The largest tables that LOTUS takes, and how much of one it holds at a time."""

from lotus_od.errors import LotusError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 10_000
MAX_LEVELS = 20_000
MAX_SPARSE_CELLS = 500_000_000
CHUNK_CELLS = 2_000_000


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise LotusError(f"The table has more than the limit of {MAX_ROWS:,} rows. Split it.")
    if columns > MAX_COLUMNS:
        raise LotusError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep the columns that matter, or check that rows and columns are not swapped."
        )


def chunk_rows(columns: int) -> int:
    return max(1_000, CHUNK_CELLS // max(columns, 10))
