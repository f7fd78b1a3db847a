"""Parquet, a folder of its parts, and Feather."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.arrow import from_arrow
from lotus_od.tables.columns.cells import as_text
from lotus_od.tables.limits import check_size, chunk_rows
from lotus_od.tables.names import unique_names
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.origin import Origin
from lotus_od.tables.reading.reader import Reader

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_BUFFER_BYTES = 2**20


class FeatherReader(Reader):
    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        from pyarrow.ipc import open_file

        with origin.seekable() as file:
            table = open_file(file).read_all()
        self.index = _pandas_index(table.schema)
        self.hold(_as_frame(table))


class ParquetReader(Reader):
    """Parts may differ in their columns and types. Each column gets a type that holds them all."""

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        from pyarrow.parquet import ParquetFile

        parts = _parts(origin.path) if origin.path.is_dir() else [(origin, {})]
        self._parts, self.n_rows, empties = parts, 0, []
        for part, folders in parts:
            with part.seekable() as file:
                parquet = ParquetFile(file)
                self.n_rows += parquet.metadata.num_rows
                self.index = _pandas_index(parquet.schema_arrow)
                empties.append(_as_frame(parquet.schema_arrow.empty_table(), folders))
        self.columns = list({name: None for empty in empties for name in empty.columns})
        check_size(self.n_rows, len(self.columns))
        schemas = [empty.schema for empty in empties]
        self._types = {
            name: _common_type([schema[name] for schema in schemas if name in schema])
            for name in self.columns
        }

    def chunks(self) -> Iterator[pl.DataFrame]:
        """Small parts are gathered, since each chunk has its cost."""
        size, waiting, rows = chunk_rows(len(self.columns)), [], 0
        for batch in self._batches(size):
            waiting.append(batch)
            rows += len(batch)
            if rows >= size / 2:
                yield pl.concat(waiting, rechunk=True)
                waiting, rows = [], 0
        if waiting:
            yield pl.concat(waiting, rechunk=True)

    def _batches(self, size: int) -> Iterator[pl.DataFrame]:
        from pyarrow.parquet import ParquetFile

        for part, folders in self._parts:
            with part.seekable() as file:
                parquet = ParquetFile(file, pre_buffer=False, buffer_size=_BUFFER_BYTES)
                for batch in parquet.iter_batches(size):
                    yield self._widened(_as_frame(batch, folders))

    def _widened(self, batch: pl.DataFrame) -> pl.DataFrame:
        found, columns = batch.to_dict(), {}
        for name, dtype in self._types.items():
            cells = found[name] if name in found else _repeated(None, len(batch))
            columns[name] = as_text(cells) if dtype == pl.String else cells.cast(dtype)
        return pl.DataFrame(columns)


def _common_type(types: list[pl.DataType]) -> pl.DataType:
    distinct = {each: None for each in types if each != pl.Null} or {pl.Null(): None}
    if len(distinct) == 1:
        return next(iter(distinct))
    if all(each.is_numeric() for each in distinct):
        empties = (pl.DataFrame(schema={"it": each}) for each in distinct)
        return pl.concat(empties, how="vertical_relaxed").dtypes[0]
    return pl.String()


def _repeated(cell: str | None, count: int) -> pl.Series:
    return pl.repeat(cell, count, dtype=pl.String, eager=True)


def _as_frame(table: Any, folders: dict[str, str | None] | None = None) -> pl.DataFrame:
    table.validate(full=True)  # polars trusts what it is given, and a damaged file would crash it.
    categorical = {
        column["field_name"]
        for column in _pandas_notes(table.schema).get("columns", ())
        if column["pandas_type"] == "categorical"
    }
    columns = {}
    names = unique_names(table.schema.names)
    for name, field, cells in zip(names, table.schema, table.columns, strict=True):
        columns[name] = from_arrow(cells, field.metadata)
        if name in categorical:  # Parquet itself keeps only the categories that are text.
            columns[name] = as_text(columns[name]).cast(pl.Categorical)
    for name, value in (folders or {}).items():
        columns.setdefault(name, _repeated(value, len(table)))
    return pl.DataFrame(columns)


def _pandas_notes(schema: Any) -> dict[str, Any]:
    return json.loads((schema.metadata or {}).get(b"pandas", "{}"))


def _pandas_index(schema: Any) -> tuple[str, ...]:
    """A plain range is described, and not stored."""
    return tuple(c for c in _pandas_notes(schema).get("index_columns", ()) if isinstance(c, str))


def _parts(folder: Path) -> list[tuple[Origin, dict[str, str | None]]]:
    """Each part, and the cells that its `key=value` folders stand for, as they are written."""
    parts = []
    for path in sorted(folder.rglob("*"), key=_in_order):
        steps = path.relative_to(folder).parts
        hidden = any(step.startswith((".", "_")) and "=" not in step for step in steps)
        if path.is_file() and not hidden and _is_parquet(path):
            pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
            folders = {key: None if value == _NO_PARTITION else value for key, value in pairs}
            parts.append((Origin.at(path), folders))
    if not parts:
        raise LotusError(f"{folder} is a folder without Parquet files. Name a file in it.")
    return parts


def _is_parquet(path: Path) -> bool:
    """Hive gives its parts no suffix."""
    if path.suffix:
        return path.suffix.lower() in (".parquet", ".pq")
    return Origin.at(path).unpacked(()).suffix == ".parquet"


def _in_order(part: Path) -> str:
    """part.2 comes before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(part))
