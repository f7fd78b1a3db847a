"""Arrow's columns as polars series, also of the types that polars does not have."""

import json
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from lotus_od.tables.columns.cells import as_text

_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)")


def from_arrow(cells: Any, metadata: Mapping[bytes, bytes] | None = None) -> pl.Series:
    """`metadata` is that of the column's field, where an unregistered extension is described."""
    import pyarrow as pa

    metadata, kind = metadata or {}, cells.type
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return _periods(cells, json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "pandas.period":
            return _periods(cells.storage, kind.freq)
        return from_arrow(cells.storage)
    if pa.types.is_dictionary(kind):
        levels = from_arrow(cells.dictionary)
        return as_text(levels).cast(pl.Categorical).gather(pl.Series(cells.indices))
    if pa.types.is_timestamp(kind) and (offset := _OFFSET.fullmatch(kind.tz or "")):
        # polars knows only named zones. As text, a time keeps both its clock and its offset.
        minutes = int(offset[1] + "1") * (60 * int(offset[2]) + int(offset[3]))
        clock = pl.Series(cells.cast(pa.timestamp(kind.unit))).dt.offset_by(f"{minutes}m")
        return clock.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{offset[1]}{offset[2]}:{offset[3]}")
    if pa.types.is_decimal256(kind) or pa.types.is_interval(kind):
        return pl.Series(
            [None if c is None else str(c) for c in cells.to_pylist()], dtype=pl.String
        )
    plain = _without_offsets(kind)
    return pl.Series(cells if plain == kind else cells.cast(plain))


def _periods(ordinals: Any, frequency: str) -> pl.Series:
    import pandas as pd

    numbers = pl.Series(ordinals)
    periods = pd.PeriodIndex.from_ordinals(numbers.fill_null(0).to_numpy(), freq=frequency)
    return pl.Series(list(periods.astype(str)), dtype=pl.String).set(numbers.is_null(), None)


def _without_offsets(kind: Any) -> Any:
    """The type with UTC for each such zone within its lists and records."""
    import pyarrow as pa

    if pa.types.is_timestamp(kind) and _OFFSET.fullmatch(kind.tz or ""):
        return pa.timestamp(kind.unit, "UTC")
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_offsets(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        inner = _without_offsets(kind.value_type)
        return kind if inner == kind.value_type else pa.large_list(inner)
    return kind
