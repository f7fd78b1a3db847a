"""Learning the weigher: plant errors, run the checks, and keep the evidence with the truth."""

from collections.abc import Iterator
from functools import partial
from zlib import crc32

import numpy as np
import polars as pl

from lotus_od.checks import WholeTable, examine_whole
from lotus_od.checks.evidence import SUSPECT
from lotus_od.compute import Workers, run_tasks
from lotus_od.errors import LotusError
from lotus_od.model.examiner import Examiner
from lotus_od.model.sample import FitSample
from lotus_od.planting.canvas import Canvas
from lotus_od.planting.errors import ERRORS, OF_WHOLE_ROWS, STUCK_KEY
from lotus_od.planting.generated import generated_table
from lotus_od.planting.planter import Planted, Planter
from lotus_od.planting.records import Records
from lotus_od.selection import Recommendation
from lotus_od.tables import ColumnOptions
from lotus_od.weighing import Suspects
from lotus_od.weighing.training import Lesson

_GENERATED = "generated table"
_FEWEST_ROWS, _MOST_ROWS = 40, 6000
_REPEATED = [
    kind
    for kind in ERRORS
    if kind not in ("blank", "foreign value", "repeated key", "wrong time", "far row")
]
_REPEATED += [
    "sentinel",
    "sentinel",
    "other unit",
    "other unit",
    "wrong for its row",
    "slipped decimal",
]


def gather_lessons(
    records: Records,
    detectors: Recommendation,
    plantings: int,
    generated: int,
    seed: int,
    workers: Workers,
) -> list[Lesson]:
    """`plantings` lessons from each real table, and one from each of the `generated` ones."""
    tasks = [(name, frame, plantings) for name, frame in records.items()]
    tasks += [(f"{_GENERATED} {at}", generated_table(at), 1) for at in range(generated)]
    found = run_tasks(partial(_lessons_of, detectors, seed), tasks, workers, "Planting errors")
    return [lesson for lessons in found for lesson in lessons]


def _lessons_of(
    detectors: Recommendation, seed: int, task: tuple[str, pl.DataFrame, int]
) -> list[Lesson]:
    name, frame, count = task
    rng = np.random.default_rng([seed, crc32(name.encode())])
    lessons = []
    for planted in _plantings(frame, count, rng):
        try:
            lessons.append(lesson_of(name, planted, detectors, whole=rng.random() < 0.85))
        except LotusError:  # Some stretches of a table have nothing to score.
            continue
    return lessons


def _plantings(frame: pl.DataFrame, count: int, rng: np.random.Generator) -> Iterator[Planted]:
    """Stretches of many lengths and widths, with errors that are few, scattered or systematic."""
    for at in range(count):
        if at % 4 == 0:
            width = (
                frame.width
                if at % 8 == 0
                else rng.integers(min(3, frame.width), min(12, frame.width) + 1)
            )
            try:
                canvas = Canvas(
                    frame[:_MOST_ROWS, np.sort(rng.permutation(frame.width)[:width]).tolist()]
                )
            except LotusError:
                canvas = None
        if canvas is None:
            continue
        total = len(canvas.frame)
        size = (
            total
            if rng.random() < 0.65
            else min(total, int(np.exp(rng.uniform(np.log(_FEWEST_ROWS), np.log(2000)))))
        )
        start = int(rng.integers(total - size + 1))
        planter, way = Planter(canvas, rng, range(start, start + size)), rng.random()
        planter.scatter(int(np.ceil(size * rng.uniform(0.002, 0.01 if way < 0.15 else 0.035))))
        if way > 0.87:
            habit = rng.random()
            share = rng.uniform(0.02, 0.25 if habit > STUCK_KEY else 0.06)
            for column in (
                each for each in canvas.table.columns.values() if each.kind in ERRORS["typo"][1]
            ):
                planter.repeat(
                    "typo in text" if column.kind == "text" else "typo",
                    min(int(share * size), 150),
                    column,
                    habit,
                )
        elif way > 0.62:
            kinds = (str(kind) for kind in rng.permutation(_REPEATED))
            any(
                planter.repeat(
                    kind, int(size * rng.uniform(0.01, 0.04 if kind in OF_WHOLE_ROWS[:2] else 0.15))
                )
                for kind in kinds
            )
        yield planter.result()


def lesson_of(
    name: str,
    planted: Planted,
    detectors: Recommendation,
    whole: bool = True,
    healthy_rows: int = 150,
) -> Lesson:
    """Without `whole`, only the checks that judge a row on its own are run."""
    frame = planted.frame
    sample = FitSample.of(frame, ColumnOptions(), seed=0)
    examiner, _ = Examiner.fit(frame, sample, detectors)
    part = examiner.read(frame, sample.encoder)
    evidence = examiner.checks.examine(part.table)
    evidence += examine_whole(WholeTable(part.table)) if whole else []
    suspects = examiner.suspects(part, evidence)
    wrong = {(row, column) for row, column, kind in planted.errors if kind not in OF_WHOLE_ROWS[2:]}
    cells = zip(suspects.rows.tolist(), suspects.rules.tolist(), strict=True)
    cell_is_wrong = np.array([(row, evidence[rule].column) in wrong for row, rule in cells], bool)
    names, stands_for = (
        tuple(suspects.names),
        _thinned(suspects, part.oddness, planted.is_wrong, healthy_rows),
    )
    kept = stands_for[suspects.rows] > 0
    return Lesson(
        name,
        not name.startswith(_GENERATED),
        names,
        suspects.matrix(names)[kept],
        suspects.rows[kept],
        cell_is_wrong[kept],
        planted.is_wrong,
        stands_for,
        part.oddness,
        examiner.tails,
        examiner.shape,
    )


def _thinned(
    suspects: Suspects, oddness: np.ndarray, is_wrong: np.ndarray, count: int
) -> np.ndarray:
    """Keep about `count` healthy rows, mostly suspicious ones, and half as many wrong ones."""
    suspicion = np.where(oddness > SUSPECT, oddness, 0)
    np.maximum.at(suspicion, suspects.rows, suspects.strengths.clip(1, 30))
    chance = (count * suspicion**2 / max(suspicion[~is_wrong] @ suspicion[~is_wrong], 1)).clip(
        max=1
    )
    chance[is_wrong] = min(1, count / 2 / max(is_wrong.sum(), 1))
    return (np.random.default_rng(0).random(len(chance)) < chance) / chance.clip(1e-9)
