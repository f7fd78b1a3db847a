import csv

import numpy as np
import polars as pl
import pytest

from lotus_od.model.sample import FitSample
from lotus_od.review.store import NORMAL, OUTLIER, UNREVIEWED, VerdictStore
from lotus_od.tables import ColumnOptions, open_table

AWKWARD = ["", " ", "Paris", "paris ", " Paris", "=1+1", "-5", "007", "7", "a,b", "a;b", 'say "x"']
AWKWARD += ["two\nlines", "\ttab", "Total", "name", "NA", "é", "'quoted", "#note", "1e3", "1000"]


def opened(path):
    source = open_table(path)
    encoder = FitSample.of(source, ColumnOptions(), 0).encoder
    return VerdictStore(path.with_name("verdicts.csv"), source, encoder)


def saved(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("header", [["name", "n"], ["0", "1"], ["verdict", "=n"], ["a;b", "a b"]])
def test_any_verdicts_are_read_back_as_they_were_given(tmp_path, header, suffix):
    rng = np.random.default_rng(0)
    rows = [(word, n) for n in (1.5, 2.0, None, 3.5) for word in AWKWARD if word.strip() or n]
    frame, path = pl.DataFrame(rows, header, orient="row"), tmp_path / f"table.{suffix}"
    frame.write_parquet(path) if suffix == "parquet" else saved(path, header, rows)
    store = opened(path)
    for count in (1, 1, 2, 3, 5, 20, len(store.verdicts)):
        store.set(np.arange(len(store.verdicts)), UNREVIEWED)
        chosen = rng.permutation(len(store.verdicts))[:count]
        store.set(chosen, rng.integers(2, size=count))
        review = store.review()
        assert review.rows.tolist() == np.flatnonzero(store.verdicts != UNREVIEWED).tolist()
        assert review.is_outlier.tolist() == (store.verdicts[review.rows] == OUTLIER).tolist()
    assert opened(path).order.tolist() == store.order.tolist()


def test_verdicts_on_another_months_rows_stay_in_the_file(tmp_path):
    january, february = (
        saved(tmp_path / f"{start}.csv", ["id", "n"], [(start + at, at % 7) for at in range(30)])
        for start in (100, 200)
    )
    opened(january).set(np.array([3]), OUTLIER)
    opened(february).set(np.array([5]), NORMAL)
    assert (opened(january).order.tolist(), opened(february).order.tolist()) == ([3], [5])


def test_a_file_with_other_columns_is_taken_in_and_kept(tmp_path):
    store = opened(saved(tmp_path / "t.csv", ["id", "n"], [(at, at % 7) for at in range(30)]))
    typed = saved(store.path, ["id", "verdict", "why"], [(4, "yes", "phoned")]).read_bytes()
    assert store.refresh()
    store.set(np.array([9]), NORMAL)
    assert store.review().rows.tolist() == [4, 9]
    assert (tmp_path / "verdicts-1.csv").read_bytes() == typed
