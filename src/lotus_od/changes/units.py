"""Whether a column's numbers are its old ones in another unit."""

import numpy as np

from lotus_od.changes.change import distance
from lotus_od.tables.columns import wording

_KNOWN = np.array([2.20462, 1.60934, 2.54, 3.28084, 3.78541, 3.6, 12, 24, 60, 1024, 3600])
_FACTORS = np.concatenate([_KNOWN, 1 / _KNOWN])
_LEAST_FACTOR, _LARGE_FACTOR = 1.5, 8
_LEVELS = np.linspace(0.1, 0.9, 17)


def large_factor(before: np.ndarray, after: np.ndarray, tolerance: float) -> str | None:
    """In words, a factor from ten up, or its inverse, that takes the sorted `before` to `after`."""
    ratio = _ratio(before, after)
    if not abs(np.log10(ratio)) > np.log10(_LARGE_FACTOR):
        return None
    return _fitting_factor(before, after, ratio, tolerance)


def small_conversion(before: np.ndarray, after: np.ndarray, tolerance: float) -> str | None:
    """Likewise a smaller factor, or a change between Celsius and Fahrenheit."""
    ratio = _ratio(before, after)
    if abs(np.log10(ratio)) > np.log10(_LEAST_FACTOR) and (
        how := _fitting_factor(before, after, ratio, tolerance / 2)
    ):
        return how
    if _fits(before * 1.8 + 32, before, after, tolerance):
        return "as from Celsius to Fahrenheit (times 1.8, plus 32)"
    if _fits((before - 32) / 1.8, before, after, tolerance):
        return "as from Fahrenheit to Celsius (less 32, divided by 1.8)"
    return _in_words(-1, "") if _fits(-before, before, after, tolerance) else None


def _ratio(before: np.ndarray, after: np.ndarray) -> float:
    """Of the sizes of the values that are not 0."""
    sizes = [np.log(np.abs(each[each != 0])) for each in (before, after)]
    if not all(map(len, sizes)):
        return 1.0
    old, new = (np.quantile(each, _LEVELS).mean() for each in sizes)
    return float(np.exp(np.clip(new - old, -600, 600)))


def _fitting_factor(
    before: np.ndarray, after: np.ndarray, ratio: float, tolerance: float
) -> str | None:
    """A factor between well-known units if one is near enough, and else the `ratio` itself."""
    tenfold = 10.0 ** round(np.log10(ratio))
    nearest = _FACTORS[np.abs(np.log(_FACTORS / ratio)).argmin()]
    known: list[float] = [tenfold] * bool(abs(np.log(tenfold / ratio)) < 0.4 and tenfold != 1)
    known += [nearest] * bool(abs(np.log(nearest / ratio)) < 0.06)
    with np.errstate(over="ignore"):
        for size in (*known, ratio):
            for factor in (size, -size):
                if _fits(before * factor, before, after, tolerance):
                    return _in_words(factor, "" if size in known else "about ")
    return None


def _fits(converted: np.ndarray, before: np.ndarray, after: np.ndarray, tolerance: float) -> bool:
    left = abs(distance(_snapped(np.sort(converted), after), after))
    return left <= min(tolerance, abs(distance(before, after)) / 2)


def _snapped(values: np.ndarray, to: np.ndarray) -> np.ndarray:
    """Converted values get rounded, which must not part those that are common."""
    at = np.searchsorted(to, values)
    below, above = to[(at - 1).clip(0)], to[at.clip(max=len(to) - 1)]
    nearest = np.where(values - below < above - values, below, above)
    return np.sort(np.where(np.isclose(values, nearest, rtol=0.005, atol=0), nearest, values))


def _in_words(factor: float, about: str) -> str:
    size = factor if abs(factor) >= 1 else 1 / factor
    shown = about + wording.number(float(f"{size:.2g}") if about else size)
    if abs(factor) >= 1:
        return f"as if multiplied by {shown}"
    return f"as if divided by {shown}" + f" (a factor of {wording.number(factor)})" * (not about)
