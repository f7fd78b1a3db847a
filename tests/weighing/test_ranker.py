import numpy as np
import pytest
from scipy.stats import skew
from sklearn.metrics import roc_auc_score

from lotus_od import KnowledgeBase, Lotus
from lotus_od.compute import Workers
from lotus_od.corpus.held_out import is_held_out
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.detectors.members import Reference
from lotus_od.detectors.pooled_tails import SUMS, PooledTails
from lotus_od.rank_learning import learn_ranker
from lotus_od.selection.default import recommend_for_any_table


@pytest.mark.parametrize("seed", range(3))
def test_pooled_tails_equal_the_dense_formula(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.lognormal(size=200), -rng.poisson(2, 200), rng.random(200) < 0.3])
    reference = Reference(X, 0, nominal=np.array([False, False, True]))
    rows = reference.rows[:, :2]
    found = dict(
        zip(SUMS, PooledTails.fit(reference, rows[:, 0]).sums(reference.rows).T, strict=True)
    )
    low, high = (
        -np.log(side.mean(axis=1)) for side in (rows[:, None] >= rows, rows[:, None] <= rows)
    )
    skews = skew(rows).clip(-4, 4)
    expected = {
        "low": low,
        "either": np.maximum(low, high),
        "long_tail": np.where(skews > 0, high, low) * (np.abs(skews) + 0.1),
        "rarity": -np.log((rows[:, None] == rows).mean(axis=1)),
        "at_maximum": rows == rows.max(axis=0),
    }
    for name, cells in expected.items():
        np.testing.assert_allclose(found[name], cells.sum(axis=1), rtol=1e-4, atol=1e-5)


def low_rows(seed):
    """The outliers are the rows that are lowest overall. Detectors find the highest as odd."""
    X = np.random.default_rng(seed).normal(size=(300, 4))
    return LabelledTable(f"t{seed}", f"g{seed}", X, (X.sum(axis=1) < -2.8).astype(int))


def test_the_ranker_learns_what_the_tables_share_and_never_sees_held_out_groups():
    shipped, tables = KnowledgeBase.shipped(), [low_rows(seed) for seed in range(24)]
    ranker = learn_ranker({"suite": tables}, recommend_for_any_table(shipped), 0, Workers(1))
    assert set(ranker.groups) == {t.source_group for t in tables if not is_held_out(t.source_group)}
    new, taught = low_rows(99), shipped.with_ranker(ranker)
    before, after, forgotten = (
        roc_auc_score(new.y, Lotus(knowledge=each).fit(new.X).decision_scores_)
        for each in (shipped, taught, taught.without(ranker.groups[0]))
    )
    assert after > 0.95 > 0.9 > max(before, forgotten)
