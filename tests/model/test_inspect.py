import gc
import json
import pickle
import weakref
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lotus_od import Lotus
from lotus_od.model import scan
from lotus_od.tables import RESULT_COLUMNS, limits

FINDINGS = ["row", "column", "kind", "value", "expected", "probability", "cause", "reason"]


@pytest.fixture(scope="module")
def orders(example):
    return pd.read_csv(example, dtype=str)


@pytest.fixture(scope="module")
def model(orders):
    return Lotus().fit(orders)


def test_frames_are_of_the_callers_library(orders, model, planted):
    labelled = orders.set_axis([f"order {at}" for at in orders.index])
    result, of_polars = model.inspect(labelled), model.inspect(pl.from_pandas(orders))
    assert tuple(result.scores) == RESULT_COLUMNS
    assert list(result.findings) == FINDINGS
    assert result.scores.index.equals(labelled.index)
    assert result.findings.loc["order 137", ["row", "value"]].tolist() == [138, "9400"]
    assert set(result.findings.index) == set(labelled.index[result.scores["is_outlier"] == 1])
    assert (
        result.causes.set_index("cause")["rows"].to_dict()
        == result.findings.groupby("cause")["row"].nunique().to_dict()
    )
    assert of_polars.findings.to_pandas().equals(result.findings.reset_index(drop=True))
    assert isinstance(Lotus().fit(planted).inspect(planted).findings, pd.DataFrame)


def test_only_inspect_compares_rows(orders, model):
    assert model.labels_[1901] == model.predict(orders)[1901] == 0
    assert model.inspect(orders).scores.at[1901, "outlier_reason"] == "same as row 1901"
    np.testing.assert_array_equal(model.decision_function(orders), model.decision_scores_)
    for row in np.argsort(-model.decision_scores_)[:25]:
        assert model.decision_function(orders.iloc[[row]])[0] == model.decision_scores_[row]


def test_chunks_do_not_change_the_result(orders, model, monkeypatch):
    whole = model.inspect(orders)
    monkeypatch.setattr(limits, "CHUNK_CELLS", 1)
    assert model.inspect(orders).findings.equals(whole.findings)


def test_a_count_holds_for_the_fitted_table_and_a_threshold_for_others(orders):
    model = Lotus(n_outliers=60).fit(orders)
    assert model.labels_.sum() == model.inspect(orders).scores["is_outlier"].sum() == 60
    assert model.inspect(orders).findings["row"].nunique() == 60
    other = model.inspect(orders[:500]).scores
    assert (other["is_outlier"] == (other["outlier_score"] > model.threshold_)).all()


def test_skipped_checks_are_reported(lotus, example, tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "MAX_WHOLE_ROWS", 1999)
    assert "Duplicates, series" in lotus("detect", example, "--out", tmp_path)
    assert "1,999 rows" in json.loads((tmp_path / "summary.json").read_text())["notes"][0]
    kinds = set(pd.read_csv(tmp_path / "findings.csv")["kind"])
    assert "duplicate" not in kinds
    assert "sentinel" in kinds


def test_a_model_keeps_neither_the_table_nor_its_identifiers(tmp_path):
    rng = np.random.default_rng(0)
    user = rng.integers(300, size=12_000)
    table = pd.DataFrame({"mail": [f"person{at}@example.org" for at in range(12_000)]})
    table = table.assign(
        user_id=[f"secret-{at}" for at in user], spend=user + rng.random(12_000), site="hidden"
    )
    model, rows, alive = Lotus().fit(table), table[:3].copy(), weakref.ref(table)
    del table
    gc.collect()
    assert alive() is None
    model.save(tmp_path / "model")
    with ZipFile(tmp_path / "model") as archive:
        stored = archive.read("header.json") + archive.read("arrays.bin")
    for content in (pickle.dumps(model), stored):
        assert not any(word in content for word in (b"example.org", b"secret-", b"hidden"))
    assert Lotus.load(tmp_path / "model").predict(rows.assign(spend=rows["spend"] + 150)).all()
    assert model.feedback(rows, [1, 1, 1]).labels_[:3].all()


def test_a_column_that_was_constant_is_watched_but_not_needed():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2))).assign(
        errors=0, status="ok"
    )
    model, row = Lotus().fit(table), table[:1]
    changed = pd.concat([row, row.assign(errors=5000), row.assign(status="FAILED")])
    assert model.predict(changed).tolist() == [0, 1, 1]
    assert model.predict(row.drop(columns="status")).tolist() == [0]


def test_codes_that_pandas_has_made_floats_keep_their_format():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"shop_id": rng.integers(1000, 1200, 900), "sales": rng.normal(size=900)})
    model = Lotus().fit(table)
    np.testing.assert_array_equal(
        model.decision_function(table.astype(float)), model.decision_scores_
    )


def test_reasons_give_durations_and_zones_in_words():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2025-01-01", tz=ZoneInfo("Europe/Berlin"))
    table = pd.DataFrame({"at": start + pd.to_timedelta(rng.integers(0, 9**7, 400), unit="s")})
    table["took"] = pd.to_timedelta(rng.integers(300, 900, 400), unit="s")
    table.loc[0, "at"] = pd.Timestamp("2052-06-14", tz=ZoneInfo("Europe/Berlin"))
    table.loc[1, "took"] = pd.Timedelta(days=9)
    late, long = Lotus().fit(table).explain(table[:2])
    assert late.startswith("at 2052-06-13 22:00 UTC (typical 2025-")
    assert long.startswith("took 9 days (typical 0:06:")


def test_a_row_that_only_a_verdict_flags_says_so(orders):
    model = Lotus().fit(orders[:100]).feedback(orders[5:6], [1])
    assert "marked an outlier" in model.inspect(orders[:100]).scores.at[5, "outlier_reason"]
