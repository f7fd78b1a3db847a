"""Generated tables of several kinds, each with 1% of outliers."""

import numpy as np
import polars as pl


def numeric(rows: int, columns: int, seed: int = 0) -> np.ndarray:
    """Correlated columns in three clusters; every third is skewed."""
    structure, rng = np.random.default_rng(0), np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 4)) + structure.normal(size=(3, 4))[rng.integers(3, size=rows)]
    X = factors @ structure.normal(size=(4, columns)) + rng.normal(size=(rows, columns))
    odd = rng.random(rows) < 0.01
    X[odd] += rng.normal(0, 4, (odd.sum(), columns))
    X[:, ::3] = np.exp(X[:, ::3] / 5)
    return X.round(4)


def duplicates(rows: int, columns: int) -> np.ndarray:
    """Two thousand distinct rows, a few of which make up most of the table."""
    return numeric(2000, columns)[np.random.default_rng(0).zipf(1.3, rows) % 2000]


def mixed(rows: int, columns: int, groups: int = 3000) -> pl.DataFrame:
    """A code, a time, many groups, two categories, and numbers, some with gaps."""
    rng = np.random.default_rng(0)
    X, group = numeric(rows, columns - 5), rng.integers(min(groups, rows // 20), size=rows)
    X[:, :2][rng.random((rows, 2)) < 0.05] = np.nan
    X[:, 2] += group % 17
    seconds = rng.integers(700 * 86_400, size=rows).astype("timedelta64[s]")
    return pl.DataFrame(X.round(4), nan_to_null=True).with_columns(
        order_id="A-" + pl.Series(np.arange(rows)).cast(str).str.zfill(8),
        placed=(np.datetime64("2024-01-01") + seconds).astype("datetime64[ms]"),
        shop="shop" + pl.Series(group).cast(str),
        region="region" + pl.Series(group % 4).cast(str),
        channel="channel" + pl.Series(rng.integers(8, size=rows)).cast(str),
    )


KINDS = {"numeric": numeric, "duplicates": duplicates, "mixed": mixed}
