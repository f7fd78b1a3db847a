"""The factors between the currencies or units of one column."""

import numpy as np
import polars as pl

from lotus_od.tables.columns.units import FEWEST_CELLS, KNOWN

# Units that convert to each other, by their size. Plurals are known by their singular.
_SIZES = (
    {"mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"μg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"ml": 1e-3, "cl": 0.01, "dl": 0.1, "l": 1},
    {"ns": 1e-9, "μs": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60}
    | {"h": 3600, "hr": 3600, "hour": 3600, "d": 86_400, "day": 86_400, "week": 604_800}
    | {"month": 2_629_800, "yr": 31_557_600, "year": 31_557_600},
    {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12}
    | {"kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40},
    *(
        {prefix + unit: 1000**power for power, prefix in enumerate(["", "k", "m", "g"])}
        for unit in ("w", "wh", "hz", "bps")
    ),
)


def rate_between(main: str, other: str, values: np.ndarray, written: np.ndarray) -> float:
    """The factor that brings the `values` that are `written` in the `other` unit to the `main`."""
    for sizes in _SIZES:
        first, second = (
            sizes.get(unit) or sizes.get(unit.removesuffix("s")) for unit in (main, other)
        )
        if first and second:
            return second / first
    if not pl.Series([main, other]).str.contains(KNOWN).all():
        return 1.0
    return _ratio_of_medians(values[written == main], values[written == other])


def _ratio_of_medians(main: np.ndarray, other: np.ndarray) -> float:
    """It stands in for an exchange rate, and is 1 where chance would explain the difference."""
    logs = [np.log(np.abs(each[np.isfinite(each) & (each != 0)])) for each in (main, other)]
    if min(map(len, logs)) < FEWEST_CELLS:
        return 1.0
    first, second = (np.median(each) for each in logs)
    # The standard error of that difference, from the median absolute deviation.
    error = 1.86 * np.median(np.abs(logs[0] - first)) * np.sqrt(1 / len(logs[0]) + 1 / len(logs[1]))
    return float(np.exp(first - second)) if abs(first - second) > 2 * error else 1.0
