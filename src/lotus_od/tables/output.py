"""The user's rows with their results, written as CSV, Parquet or Excel."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lotus_od.errors import LotusError, require_known
from lotus_od.storage.atomic import atomic_path
from lotus_od.tables.columns.cells import as_text
from lotus_od.tables.names import (
    RESULT_COLUMNS,
    earlier_results,
    loose,
    unique_names,
    written_names,
)
from lotus_od.tables.reading.source import TableSource
from lotus_od.tables.workbook import check_rows, write_workbook

_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
_FORMULA = r"^(?:[\t\r]|\s*[-+=@])"
_HARMLESS = (
    r"(?i)^\s*(?:-+|[-+]?\p{Sc}?(?:[\d.,' \xa0\u202f]+(?:e[-+]?\d+)?[%\p{Sc}]?|inf(?:inity)?))\s*$"
)


def with_results(
    chunk: pl.DataFrame,
    score: np.ndarray,
    rank: np.ndarray,
    is_outlier: np.ndarray,
    reason: pl.Series | np.ndarray | Sequence[str | None],
) -> pl.DataFrame:
    """`chunk` with the four result columns at its end, in place of an earlier run's."""
    reason = reason.tolist() if isinstance(reason, np.ndarray) else reason
    results = [
        pl.Series(score).cast(pl.Float64),
        pl.Series(rank).cast(pl.Int64),
        pl.Series(is_outlier).cast(pl.Int8),
        pl.Series(reason, dtype=pl.String).replace("", None),
    ]
    earlier = earlier_results(chunk.columns)
    kept = [cells for cells in chunk if cells.name not in earlier]
    names = [f"{c.name} (input)" if loose(c.name) in RESULT_COLUMNS else c.name for c in kept]
    return pl.DataFrame(
        dict(zip(unique_names([*names, *RESULT_COLUMNS]), kept + results, strict=True))
    )


def check_output(path: str | PathLike[str], source: TableSource) -> None:
    """Refuse, before any work is done, a path that cannot take the scores of `source`."""
    path = Path(path)
    require_known("output format", path.suffix.lower(), _SUFFIXES)
    if source.is_at(path):
        raise LotusError(f"The scores would overwrite the input, {path}. Choose another output.")
    if path.suffix.lower() == ".parquet" and path.resolve().is_relative_to(source.path.resolve()):
        raise LotusError(f"{path} would become a part of the input. Choose another output.")
    if path.suffix.lower() == ".xlsx":
        check_rows(source.n_rows)


def write_scores(
    path: str | PathLike[str], chunks: Iterable[pl.DataFrame], decimal: str = "."
) -> None:
    """Write `chunks` in the format of the path's suffix. The file appears whole or not at all.

    With `decimal=","`, a CSV file has semicolons and decimal commas, as spreadsheets expect
    where numbers are written that way.
    """
    path, chunks = Path(path), iter(chunks)
    suffix = path.suffix.lower()
    require_known("output format", suffix, _SUFFIXES)
    first = next(chunks, None)
    if first is None:
        raise LotusError("There are no rows to write.")
    chunks, header = chain([first], chunks), written_names(first.columns)
    with atomic_path(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(scratch, first, chunks)
        elif suffix == ".xlsx":
            write_workbook(scratch, header, chunks)
        else:
            separator = "\t" if suffix == ".tsv" else ";" if decimal == "," else ","
            _write_delimited(scratch, header, chunks, separator, decimal)


def _write_parquet(path: Path, first: pl.DataFrame, chunks: Iterator[pl.DataFrame]) -> None:
    from pyarrow.parquet import ParquetWriter

    foreign: Any = {pl.Int128: pl.String, pl.UInt128: pl.String}  # Arrow has no such types.
    with ParquetWriter(path, first.head(0).cast(foreign).to_arrow().schema) as writer:
        for chunk in chunks:
            writer.write_table(chunk.cast(foreign).to_arrow())


def _write_delimited(
    path: Path, header: list[str], chunks: Iterator[pl.DataFrame], separator: str, decimal: str
) -> None:
    def render(chunk: pl.DataFrame) -> bytes:
        buffer = io.BytesIO()
        _as_inert_text(chunk).write_csv(
            buffer, include_header=False, separator=separator, decimal_comma=decimal == ","
        )
        return buffer.getvalue()

    names = pl.DataFrame([[name or None] for name in header], orient="col").cast(pl.String)
    start = render(names) + render(next(chunks))
    with path.open("wb") as file:
        # Without the mark, Excel takes UTF-8 for the local code page.
        file.write(start if start.isascii() else codecs.BOM_UTF8 + start)
        file.writelines(map(render, chunks))


def _as_inert_text(chunk: pl.DataFrame) -> pl.DataFrame:
    """Put a ' before each cell that a spreadsheet would run as a formula."""
    columns = {
        str(at): cells if cells.dtype.is_numeric() or cells.dtype == pl.Boolean else as_text(cells)
        for at, cells in enumerate(chunk)
    }
    chunk, text = pl.DataFrame(columns), pl.col(pl.String)
    risky = chunk.select(text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS))
    return chunk.with_columns(
        pl.when(rows).then("'" + pl.col(rows.name)).otherwise(rows.name).alias(rows.name)
        for rows in risky
        if rows.any()
    )
