import numpy as np
import pytest

from lotus_od.evaluation.cells.finders import Found
from lotus_od.evaluation.cells.planted import mark_planted
from lotus_od.planting.canvas import Canvas
from lotus_od.planting.errors import ERRORS
from lotus_od.planting.generated import generated_table
from lotus_od.planting.planter import Planted, Planter


@pytest.fixture(scope="module")
def plantings():
    def plant(seed):
        frame = generated_table(seed, rows=400)
        planter = Planter(Canvas(frame), np.random.default_rng(seed), range(len(frame)))
        planter.scatter(60)
        return frame, planter.result()

    return [plant(seed) for seed in range(24)]


def test_the_truth_lists_every_changed_cell(plantings):
    for frame, planted in plantings:
        before, after = (each.fill_null("").to_numpy() for each in (frame, planted.frame))
        changed = {
            (row, frame.columns[at]) for row, at in np.argwhere(before != after[: len(before)])
        }
        told = {(row, column) for row, column, _ in planted.errors}
        assert all(cell in told or (cell[0], "") in told for cell in changed)
        untouched = planted.is_wrong[: len(frame)] & ~(before != after[: len(before)]).any(axis=1)
        assert {kind for row, _, kind in planted.errors if row < len(frame) and untouched[row]} <= {
            "repeated key",
            "wrong time",
            "far row",
            "stuck",
        }
        assert planted.is_wrong[len(frame) :].all()


def test_every_kind_gets_planted(plantings):
    assert {kind for _, planted in plantings for *_, kind in planted.errors} == set(ERRORS)


def test_marking_by_hand():
    planted = Planted(generated_table(0, rows=8), [(0, "a", "typo"), (1, "b", "spike")])
    scores = np.array([9.0, 1, 8, 7, 6, 0, 0, 0])
    marks = mark_planted(Found(scores, scores > 6, {0: ["b", "a"], 2: ["a"], 3: ["a"]}), planted)
    assert [marks[name] for name in ("found", "recall", "precision", "right_cell")] == [
        0.5,
        0.5,
        1 / 3,
        0,
    ]
