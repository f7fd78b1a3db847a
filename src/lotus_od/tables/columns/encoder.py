"""A table's columns as a numeric matrix, and the matrix back in the user's words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl

from lotus_od.compute.forks import claim_threads
from lotus_od.errors import LotusError
from lotus_od.storage.codec import added_field
from lotus_od.tables.columns.categories import count_all_levels
from lotus_od.tables.columns.cells import safely_named
from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.faults import Faults, in_row_order
from lotus_od.tables.columns.hashing import row_keys
from lotus_od.tables.columns.kinds import (
    Coder,
    Column,
    ColumnDecision,
    decide,
    table_spelling,
)
from lotus_od.tables.columns.measures import MISSING, Measure, Number
from lotus_od.tables.columns.periods import Period, find_periods
from lotus_od.tables.columns.set_aside import asked_kinds, set_aside
from lotus_od.tables.columns.timeline import Date
from lotus_od.tables.frames import Table, column_names, get_column
from lotus_od.tables.limits import check_size
from lotus_od.tables.names import array_names, match_columns
from lotus_od.tables.options import ColumnOptions
from lotus_od.tables.reading.source import TableSource
from lotus_od.tables.sampling import chunks_of, count_rows

_MOST_FAULTY_ROWS = 0.03


@dataclass(frozen=True)
class Encoded:
    matrix: np.ndarray
    """Finite float64, rows x features. It may be the caller's own array: do not write to it."""
    faults: Faults
    values: Mapping[str, np.ndarray]
    """The numbers, dates and booleans as they were read: NaN where a cell holds none."""
    of_other_period: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For the columns that move on with time, which rows have."""
    strays: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    """A hash of each row that lies beyond the known range of one of those."""


@dataclass(frozen=True)
class Encoder:
    """What was learnt about each column of a table.

    >>> orders = pl.DataFrame({"order_id": [7, 8, 9], "amount": ["20", "180", "n/a"]})
    >>> Encoder.fit(orders).transform(orders).matrix.tolist()
    [[20.0, 0.0], [180.0, 0.0], [20.0, 1.0]]
    """

    columns: tuple[ColumnDecision, ...]
    coders: Mapping[str, Coder]
    periods: Mapping[str, Period] = added_field({})
    strays: np.ndarray | None = added_field(None)
    """Of the fitted rows. The rest of their table shows that they are not of another period."""

    @classmethod
    def fit(
        cls,
        sample: Table,
        options: ColumnOptions | None = None,
        whole: Table | TableSource | None = None,
    ) -> Self:
        """`whole` is the table that the `sample` comes from."""
        claim_threads()
        options, names = options or ColumnOptions(), column_names(sample)
        check_size(len(sample), len(names))
        if len(sample) < 2:
            rows = "only one row (1 sample)" if len(sample) else "no rows"
            raise LotusError(f"The table has {rows}, so there is nothing to compare.")
        asked, whole = asked_kinds(options, names), sample if whole is None else whole
        is_sample = count_rows(whole) > len(sample)
        bare = names in (array_names(len(names)), [*array_names(len(names) - 1), "y"])
        decisions = set_aside(
            sample, asked, whole.index if isinstance(whole, TableSource) else (), bare
        )
        columns = {
            name: Column.of(
                name,
                get_column(sample, index),
                partial(_all_levels, whole, index) if is_sample else None,
            )
            for index, name in enumerate(names)
            if name not in decisions
        }
        spelling, coders = table_spelling(list(columns.values()), options), {}
        for name, column in columns.items():
            decisions[name], coder = decide(column, asked.get(name), spelling, bare)
            if coder:
                coders[name] = coder
        encoder = cls(tuple(decisions[name] for name in names), _sharing_rates(coders, columns))
        if not coders:
            raise LotusError(_nothing_to_score(encoder.columns))
        return encoder._within_fault_budget(sample)._marking_gaps_once()

    def _marking_gaps_once(self) -> Self:
        """A skipped section of a form is one fact about a row, however many columns it spans."""
        coders, patterns = dict(self.coders), set()
        for name, coder in coders.items():
            if isinstance(coder, Measure) and coder.marked:
                coders[name] = replace(coder, marked=coder.gap_pattern not in patterns)
                patterns.add(coder.gap_pattern)
        return replace(self, coders=coders)

    def _within_fault_budget(self, sample: Table) -> Self:
        """Gaps and rare levels that are rare in each column can be common in a wide table."""
        budget = max(3, _MOST_FAULTY_ROWS * len(sample))
        if sum(coder.rare_cells for coder in self.coders.values()) <= budget:
            return self
        faults = self.transform(sample).faults
        rare = np.isin(faults.descriptions, [MISSING, "a rare value"])
        if len(np.unique(faults.rows[rare])) <= budget:
            return self
        tolerant = {name: c.tolerant() for name, c in self.coders.items() if c.rare_cells}
        return replace(self, coders={**self.coders, **tolerant})

    @cached_property
    def output_to_input(self) -> tuple[str, ...]:
        """For each feature, the name of the column that it comes from."""
        return tuple(name for name, coder in self.coders.items() for _ in range(coder.width))

    @cached_property
    def features(self) -> dict[str, slice]:
        """For each scored column, where its features lie in the matrix."""
        ends = np.cumsum([0, *(coder.width for coder in self.coders.values())]).tolist()
        return {name: slice(*ends[at : at + 2]) for at, name in enumerate(self.coders)}

    @cached_property
    def nominal(self) -> np.ndarray:
        """For each feature, whether it tells kinds of row apart instead of measuring something."""
        return np.concatenate([coder.nominal for coder in self.coders.values()])

    @property
    def decimal(self) -> str:
        """The decimal mark of the fitted table."""
        marks = [coder.decimal for coder in self.coders.values() if isinstance(coder, Number)]
        return "," if marks.count(",") > marks.count(".") else "."

    def spelling_of(self, table: Table, given: ColumnOptions) -> ColumnOptions:
        """Complete `given` with a decimal mark or date order that is new in `table`."""
        columns = [Column.of("", get_column(table, at)) for at in self.positions(table).values()]
        shown, coders = table_spelling(columns, ColumnOptions()), self.coders.values()
        new_mark = shown.decimal not in {c.decimal for c in coders if isinstance(c, Number)}
        new_order = shown.date_order not in {c.order for c in coders if isinstance(c, Date)}
        return ColumnOptions(
            decimal=given.decimal or (shown.decimal if new_mark else None),
            date_order=given.date_order or (shown.date_order if new_order else None),
        )

    def respelt(self, options: ColumnOptions) -> Self:
        """This encoder for a file with another decimal mark or date order."""
        coders = dict(self.coders)
        for name, coder in coders.items():
            if isinstance(coder, Number) and options.decimal:
                coders[name] = replace(coder, decimal=options.decimal)
            if isinstance(coder, Date) and options.date_order:
                coders[name] = replace(coder, order=options.date_order)
        return replace(self, coders=coders)

    def aligned(self, table: Table) -> tuple[Self, list[str]]:
        """This encoder for a table of another period, and the date columns that have moved."""
        coders, positions = dict(self.coders), self.positions(table)
        moved: dict[str, float] = {}
        for name, coder in coders.items():
            if isinstance(coder, Date) and (
                gap := coder.gap_to(get_column(table, positions[name]))
            ):
                # Dates that go together, such as an invoice's and its due date, stay together.
                moved[name] = next((g for g in moved.values() if abs(g - gap) <= 0.2 * abs(g)), gap)
                coders[name] = coder.moved(moved[name])
        periods = {
            name: period.fitted_to(_on_time_line(coders[name], get_column(table, positions[name])))
            for name, period in self.periods.items()
        }
        return replace(self, coders=coders, periods=periods), list(moved)

    def with_periods(self, values: Mapping[str, np.ndarray]) -> Self:
        """From the fitted rows' `values`. No row is of another period until it is `opened`."""
        return replace(self, periods=find_periods(self.coders, values))

    def opened(self, strays: np.ndarray) -> Self:
        """This encoder for new rows, which may be of a later period than the fitted ones."""
        periods = {n: p.opened(isinstance(self.coders[n], Date)) for n, p in self.periods.items()}
        return replace(self, periods=periods, strays=np.unique(strays))

    def positions(self, table: Table) -> dict[str, int]:
        """Where each scored column lies in `table`: by name, or by place if either has none."""
        present = self.present(table)
        if missing := [repr(name) for name in self.coders if name not in present]:
            listed = ", ".join(missing[:10]) + (", ..." if len(missing) > 10 else "")
            raise LotusError(f"The table lacks columns that the model scores: {listed}.")
        return {name: present[name] for name in self.coders}

    def present(self, table: Table) -> dict[str, int]:
        """Where each fitted column that `table` has lies in it."""
        fitted, given = [column.name for column in self.columns], column_names(table)
        unnamed = fitted == array_names(len(fitted)) and not set(self.coders) & set(given)
        if isinstance(table, np.ndarray) or unnamed:
            if fitted == [*array_names(len(given)), "y"] and "y" not in self.coders:
                fitted.pop()
            if len(given) != len(fitted):
                raise LotusError(
                    f"X has {len(given)} features, but Lotus is expecting {len(fitted)} features "
                    "as input."
                )
            given = fitted
        matches, place = match_columns(fitted, given), {name: at for at, name in enumerate(given)}
        return {name: place[matches[name]] for name in fitted if name in matches}

    @cached_property
    def _keeps_values(self) -> bool:
        return all(
            isinstance(coder, Number) and not coder.marked and not coder.origin
            for coder in self.coders.values()
        )

    def transform(self, table: Table) -> Encoded:
        encoded = self._encode(table)
        values = {
            name: encoded.values[name] - getattr(self.coders[name], "shift", 0.0)
            for name in (self.periods if len(table) else ())
        }
        beyond = np.any([self.periods[name].is_beyond(v) for name, v in values.items()], axis=0)
        strays, is_new = np.empty(0, np.uint64), np.zeros(len(table), bool)
        if np.any(beyond):
            strays = row_keys(encoded.matrix[beyond])
            is_new[beyond] = ~np.isin(strays, self.strays) if self.strays is not None else False
        others = {name: is_new & self.periods[name].is_other(v) for name, v in values.items()}
        matrix = encoded.matrix.copy() if is_new.any() else encoded.matrix
        for name, rows in others.items() if is_new.any() else ():
            unit = DAY if isinstance(self.coders[name], Date) else 1
            nearest = values[name][rows].clip(*self.periods[name].usual)
            matrix[rows, self.features[name].start] = nearest / unit
        return replace(encoded, matrix=matrix, of_other_period=others, strays=strays)

    def _encode(self, table: Table) -> Encoded:
        positions = self.positions(table)
        if isinstance(table, np.ndarray) and self._keeps_values:
            whole = len(positions) == table.shape[1]
            kept = table if whole else table.take(list(positions.values()), axis=1)
            with np.errstate(all="ignore"):
                if kept.dtype.kind != "f" or np.isfinite(kept.sum()):
                    matrix = kept.astype(np.float64, copy=False)
                    return Encoded(
                        matrix,
                        Faults(),
                        dict(zip(positions, np.ascontiguousarray(matrix.T), strict=True)),
                    )
        by_feature, found = np.empty((len(self.output_to_input), len(table))), []
        values = {}
        for name, position in positions.items() if len(table) else ():
            coder, cells = self.coders[name], get_column(table, position)
            if isinstance(coder, Measure):
                values[name] = coder.read(cells)
                features, faults = coder.encode(cells, values[name])
            else:
                features, faults = coder.encode(cells)
            for index, feature in enumerate(features, self.features[name].start):
                by_feature[index] = feature
            found += [(rows, name, what) for what, rows in faults.items() if len(rows)]
        return Encoded(np.ascontiguousarray(by_feature.T), in_row_order(found), values)

    def describe_many(
        self, column: str, cells: pl.Series | np.ndarray | Sequence[Any], similar: np.ndarray
    ) -> list[str]:
        """Word a reason, such as `amount 9,400 (typical 20-180)`, for each of the user's `cells`.

        `similar` has the shape cells x similar rows x this column's features. For the positions
        `near` (cells x similar rows) it is `matrix[:, encoder.features[column]][near]`.
        """
        if not len(cells):
            return []
        cells = safely_named(pl.Series(column, cells, strict=False))
        phrases = self.coders[column].describe(cells, similar)
        name = " ".join(column.split())
        return [f"{name} {phrase}" for phrase in phrases]


