"""A column of labels as 1 for an outlier and 0 for an ordinary row."""

import numpy as np
import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.columns.cells import TRUTH, as_text, level_keys
from lotus_od.tables.names import find_column
from lotus_od.tables.reading.source import TableSource

_MEANINGS = TRUTH | {"1": 1, "0": 0}
_MEANINGS |= dict.fromkeys(["outlier", "anomaly", "anomalous", "abnormal", "fraud"], 1)
_MEANINGS |= dict.fromkeys(["inlier", "normal", "nominal", "ok"], 0)


def read_labels(cells: pl.Series) -> np.ndarray:
    """Read yes/no words, counts (above 0 is an outlier), or two values (the rarer is).

    >>> read_labels(pl.Series(["ham", "spam", "Ham"])).tolist()
    [0, 1, 0]
    """
    text = as_text(cells.alias("label")).fill_null("")
    spellings = text.unique()
    keys = text.replace_strict(spellings, level_keys(spellings), return_dtype=pl.String)
    counts = dict(keys.rename("key").value_counts().sort("count", "key").rows())
    if "" in counts:
        raise LotusError(
            f"The label column {cells.name!r} is empty in {counts['']:,} of its rows, first in "
            f"row {(keys == '').arg_true()[0] + 1:,}. Label every row, or ignore the column."
        )
    return keys.is_in(_outlier_keys(cells.name, counts)).to_numpy().astype(np.int8)


def source_labels(source: TableSource, column: str) -> np.ndarray:
    """A file's label column, which must hold both classes."""
    column = find_column(column, source.columns)
    labels = read_labels(pl.concat([chunk[column] for chunk in source.chunks()]))
    if labels.min() == labels.max():
        raise LotusError(
            f"The labels in column {column!r} of {source.path.name} are all of one class; "
            "they need both outliers and ordinary rows."
        )
    return labels


def _outlier_keys(name: str, counts: dict[str, int]) -> list[str]:
    keys = list(counts)  # The rarest first.
    meanings = {_MEANINGS.get(key) for key in keys}
    if None not in meanings and (len(meanings) == 2 or len(keys) == 1):
        return [key for key in keys if _MEANINGS[key]]
    if "0" in keys and all(key.isdecimal() for key in keys):
        return [key for key in keys if key != "0"]
    if len(keys) == 2 and (counts[keys[0]] < counts[keys[1]] or keys == ["-1", "1"]):
        return keys[:1]
    listed = ", ".join(repr(key[:20]) for key in keys[:5]) + (", ..." if len(keys) > 5 else "")
    raise LotusError(
        f"Cannot tell which labels in column {name!r} mark outliers: it holds {listed}. "
        "Use 1 for an outlier and 0 for an ordinary row."
    )
