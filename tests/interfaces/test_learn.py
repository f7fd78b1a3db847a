import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from lotus_od import KnowledgeBase, Lotus, learning


def month(seed):
    """Incidents sit in the gap between two shifts' readings, where few detectors look."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.standard_t(3, size=(500, 3)), columns=["load", "heat", "flow"])
    table["pressure"] = table["load"] + rng.normal(0, 0.03, 500)
    table["incident"] = np.arange(500) < 25
    table.loc[:24, "pressure"] += rng.choice([-0.25, 0.25], 25)
    return table


@pytest.fixture
def learn(lotus, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "user_cache", lambda: tmp_path / "cache")
    month(0).to_excel(tmp_path / "january.xlsx", index=False)

    def run(*more, code=0):
        fixed = "--label", "incident", "--out", tmp_path / "kb", "--processes", 1
        return lotus("learn", tmp_path / "january.xlsx", *fixed, *more, code=code)

    return run


def test_a_matching_table_is_searched_for_the_known_incidents(learn, lotus, tmp_path, monkeypatch):
    assert "january: added" in learn()
    assert (
        len(KnowledgeBase.load(tmp_path / "kb").tables) == len(KnowledgeBase.shipped().tables) + 1
    )

    february = month(1).iloc[:, ::-1]
    y = february.pop("incident")
    plain, taught = (Lotus(knowledge=kb).fit(february) for kb in (None, tmp_path / "kb"))
    assert (plain.recommendation_.match, taught.recommendation_.match) == (None, "january")
    before, after = (roc_auc_score(y, model.decision_scores_) for model in (plain, taught))
    assert 1 - after < (1 - before) / 2

    february.to_csv(tmp_path / "february.csv", index=False)
    said = lotus(
        "detect", tmp_path / "february.csv", "--out", tmp_path, "--knowledge", tmp_path / "kb"
    )
    assert "closely matches january" in said
    assert "In january</th>" in (tmp_path / "report.html").read_text()

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(learning, "collect_meta_data", interrupted)
    assert "january: already known" in learn()
    whole = (tmp_path / "kb").read_bytes()
    assert "Two tables are named" in learn(tmp_path / "january.xlsx", code=1)
    assert "Aborted" in learn("--paper", code=1)
    assert (tmp_path / "kb").read_bytes() == whole


def test_a_knowledge_base_of_one_table_shows_exports_and_detects(learn, lotus, planted, tmp_path):
    learn("--empty")
    assert "january" in lotus("knowledge", tmp_path / "kb")
    for suffix in ("csv", "json", "parquet"):
        lotus("knowledge", tmp_path / "kb", "--export", tmp_path / f"export.{suffix}")
    stored = KnowledgeBase.load(tmp_path / "kb").tables[0].results[:, 0]
    for exported in (
        pd.read_csv(tmp_path / "export.csv"),
        pd.read_parquet(tmp_path / "export.parquet"),
        pd.DataFrame(json.loads((tmp_path / "export.json").read_text())),
    ):
        np.testing.assert_allclose(exported["roc_auc"], stored, rtol=1e-6)
    assert Lotus(knowledge=tmp_path / "kb").fit(planted).labels_[:6].all()


def test_labels_of_one_class_are_refused(lotus, tmp_path):
    month(0).assign(incident=0).to_csv(tmp_path / "calm.csv", index=False)
    said = lotus(
        "learn", tmp_path / "calm.csv", "--label", "incident", "--out", tmp_path / "kb", code=1
    )
    assert "all of one class" in said
