"""Rows that repeat another: whole, in their key alone, or in all but their key."""

from collections.abc import Iterator, Sequence

import numpy as np

from lotus_od.checks.evidence import Evidence, Wording, only_at
from lotus_od.checks.support.groups import SEARCH_ROWS
from lotus_od.checks.support.series import Series
from lotus_od.checks.support.whole_table import WholeTable
from lotus_od.tables.columns import wording
from lotus_od.tables.columns.hashing import GAP, mixed, number_keys
from lotus_od.tables.columns.typed import Column, Levels, Measured, TypedTable

# A column is a key if this share of its values occurs once.
_UNIQUE = 0.75
# An identifier that more different rows share was never meant to be unique, as the invoice
# numbers of many vendors are not.
_MOST_SHARED, _FEW_ROWS = 0.08, 20


def duplicates(whole: WholeTable) -> Iterator[Evidence]:
    table = whole.table
    keys = [
        c
        for c in table.words.values()
        if c.kind == "identifier" and c.levels.repeated_share < 1 - _UNIQUE
    ]
    others = [column for column in table.columns.values() if column not in keys]
    content = _row_keys(others, table.n_rows)
    records = Levels.of(content)
    rows = Levels.of(content + _row_keys(keys, table.n_rows)) if keys else records
    original = rows.first[rows.codes]
    is_copy = original != np.arange(table.n_rows)
    if is_copy.any():
        yield _copies(
            "duplicate",
            table,
            list(table.columns.values()),
            np.flatnonzero(is_copy),
            original,
            keys,
        )
    original = records.first[records.codes]
    if (renamed := (original != np.arange(table.n_rows)) & ~is_copy).any():
        yield _copies("same_record", table, others, np.flatnonzero(renamed), original, keys)
    for key in keys:
        codes = np.where((key.levels.keys == GAP)[key.levels.codes] | is_copy, -1, key.levels.codes)
        yield from _repeated_keys([key], codes)
    # Events may well coincide. Only readings at regular times have one row for each.
    if (
        (series := whole.series)
        and series.regularity > 0.5
        and 0 < len(series.repeats) < (1 - _UNIQUE) / 2 * table.n_rows
    ):
        codes = np.full(table.n_rows, -1)
        is_new = np.ones(len(series.order), bool)
        is_new[series.repeats] = False
        codes[series.order] = np.cumsum(is_new)
        yield from _repeated_keys(
            [*series.time, *series.entity],
            np.where(is_copy | renamed, -1, codes),
            _misfits(series, is_new),
        )


def _misfits(series: Series, is_new: np.ndarray) -> np.ndarray:
    """For rows that share a time, how far each is from the line between the times around it."""
    starts = np.flatnonzero(is_new)
    places = np.union1d(series.repeats, series.repeats - 1)
    run = np.searchsorted(starts, places, "right") - 1
    before, after = (starts[run] - 1).clip(0), np.append(starts, len(is_new) - 1)[run + 1]
    before = np.where(series.entities[before] == series.entities[places], before, after)
    after = np.where(series.entities[after] == series.entities[places], after, before)
    times = series.times
    along = (times[places] - times[before]) / np.where(
        after != before, times[after] - times[before], np.inf
    ).clip(1e-9)
    misfits = np.zeros(series.table.n_rows)
    for name, smoothness in series.smoothness.items():
        here, first, second = (
            series.table.measured[name].scaled[series.order[at]] for at in (places, before, after)
        )
        departures = np.abs(here - first - along * (second - first)).clip(max=3)
        misfits[series.order[places]] += np.nan_to_num(departures) * max(smoothness, 0) ** 2
    return misfits


def _cell_keys(column: Column) -> np.ndarray:
    if isinstance(column, Measured):
        return number_keys(column.read)
    return column.levels.keys[column.levels.codes]


def _row_keys(columns: Sequence[Column], n_rows: int) -> np.ndarray:
    total = np.zeros(n_rows, np.uint64)
    for column in columns:
        total = mixed(total + _cell_keys(column))
    return total


def _copies(
    kind: str,
    table: TypedTable,
    columns: list[Column],
    suspects: np.ndarray,
    original: np.ndarray,
    keys: Sequence[Column],
) -> Evidence:
    """A copy is telling if its values are too rare to meet by chance, and near-copies are rare."""
    rarity, rarest = np.zeros((2, len(suspects)))
    sample = np.argsort(table.fingerprints, kind="stable")[:: table.n_rows // (4 * SEARCH_ROWS) + 1]
    cells = [_cell_keys(column) for column in columns]
    for each in cells:
        known = np.sort(each[sample])
        counts = np.searchsorted(known, each[suspects], "right") - np.searchsorted(
            known, each[suspects]
        )
        surprise = -np.log(counts.clip(1) / len(sample))
        rarity, rarest = rarity + surprise, np.maximum(rarest, surprise)
    salted = [mixed(each[sample] + np.uint64(at)) for at, each in enumerate(cells)]
    total = np.sum(salted, axis=0)
    distinct = len(np.unique(total))
    near = max((distinct - len(np.unique(total - each)) for each in salted[:100]), default=0)
    features = {
        "strength": np.sqrt(2 * (rarity - np.log(table.n_rows)).clip(0)),
        "rarest": rarest - np.log(len(sample)),
        "share": len(suspects) / table.n_rows,
        "near_copies": near / len(sample),
        "copies": np.bincount(original[suspects])[original[suspects]],
        "has_key": bool(keys),
    }
    but = f" but for {wording.listed([key.label for key in keys])}" * (kind == "same_record")

    def describe(rows: np.ndarray) -> Wording:
        reasons = [f"same as row {row + 1}{but}" for row in original[rows]]
        return Wording("", reasons, f"an earlier row is repeated{but}")

    return Evidence(kind, "", suspects, only_at(suspects, features), describe)


def _repeated_keys(
    columns: list[Column], codes: np.ndarray, misfits: np.ndarray | None = None
) -> Iterator[Evidence]:
    """Both rows are suspect, unless their `misfits` say which is out of place."""
    counts = np.bincount(codes + 1)[codes + 1]
    suspects = np.flatnonzero((counts > 1) & (codes >= 0))
    is_no_key = misfits is None and len(suspects) > max(_FEW_ROWS, _MOST_SHARED * len(codes))
    if is_no_key or not len(suspects):
        return
    shared = Levels.of(codes[suspects].astype(np.uint64))
    last = np.zeros(len(shared.keys), int)
    last[shared.codes] = suspects
    first = suspects[shared.first][shared.codes]
    other = np.where(first == suspects, last[shared.codes], first)
    features = {
        "strength": np.sqrt(-2 * np.log(len(suspects) / len(codes))),
        "rows": counts[suspects],
        "most_rows": counts[suspects].max(),
    }
    if misfits is not None:
        features["misfit_share"] = (misfits[suspects] + 1e-9) / (
            misfits[suspects] + misfits[other] + 2e-9
        )
    labels = wording.listed([column.label for column in columns])

    def describe(rows: np.ndarray) -> Wording:
        cells = zip(*(column.shown(rows) for column in columns), strict=True)
        reasons = [
            f"{labels} {', '.join(shown)} also in row {row + 1}, which differs"
            for shown, row in zip(cells, other[np.searchsorted(suspects, rows)], strict=True)
        ]
        return Wording("", reasons, f"different rows have the same {labels}")

    yield Evidence("repeated_key", columns[0].name, suspects, only_at(suspects, features), describe)
