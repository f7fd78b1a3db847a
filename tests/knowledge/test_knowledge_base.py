import numpy as np
import pytest

from lotus_od import KnowledgeBase, LotusError
from lotus_od.corpus.adbench import adbench_index
from lotus_od.corpus.held_out import is_held_out
from lotus_od.knowledge.base import SHIPPED


@pytest.fixture(scope="module")
def shipped():
    return KnowledgeBase.shipped()


def test_the_shipped_one_is_small_and_complete(shipped):
    assert SHIPPED.stat().st_size < 5_000_000
    paper = shipped.performance("paper")
    assert paper.roc_auc.shape == (44, 302)
    assert np.isfinite(paper.roc_auc).mean() > 0.99
    assert not shipped.memories
    assert len(shipped.performance("wide").tables) == len(shipped.tables)


def test_it_has_not_seen_the_held_out_groups(shipped):
    beyond_adbench = shipped.without_tables(*shipped.performance("paper").tables)
    assert beyond_adbench.tables
    assert not any(is_held_out(table.source_group) for table in beyond_adbench.tables)
    assert len(shipped.ranker.groups) > 500
    assert not any(map(is_held_out, shipped.ranker.groups))
    assert {entry.source_group for entry in adbench_index()}.isdisjoint(shipped.ranker.groups)


def test_a_group_is_left_out_whole(shipped):
    gone = set(shipped.by_name) - set(shipped.without("landsat").by_name)
    assert gone == {"19_landsat", "30_satellite", "31_satimage-2"}
    with pytest.raises(LotusError, match="Did you mean 'landsat'"):
        shipped.without("lansat")


def test_saving_loses_nothing(shipped, tmp_path):
    smaller = shipped.without("landsat")
    smaller.save(tmp_path / "kb")
    loaded = KnowledgeBase.load(tmp_path / "kb")
    assert loaded.fingerprint == smaller.fingerprint != shipped.fingerprint
    assert loaded.tables[0].provenance == smaller.tables[0].provenance


def test_its_scores_are_what_the_detectors_give_today(shipped, shared_data):
    from sklearn.metrics import roc_auc_score

    from lotus_od.corpus.labelled import LabelledTable
    from lotus_od.detectors.members import score_members

    with np.load(shared_data / "adbench" / "6_cardio.npz") as arrays:
        table = LabelledTable("cardio", "", arrays["X"], arrays["y"]).sample(2000, seed=0)
    wide = shipped.performance("wide")
    today = [roc_auc_score(table.y, x) for _, x in score_members(wide.pipelines[::7], table.X, 0)]
    np.testing.assert_allclose(today, wide.roc_auc[wide.tables.index("6_cardio"), ::7], atol=0.005)
