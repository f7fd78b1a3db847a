"""A team learns January, with its incidents, and scores later months."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from lotus_od import KnowledgeBase, Lotus
from lotus_od.compute import Workers
from lotus_od.corpus.files import read_labelled
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.gamaod import SearchSettings
from lotus_od.learning import learn, remember
from lotus_od.recognition.forest import Forest, extra_trees

INCIDENTS = np.arange(800) < 20


def month(seed, incidents=20):
    """Incidents are small refunds at night: ordinary in each cell, and in the thick of the rest."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"hour": rng.integers(0, 24, 800), "items": rng.poisson(3, 800) + 1})
    table["amount"] = (table["items"] * rng.lognormal(3, 0.5, 800)).round(2)
    table["age"] = rng.gamma(2, 200, 800).round()
    table["kind"] = rng.choice(["sale", "refund"], 800)
    table["shop"] = rng.choice(["north", "south", "east"], 800)
    table["day"] = pd.Timestamp(2025, 1 + seed, 1) + pd.to_timedelta(rng.integers(0, 28, 800), "D")
    table.loc[table["hour"].between(2, 4), "kind"] = "sale"
    table.loc[: incidents - 1, ["hour", "kind"]] = 3, "refund"
    return table


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    month(0).assign(incident=INCIDENTS).to_csv(folder / "january.csv", index=False)
    january, search = (
        read_labelled(folder / "january.csv", "incident"),
        SearchSettings("grid", ["wide"], max_evaluations=2),
    )
    learnt = learn(
        [january], KnowledgeBase.shipped(), cache=folder, workers=Workers(1), search=search
    )
    learnt.save(folder / "team.lotus")
    return KnowledgeBase.load(folder / "team.lotus")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_rows_like_the_incidents_are_flagged_and_so_is_a_new_error(knowledge, seed):
    later = month(seed)
    later.loc[500, "age"] = 90_000
    assert Lotus().fit(later).labels_[INCIDENTS].sum() < 5
    result = Lotus(knowledge=knowledge).fit(later).inspect(later)
    assert set(result.findings.index) >= {*range(20), 500}
    assert result.scores["is_outlier"].sum() <= 25
    reason = result.scores["outlier_reason"][0]
    assert reason.startswith("like the known incidents of january: ")
    assert {"hour 3", "kind refund"} <= set(reason.split(": ")[1].split(", "))


def test_renamed_reordered_and_rescaled_columns_are_paired(knowledge):
    names = {"hour": "uur", "items": "stuks", "amount": "cent", "age": "dagen"}
    later = month(1).assign(amount=lambda t: t["amount"] * 100, hour=lambda t: t["hour"] * 60)
    later = later.rename(columns=names).iloc[:, ::-1].assign(extra=np.arange(800) % 7 * 0.3)
    model = Lotus(knowledge=knowledge).fit(later)
    [match] = model.recommendation_.matches
    assert match.columns == {new: old for old, new in names.items()} | {
        "kind": "kind",
        "shop": "shop",
    }
    assert model.labels_[INCIDENTS].all()


def test_a_bare_array_matches(tmp_path):
    def array(seed):
        table = month(seed)[["hour", "items", "amount", "age"]].to_numpy()
        return np.column_stack([table, month(seed)["kind"] == "refund"])

    np.savez(tmp_path / "january.npz", X=array(0), y=INCIDENTS)
    search = SearchSettings("grid", ["wide"], max_evaluations=2)
    january = read_labelled(tmp_path / "january.npz", "y")
    known = learn([january], KnowledgeBase(), cache=tmp_path, workers=Workers(1), search=search)
    plain, disguised = array(1), array(1)[:, [3, 0, 4, 2, 1]] * 7 - 2
    flags = [Lotus(knowledge=known).fit(X).labels_[INCIDENTS] for X in (plain, disguised)]
    assert flags[0].tolist() == flags[1].tolist()
    assert flags[0].mean() >= 0.9


def test_a_stranger_with_the_same_names_is_no_match(knowledge):
    rng = np.random.default_rng(0)
    stranger = month(1).assign(
        **{name: rng.beta(0.3, 0.3, 800) for name in ("hour", "items", "amount", "age")}
    )
    assert Lotus(knowledge=knowledge).fit(stranger).recommendation_.match is None


def test_one_incident_in_a_calm_month_is_found_also_by_the_saved_model(knowledge, tmp_path):
    Lotus(knowledge=knowledge).fit(month(1, incidents=0)).save(tmp_path / "model")
    assert Lotus.load(tmp_path / "model").predict(month(1)[19:22]).tolist() == [1, 0, 0]


def test_incidents_that_have_become_the_norm_are_not_used(knowledge):
    later, odd = month(1, incidents=200), np.arange(800) >= 780
    later.loc[odd, "amount"] *= 4
    plain, taught = (Lotus(knowledge=each).fit(later) for each in (None, knowledge))
    assert "were not used" in taught.recommendation_.notes[0]
    before, after = (roc_auc_score(odd, model.decision_scores_) for model in (plain, taught))
    assert after > before - 0.02


def test_dismissed_twice_the_known_incidents_fall_silent(knowledge):
    later = month(1)
    model = Lotus(knowledge=knowledge).fit(later).feedback(later[:2], [0, 0])
    assert "known_incident" not in set(model.inspect(later).findings["kind"])


def test_the_forest_gives_what_scikit_learn_gives():
    X = np.random.default_rng(0).normal(size=(400, 5))
    y = (X[:, 0] * X[:, 1] > 1).astype(int)
    expected = extra_trees(96).fit(X, y).predict_proba(X + 0.1)[:, 1]
    np.testing.assert_allclose(Forest.fit(X, y).likeness(X + 0.1), expected, atol=1e-6)


@pytest.mark.parametrize(("rows", "incidents"), [(500, 1), (8, 4), (4, 1), (2, 1)])
def test_incidents_that_cannot_be_learnt_flag_nothing(rows, incidents):
    X = np.random.default_rng(0).lognormal(size=(rows, 4))
    table = LabelledTable("t", "t", X, (np.arange(rows) < incidents).astype(int))
    known = KnowledgeBase.shipped()
    known = known.with_tables([replace(known.tables[0], name="t", memory=remember(table, 0))])
    model = Lotus(knowledge=known).fit(X)
    assert model.labels_.tolist() == Lotus().fit(X).labels_.tolist()
    assert "changed" not in str(model.recommendation_)
