"""Encoded rows as cells again, as far as their features tell."""

import numpy as np
import polars as pl

from lotus_od.tables import Encoder
from lotus_od.tables.columns.categories import Category
from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.measures import Boolean, Measure, Number
from lotus_od.tables.columns.timeline import Date


def decoded(encoder: Encoder, matrix: np.ndarray) -> pl.DataFrame:
    """The scored columns."""
    columns = []
    for name, coder in encoder.coders.items():
        features = matrix[:, encoder.features[name]]
        cells = (
            _levels(coder, features) if isinstance(coder, Category) else _values(coder, features)
        )
        columns.append(cells.alias(name))
    return pl.DataFrame(columns)


def _values(coder: Measure, features: np.ndarray) -> pl.Series:
    gaps = (features[:, -1] > 0.5) & coder.marked
    values = pl.Series(np.where(gaps, np.nan, features[:, 0]), nan_to_null=True)
    if isinstance(coder, Date):
        return ((values * DAY + coder.shift) * 1e3).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    if isinstance(coder, Number) and coder.origin:
        return values.cast(pl.Int128) + pl.Series([coder.origin], dtype=pl.Int128)
    return values > 0.5 if isinstance(coder, Boolean) else values


def _levels(coder: Category, features: np.ndarray) -> pl.Series:
    """Only the frequent levels have a feature each. The others are dealt out by their rarity."""
    frequent = len(coder.frequent)
    if len(coder.keys) == 2:
        codes = features[:, 0].round().astype(int).clip(0, 1)
    else:
        codes = np.column_stack([features[:, :-1], np.full(len(features), 0.5)]).argmax(axis=1)
        rest = np.flatnonzero(codes == frequent)
        rest = rest[np.lexsort([np.random.default_rng(0).random(len(rest)), features[rest, -1]])]
        pool = np.repeat(np.arange(frequent, len(coder.keys)), coder.counts[frequent:])
        codes[rest] = (
            pool[np.arange(len(rest)) * len(pool) // max(len(rest), 1)] if len(pool) else 0
        )
    spelt = [
        name if name.lower() == key else key
        for name, key in zip(coder.frequent, coder.keys, strict=False)
    ]
    return pl.Series([*spelt, *coder.keys[frequent:]], dtype=pl.String).gather(codes)
