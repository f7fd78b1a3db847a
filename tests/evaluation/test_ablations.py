from itertools import product

import numpy as np
import pandas as pd
import pytest

from lotus_od.detectors.spaces import PAPER, grid
from lotus_od.evaluation.ablations.neighbour_counts import compare_neighbours
from lotus_od.evaluation.ablations.searches import compare_searches

KEYS = [spec.key for spec in grid(PAPER)]


def test_neighbours_come_from_other_groups_by_the_named_distance(made_up_knowledge):
    # Tables 0, 1 and 2 suit one pipeline and 3, 4 and 5 another; 0 and 1 are one group.
    knowledge = made_up_knowledge(
        {
            (f"t{i}", f"g{max(i, 1)}"): {KEYS[i // 3]: 0.9, KEYS[1 - i // 3]: 0.6}
            | ({KEYS[2]: 1.0} if i < 2 else {})
            for i in range(6)
        }
    )
    distances = pd.DataFrame(
        [
            ("ica", f"t{i}", f"t{j}", float(i // 3 == j // 3), 9 * (i // 3 != j // 3) + abs(i - j))
            for i, j in product(range(6), repeat=2)
        ],
        columns=["feature_map", "table", "other", "cost", "debiased"],
    )

    found = compare_neighbours(knowledge, distances, [1]).set_index("distance")

    # Table 2 copies table 1's private winner, which it never tried: that counts as chance.
    assert found.roc_auc["debiased"] == pytest.approx((5 * 0.9 + 0.5) / 6)
    assert found.roc_auc["raw"] == pytest.approx((3 * 0.6 + 3 * 0.5) / 6)
    assert found.gain_over_random["raw"] < 0 < found.gain_over_random["debiased"]


def test_searches_approach_the_grids_best_as_their_budget_grows(made_up_knowledge, runner):
    scores = np.random.default_rng(0).uniform(0.5, 1, (3, len(KEYS)))
    knowledge = made_up_knowledge(
        {(f"t{i}", "g"): dict(zip(KEYS, row, strict=True)) for i, row in enumerate(scores)}
    )
    found = compare_searches(knowledge, [2, 302], [0], runner)
    best = found.pivot(index="search", columns="evaluations", values="best_roc_auc")
    assert (best[2] < best[302]).all()
    assert best.at["random", 302] == pytest.approx(scores.max(axis=1).mean())
