"""Tables in memory: whatever the caller has, as a polars frame or a numeric array."""

import sys
from math import prod
from typing import Any

import numpy as np
import polars as pl

from lotus_od.compute.forks import claim_threads
from lotus_od.errors import LotusError
from lotus_od.tables.arrow import from_arrow
from lotus_od.tables.columns.cells import as_text, safely_named
from lotus_od.tables.limits import MAX_SPARSE_CELLS, check_size
from lotus_od.tables.names import array_names, unique_names

Table = pl.DataFrame | np.ndarray


def as_table(X: Any) -> Table:
    """A frame as a polars frame; a 2-D numeric array as it is, with columns x0, x1, ..."""
    claim_threads()
    if isinstance(X, pl.LazyFrame):
        X = X.collect()
    pandas = sys.modules.get("pandas")  # Nobody holds a pandas frame without having imported it.
    if pandas and isinstance(X, pandas.DataFrame):
        check_size(*X.shape)
        names = unique_names(map(str, X.columns))
        X = pl.DataFrame([_from_pandas(name, X.iloc[:, at]) for at, name in enumerate(names)])
    table = X if isinstance(X, pl.DataFrame) else _from_array(X)
    if 0 in table.shape:
        raise LotusError(
            f"The table is empty: it has no {'rows' if table.shape[1] else 'columns'}."
        )
    check_size(*table.shape)
    return table


def column_names(table: Table) -> list[str]:
    return table.columns if isinstance(table, pl.DataFrame) else array_names(table.shape[1])


def get_column(table: Table, position: int) -> pl.Series:
    if isinstance(table, pl.DataFrame):
        return safely_named(table.to_series(position))
    cells = table[:, position]
    native = np.float64 if cells.dtype.kind == "f" else cells.dtype.newbyteorder("=")
    return pl.Series(f"x{position}", np.ascontiguousarray(cells, native))


def _from_array(X: Any) -> Table:
    sparse = sys.modules.get("scipy.sparse")
    if sparse and sparse.issparse(X):
        X = _dense(X)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    if isinstance(X, np.ndarray):
        if X.dtype.names:
            return pl.DataFrame(X)
        if X.ndim == 2 and X.size and X.dtype.kind in "biuf":
            return np.asarray(X)
    if isinstance(X, str) or hasattr(X, "__fspath__"):
        raise LotusError(
            f"Expected a table but got the path {X}. Read the file into a frame first."
        )
    if isinstance(X, list | tuple) and X and isinstance(X[0], dict):
        return pl.DataFrame(X, infer_schema_length=None, strict=False)

    from sklearn.utils import check_array

    array = check_array(X, dtype=None, ensure_all_finite=False)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "mM":
        return pl.DataFrame(array, schema=array_names(array.shape[1]), orient="row")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError):
        if any(isinstance(cell, dict | list | set) for cell in array.flat):
            raise
    return pl.DataFrame([_from_objects(f"x{at}", cells) for at, cells in enumerate(array.T)])


def _dense(X: Any) -> np.ndarray:
    check_size(X.shape[0], X.shape[-1])
    if prod(X.shape) > MAX_SPARSE_CELLS:
        raise LotusError(
            f"A sparse matrix is filled in, and may have up to {MAX_SPARSE_CELLS:,} cells. "
            "Give LOTUS the table before its categories are one-hot encoded."
        )
    return X.toarray()


def _from_objects(name: str, cells: Any) -> pl.Series:
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)


def _from_pandas(name: str, cells: Any) -> pl.Series:
    if cells.dtype.kind == "c":
        raise LotusError(f"Complex data not supported: split column {name!r} into two real ones.")
    if hasattr(cells, "sparse"):
        cells = cells.sparse.to_dense()
    if str(cells.dtype) == "category":
        levels = as_text(_from_pandas(name, cells.cat.categories.to_series())).cast(pl.Categorical)
        codes = pl.Series(cells.cat.codes.to_numpy())
        return levels.gather(codes.set(codes < 0, None))
    if getattr(cells.dtype, "tz", None) or hasattr(cells.dtype, "pyarrow_dtype"):
        return from_arrow(_to_arrow(cells)).alias(name)
    # Mixed cells go the way of a CSV file: as text, from which each column's kind is worked out.
    if str(cells.dtype).startswith(("object", "period", "interval")):
        return _from_objects(name, cells.astype(object).where(cells.notna(), None))
    if isinstance(cells.dtype, np.dtype) and not cells.dtype.isnative:
        cells = cells.to_numpy().astype(cells.dtype.newbyteorder("="))
    return pl.Series(name, cells)


def _to_arrow(cells: Any) -> Any:
    import pyarrow as pa

    zone = getattr(cells.dtype, "tz", None)
    # Zones of dateutil and of the machine have no name that Arrow knows.
    nameless = (
        zone
        and zone.utcoffset(None) is None
        and not hasattr(zone, "key")
        and not hasattr(zone, "zone")
    )
    return pa.array(cells.dt.tz_convert("UTC") if nameless else cells)
