import json
import pickle
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from lotus_od import KnowledgeBase, Lotus, LotusError
from lotus_od.storage.archive import write_archive

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def orders(example):
    return pd.read_csv(example, dtype=str)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_loaded_model_answers_as_the_saved_one(orders, method, tmp_path):
    model = Lotus(method, ignore=orders.columns[1:2], contamination=0.01).fit(orders[:1500])
    model.save(tmp_path / "model")
    loaded, new = Lotus.load(tmp_path / "model"), orders[1500:]
    np.testing.assert_array_equal(loaded.decision_function(new), model.decision_function(new))
    np.testing.assert_array_equal(loaded.labels_, model.labels_)
    assert loaded.explain(new[:20]) == model.explain(new[:20])
    assert loaded.recommendation_ == model.recommendation_


def test_the_unseen_scores_as_unusual_and_a_missing_column_is_named(orders):
    model = Lotus().fit(orders[:100])
    row = orders[5:6]
    assert model.predict(row)[0] == 0
    assert model.predict(row.assign(department="pets"))[0] == 1
    assert model.predict(row.assign(items="500"))[0] == 1
    with pytest.raises(LotusError, match="'amount'"):
        model.predict(row.drop(columns="amount"))


def test_a_model_of_format_1_keeps_its_columns_and_finds_its_errors():
    model = Lotus.load(STORED / "model-1")
    stored = json.loads((STORED / "model-1.json").read_text())
    rows = pd.DataFrame(stored["rows"])
    assert [column.name for column in model.columns_] == list(rows)
    # Its scores are new, but what was certain or plain then still is.
    old = np.array(stored["scores"])
    assert model.predict(rows).tolist() == (old > 10).tolist()
    assert model.labels_[137] == 1
    assert model.explain(rows[:1].assign(weight_kg="1450"))[0].startswith("weight_kg 1,450")


def test_a_model_of_format_1_keeps_its_settings_and_verdicts(tmp_path):
    Lotus.load(STORED / "model-1-verdicts").save(tmp_path / "model")
    model = Lotus.load(tmp_path / "model")
    assert model.ignore == ("delivery_days",)
    assert model.labels_[[137, 655, 5, 9, 402]].tolist() == [0, 1, 1, 0, 1]
    reviewed = pd.read_csv(STORED / "model-1-verdicts.csv", dtype=str)
    assert model.predict(reviewed).tolist() == [0, 1, 1, 0]


def test_models_of_format_1_keep_their_labels_also_when_saved_again(tmp_path):
    for name in "paper", "sampled":
        Lotus.load(STORED / f"model-1-{name}").save(tmp_path / name)
    paper, sampled = (Lotus.load(tmp_path / name) for name in ("paper", "sampled"))
    assert np.flatnonzero(paper.labels_).tolist() == [19, 39, 106, 121, 137]
    assert (paper.method, paper.n_outliers) == ("paper", 5)
    assert np.flatnonzero(sampled.labels_).tolist() == [10_400]
    assert sampled.predict([[2.0], [90.0]]).tolist() == [0, 1]


@pytest.mark.parametrize("version", [2, 3])
def test_a_model_of_format_2_or_3_keeps_its_fit_and_learns_its_verdicts_again(version, tmp_path):
    stored = json.loads((STORED / f"model-{version}.json").read_text())
    Lotus.load(STORED / f"model-{version}").save(tmp_path / "model")
    loaded, rows = Lotus.load(tmp_path / "model"), pd.DataFrame(stored["rows"])
    # The rows are of a later period, which those formats did not allow for.
    sample = loaded._model.sample
    model = replace(
        loaded._model, sample=replace(sample, encoder=replace(sample.encoder, periods={}))
    )
    assert Lotus.of(model).predict(rows).tolist() == stored["labels"]
    assert model.scorer.reviewed.is_outlier.tolist() == [True, False]
    bare = replace(model, scorer=replace(model.scorer, reviewed=None, correction=None))
    scores = Lotus.of(bare).decision_function(rows)
    np.testing.assert_allclose(scores, stored["scores_without_verdicts"], atol=1e-4)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_knowledge_base_still_opens(version):
    knowledge = KnowledgeBase.load(STORED / f"knowledge-{version}")
    X = np.random.default_rng(0).normal(size=(100, 4))
    assert Lotus(knowledge=knowledge).fit(X).recommendation_.neighbours[0].name in knowledge.by_name


def test_a_stored_knowledge_base_still_finds_its_incidents(orders):
    model = Lotus(knowledge=STORED / "knowledge-3").fit(orders[300:600])
    like_them = (orders["department"] == "toys") & (orders["country"] == "DE")
    assert model.labels_[like_them[300:600]].mean() > 0.9


def test_foreign_files_are_refused_and_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap()))
    with ZipFile(tmp_path / "objects", "w") as archive:
        archive.writestr("header.json", json.dumps({"$array": ["|O", [1], 0]}))
        archive.writestr("arrays.bin", pickle.dumps(Trap()))
    write_archive(tmp_path / "newer", "model", 99, {})
    KnowledgeBase().save(tmp_path / "knowledge")
    causes = {"pickle": "not a LOTUS", "objects": "not a LOTUS", "newer": "Upgrade"}
    for name, cause in (causes | {"knowledge": "holds a LOTUS knowledge base"}).items():
        with pytest.raises(LotusError, match=cause):
            Lotus.load(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["model-1", "model-2", "model-3"])
def test_an_older_model_finds_a_changed_column(name, example):
    orders = pd.read_csv(example)
    changes = Lotus.load(STORED / name).inspect(orders.assign(items=0)[:300]).changes
    assert ["items", "constant"] in changes[["column", "kind"]].values.tolist()


def test_a_model_of_format_4_scores_as_when_it_was_saved():
    stored = json.loads((STORED / "model-4.json").read_text())
    scores = Lotus.load(STORED / "model-4").decision_function(pd.DataFrame(stored["rows"]))
    np.testing.assert_allclose(scores, stored["scores"], atol=1e-4)