def _on_time_line(coder: Coder, cells: pl.Series) -> np.ndarray:
    assert isinstance(coder, Measure)
    return coder.read(cells) - getattr(coder, "shift", 0.0)


def _sharing_rates(coders: dict[str, Coder], columns: dict[str, Column]) -> dict[str, Coder]:
    """Columns in the same currencies get the same rates, so that their sums still hold."""
    shared, rates_by_units = dict(coders), dict[tuple[str, ...], tuple[float, ...]]()
    for name, coder in coders.items():
        if isinstance(coder, Number) and coder.rates:
            rates = rates_by_units.setdefault(coder.units, coder.rates)
            if np.allclose(np.log2(rates), np.log2(coder.rates), atol=1):
                shared[name] = coder.at_rates(rates, columns[name].cells)
    return shared


def _all_levels(table: Table | TableSource, position: int) -> pl.DataFrame:
    return count_all_levels(get_column(chunk, position) for chunk in chunks_of(table))


def _nothing_to_score(columns: tuple[ColumnDecision, ...]) -> str:
    kinds = {column.kind for column in columns}
    if kinds == {"constant"}:
        return "All rows are equal, so none stands out."
    if kinds == {"constant", "ignored"}:
        return "All rows are equal apart from the ignored columns, so none stands out."
    listed = "; ".join(f"{c.name[:40]!r} is {c.kind} ({c.why})" for c in columns[:5])
    return (
        f"No column can be scored: {listed}{'; ...' if len(columns) > 5 else ''}. Set a column's "
        "kind to number, category, boolean or date, or check the separator."
    )
