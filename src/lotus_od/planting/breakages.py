"""Ways in which a whole export breaks, to measure how many of them are stopped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from lotus_od.tables import Encoder
from lotus_od.tables.columns.cells import level_keys
from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.typed import Measured, TypedTable

_PART = 0.3  # Of the rows, where only some of them break.


@dataclass(frozen=True, eq=False)
class Breakage:
    """`column` is None where the rows as a whole are at fault."""

    kind: str
    column: str | None
    frame: pl.DataFrame


def breakages(frame: pl.DataFrame, rng: np.random.Generator) -> Iterator[Breakage]:
    """One of each kind that the text cells of `frame` allow, each in a random suitable column."""
    encoder = Encoder.fit(frame)
    table = TypedTable.of(frame, encoder, encoder.transform(frame))
    columns = [c for c in table.columns.values() if c.levels.counts.sum() > len(frame) / 2]
    varied = [c for c in columns if c.levels.counts.max() < 0.8 * c.levels.counts.sum()]
    numbers = [
        c.name for c in varied if c.kind == "number" and np.count_nonzero(c.levels.counts) > 12
    ]
    dates = [c.name for c in varied if isinstance(c, Measured) and c.kind == "date"]
    categories = [
        c.name for c in varied if c.kind == "category" and c.levels.counts.max() > len(frame) / 5
    ]
    some = pl.Series(rng.random(len(frame)) < _PART)

    def values(name: str) -> np.ndarray:
        return table.measured[name].read

    def text(numbers: np.ndarray) -> pl.Series:
        return pl.Series(numbers.round(9), nan_to_null=True).cast(pl.String)

    def moments(seconds: np.ndarray, spelling: str) -> pl.Series:
        times = pl.Series(seconds * 1000, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms"))
        return times.dt.strftime(spelling)

    def every(cell: str | None) -> pl.Series:
        return pl.repeat(cell, len(frame), dtype=pl.String, eager=True)

    def commonest(name: str) -> pl.Series:
        keys = level_keys(frame[name])
        return keys == keys.filter(keys != "").mode().sort()[0]

    def spread(name: str) -> float:
        return float(np.subtract(*np.nanquantile(values(name), [0.9, 0.1])))

    def earlier(name: str) -> pl.Series:
        has_time = np.nanmax(values(name) % DAY) > 0
        back = np.ceil(2 * spread(name) / DAY + 1) * DAY
        return moments(values(name) - back, "%Y-%m-%d %H:%M:%S" if has_time else "%Y-%m-%d")

    fractional = [name for name in numbers if np.mean(values(name) % 1 > 0) > 0.6]
    ways: dict[str, tuple[list[str], Callable[[str], pl.Series]]] = {
        "all zero": (numbers, lambda _: every("0")),
        "partly zero": (numbers, lambda name: every("0").zip_with(some, frame[name])),
        "all empty": ([c.name for c in columns], lambda _: every(None)),
        "partly empty": ([c.name for c in columns], lambda n: every(None).zip_with(some, frame[n])),
        "words for numbers": (numbers, lambda name: every("error").zip_with(some, frame[name])),
        "divided by 100": (numbers, lambda name: text(values(name) / 100)),
        "pounds for kilograms": (numbers, lambda name: text(values(name) * 2.20462)),
        "partly times 1,000": (numbers, lambda n: text(values(n) * np.where(some, 1000, 1))),
        "shifted": (numbers, lambda name: text(values(name) + 0.6 * spread(name))),
        "rounded": (fractional, lambda name: text(values(name).round())),
        "one level": (categories, lambda name: every(frame[name].filter(commonest(name))[0])),
        "level renamed": (categories, lambda n: every("other?").zip_with(commonest(n), frame[n])),
        "shuffled": (
            _related(table, numbers),
            lambda n: frame[n].gather(rng.permutation(len(frame))),
        ),
        "dates set back": (dates, earlier),
        "dates respelt": (dates, lambda name: moments(values(name), "%d %b %Y %H:%M")),
        "codes respelt": (
            [c.name for c in columns if c.kind == "identifier"],
            lambda name: "#" + frame[name] + "/x",
        ),
    }
    for kind, (names, broken) in ways.items():
        if names:
            name = names[rng.integers(len(names))]
            yield Breakage(kind, name, frame.with_columns(broken(name).alias(name)))
    if categories:
        name = categories[rng.integers(len(categories))]
        yield Breakage("level lost", name, frame.filter(~commonest(name)))
    yield Breakage("loaded twice", None, pl.concat([frame, frame]))
    yield Breakage("partly loaded twice", None, pl.concat([frame, frame.filter(some)]))


def _related(table: TypedTable, numbers: list[str]) -> list[str]:
    """A shuffle can only be seen in a column that goes with another."""
    if len(numbers) < 2:
        return []
    ranks = (
        pl.DataFrame([table.measured[n].read for n in numbers])
        .fill_nan(None)
        .select(pl.all().rank())
    )
    correlations = np.corrcoef(ranks.fill_null(strategy="mean").to_numpy().T) - np.eye(len(numbers))
    return [
        name for name, line in zip(numbers, correlations, strict=True) if np.abs(line).max() > 0.7
    ]
