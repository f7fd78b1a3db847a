"""A later table as a whole, against the one that a model was fitted on."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from lotus_od.changes.change import Bar, Change, Share, Tests
from lotus_od.changes.columns import change_in_column
from lotus_od.changes.pair import ColumnPair
from lotus_od.changes.profile import Profile
from lotus_od.changes.relations import broken_relations
from lotus_od.changes.rows import loaded_twice, share_seen_before
from lotus_od.changes.swaps import with_swaps
from lotus_od.model.findings import rule_code
from lotus_od.model.fitted import Model
from lotus_od.model.judgement import PROBABLY_WRONG
from lotus_od.model.sample import MAX_ROWS, file_key
from lotus_od.model.scan import scan_rows
from lotus_od.model.scorers import DefaultScorer
from lotus_od.tables import Encoder, Table, TableSource, fit_sample
from lotus_od.tables.columns.periods import is_named_for_calendar
from lotus_od.tables.columns.typed import TypedTable
from lotus_od.tables.sampling import chunks_of

# The chance that a file like the fitted one is found to have changed. A column has several tests.
_FALSE_ALARMS, _TESTS_OF_A_COLUMN = 0.001, 4
_MANY_OF_A_RULE, _MANY_IN_ALL = 0.04, 0.1
_MOSTLY, _HARDLY_ANY = 0.5, 0.005
_OF_RELATIONS = ("group", "relation", "formula", "order", "duration", "dependency", "swap")
_LOSING_VALUES = ("constant", "empty", "type", "format")
_MAY_VARY = ("shift", "new_levels", "lost_levels", "varies", "relation", "backwards", "findings")


def changes_in(table: Table | TableSource, model: Model) -> list[Change]:
    """At most one for each column. `model` has been adapted to `table`."""
    sample, encoder = model.sample, model.sample.encoder
    before = sample.profile
    assert before is not None
    rows, _ = fit_sample(table, MAX_ROWS, sample.seed)
    encoded = encoder.transform(rows)
    typed = TypedTable.of(rows, encoder, encoded)
    after = Profile.of(typed, {})
    tests = Tests(_FALSE_ALARMS / _TESTS_OF_A_COLUMN / len(encoder.columns))
    may_vary = set(model.settings.may_vary)
    changes = with_swaps(
        list(_of_columns(typed, before, after, encoder, may_vary, tests)), before, after
    )

    if not before.has_the_rows_of(after) or file_key(table) not in ("", before.file):
        # Rows also become equal when a column loses its values.
        if not any(change.kind in _LOSING_VALUES for change in changes):
            twice = list(loaded_twice(before, _row_counts(table), tests))
            changes = twice + [each for each in changes if not (twice and each.kind == "repeats")]
        if (seen := share_seen_before(before, sample.n_rows, after)) > _MOSTLY:
            changes += _old_period(typed, before, after, seen, _named(changes))
        in_time = {*encoder.periods, *filter(is_named_for_calendar, encoder.coders)}
        names, left_out = encoder.output_to_input, _named(changes) | in_time
        changes += broken_relations(sample.matrix, encoded.matrix, names, left_out, tests)
        changes += _more_findings(rows, model, _named(changes), tests, any_change=bool(changes))
        # In a growing export, the old rows would drown out what is wrong with the new.
        if seen > _MANY_IN_ALL and _HARDLY_ANY <= (is_later := _is_later(typed, before)).mean() < 1:
            told = {each.column for each in changes}
            changes += [
                c
                for c in _of_later_rows(rows[np.flatnonzero(is_later)], model)
                if c.column not in told
            ]

    return [c for c in changes if c.kind not in _MAY_VARY or not _named([c]) & may_vary]


def _of_columns(
    table: TypedTable,
    before: Profile,
    after: Profile,
    encoder: Encoder,
    may_vary: Collection[str],
    tests: Tests,
) -> Iterator[Change]:
    for name, old in before.columns.items():
        if name not in after.columns:
            yield Change(name, "empty", f"{name} is missing.", (Bar("present", 1, 0),))
            continue
        sizes, period = (before.rows, after.rows), encoder.periods.get(name)
        pair = ColumnPair(
            table.columns[name], old, after.columns[name], *sizes, period, name in may_vary, tests
        )
        if change := change_in_column(pair):
            yield change


def _is_later(table: TypedTable, before: Profile) -> np.ndarray:
    """Which rows are past the fitted ones, by the date that says so of most."""
    dates = (column for column in table.measured.values() if column.kind == "date")
    later = (
        each.read > before.columns[each.name].last for each in dates if each.name in before.columns
    )
    return max(later, key=np.count_nonzero, default=np.zeros(table.n_rows, bool))


def _of_later_rows(rows: Table, model: Model) -> Iterator[Change]:
    for change in changes_in(rows, model):
        yield replace(change, reason=f"Among the rows with later dates: {change.reason}")


def _named(changes: list[Change]) -> set[str]:
    return {name for each in changes for name in (each.column, *each.related) if name}


def _row_counts(table: Table | TableSource) -> np.ndarray:
    frames = (
        pl.DataFrame(c, orient="row") if isinstance(c, np.ndarray) else c for c in chunks_of(table)
    )
    return pl.concat([frame.hash_rows() for frame in frames]).unique_counts().to_numpy()


def _old_period(
    table: TypedTable, before: Profile, after: Profile, seen: float, changed: Collection[str]
) -> Iterator[Change]:
    """A file that has its old rows and new ones too, as a growing export does, is no change."""
    dates = [name for name, column in table.measured.items() if column.kind == "date"]
    if dates and dates[0] not in changed and _is_later(table, before).mean() < _HARDLY_ANY:
        share = Share(round(1000 * seen), 1000)
        reason = (
            f"{dates[0]} repeats the fitted period, and {share} of the rows are the fitted ones."
        )
        yield Change(dates[0], "repeated_period", reason, (Bar("fitted rows", 1, seen),))


def _more_findings(
    rows: Table, model: Model, changed: Collection[str], tests: Tests, any_change: bool
) -> Iterator[Change]:
    """Among rows judged on their own, and apart from what the `changed` columns explain."""
    scorer, fitted = model.scorer, model.judged_sample
    if not isinstance(scorer, DefaultScorer) or fitted is None:
        return
    # A dismissed cause is in both tables alike, so it counts only if it has become far commoner.
    scorer = replace(scorer, reviewed=None, correction=None)
    scan = scan_rows(scorer, model.sample.encoder, rows, np.arange(len(rows)), describe=True)
    assert scan.judged is not None
    was_wrong, is_wrong = (j.probability > PROBABLY_WRONG for j in (fitted, scan.judged))
    found = scan.findings.filter(is_wrong[scan.findings["row"].to_numpy()])
    explained = (
        pl.col("column").is_in(list(changed))
        | pl.col("related").list.eval(pl.element().is_in(list(changed))).list.any()
    )
    found = found.filter(~explained.fill_null(False).any().over("row")).unique(
        "row", keep="first", maintain_order=True
    )
    told = False
    by_column = found.drop_nulls("column").partition_by("column")
    for ours in sorted(by_column, key=len, reverse=True):
        column, kinds = ours["column"][0], ours["kind"].unique()
        rules = [rule_code(kind, column) for kind in kinds]
        old = Share(int((was_wrong & np.isin(fitted.rule, rules)).sum()), len(fitted))
        if tests.has_risen(old, new := Share(len(ours), len(rows)), _MANY_OF_A_RULE):
            first = ours.filter(pl.col("cause") == ours["cause"].mode().sort()[0]).row(
                0, named=True
            )
            reason = (
                f"{column} has findings in {new} of the rows, against {old} before. "
                f"Most often, {first['cause']}."
            )
            kind = "relation" if first["kind"] in _OF_RELATIONS else "findings"
            bar, told = Bar("with a finding", old.value, new.value), True
            yield Change(column, kind, reason, (bar,), tuple(first["related"] or ()))
    old, new = Share(int(was_wrong.sum()), len(fitted)), Share(int(is_wrong.sum()), len(rows))
    if not (told or any_change) and tests.has_risen(old, new, _MANY_IN_ALL):
        reason = f"Far more rows have findings: {new}, against {old} before."
        yield Change(None, "findings", reason, (Bar("with a finding", old.value, new.value),))
