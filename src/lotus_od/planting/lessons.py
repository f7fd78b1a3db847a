"""Learning the weigher: plant errors, run the checks, and keep the evidence with the truth."""

from collections.abc import Iterator, Mapping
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
from lotus_od.planting.errors import COPIES, ERRORS, STUCK_KEY
from lotus_od.planting.generated import generated_table
from lotus_od.planting.planter import Planted, Planter
from lotus_od.planting.records import Records
from lotus_od.selection import Recommendation
from lotus_od.tables import ColumnOptions
from lotus_od.weighing import Suspects
from lotus_od.weighing.suspects import absent_values
from lotus_od.weighing.training import Lesson

_GENERATED = "generated table"
_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 40, 6000, 80
_PER_MATRIX = 2
# Kinds that one cause may bring about in many rows. Those named again are drawn more often.
_NEVER_REPEATED = {"blank", "foreign value", "repeated key", "wrong time", "far row"}
_REPEATED = [kind for kind in ERRORS if kind not in _NEVER_REPEATED]
_REPEATED += ["sentinel", "slipped decimal", "stuck", *["other unit"] * 5]


def gather_lessons(
    records: Records,
    matrices: Mapping[str, np.ndarray],
    detectors: Recommendation,
    per_record: int,
    generated: int,
    seed: int,
    workers: Workers,
) -> list[Lesson]:
    """Lessons from the records, from further real tables of numbers, and from `generated` ones.

    The `matrices` show how irregular the healthy rows of measurements can be.
    """
    tasks = [(name, frame, per_record) for name, frame in records.items()]
    for name, X in matrices.items():
        frame = pl.DataFrame(X[: _MOST_ROWS // 2, : _MOST_COLUMNS // 2]).cast(pl.String)
        tasks.append((name, frame, _PER_MATRIX))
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
    """Parts of many lengths and widths. Each choice of columns serves four times."""
    for first in range(0, count, 4):
        narrow = rng.integers(min(3, frame.width), min(12, frame.width) + 1)
        columns = rng.permutation(frame.width)[: narrow if first % 8 else _MOST_COLUMNS]
        try:
            canvas = Canvas(frame[:_MOST_ROWS, np.sort(columns).tolist()])
        except LotusError:
            continue
        for _ in range(min(4, count - first)):
            total, short = len(canvas.frame), int(_FEWEST_ROWS * 50 ** rng.random())
            size = total if rng.random() < 0.65 else min(total, short)
            start = int(rng.integers(total - size + 1))
            # A check may see what the trees cannot, and must not learn that as healthy.
            plainness = rng.choice([0.05, 0.3, 0.6, 1])
            yield _spoil(Planter(canvas, rng, range(start, start + size), plainness))


def _spoil(planter: Planter) -> Planted:
    """A few errors or a scatter of them; at times also many of one kind, or typos throughout."""
    rng, size, way = planter.rng, len(planter.rows), planter.rng.random()
    planter.scatter(int(np.ceil(size * rng.uniform(0.002, 0.01 if way < 0.15 else 0.035))))
    if way > 0.86:
        habit = rng.random()
        count = min(int(size * rng.uniform(0.02, 0.25 if habit > STUCK_KEY else 0.06)), 150)
        for column in planter.suited("typo"):
            planter.repeat(
                "typo in text" if column.kind == "text" else "typo", count, column, habit
            )
    elif way > 0.62:
        for kind in map(str, rng.permutation(_REPEATED)):
            if planter.repeat(
                kind, int(size * rng.uniform(0.01, 0.04 if kind in COPIES else 0.15))
            ):
                break
    return planter.result()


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
    wrong = {(row, column) for row, column, kind in planted.errors if column or kind in COPIES}
    cells = zip(suspects.rows.tolist(), suspects.rules.tolist(), strict=True)
    is_wrong = np.array([(row, evidence[rule].column) in wrong for row, rule in cells], bool)
    names, in_stretch = np.array(suspects.names), suspects.stretch_lengths > 0
    matrix, absent = suspects.matrix(suspects.names), absent_values(suspects.names)

    lines, which = np.unique(matrix[in_stretch], axis=0, return_inverse=True)
    planted_shares = np.bincount(which, is_wrong[in_stretch]) / np.bincount(which)
    stretches = [
        (
            dict(zip(names[line != absent].tolist(), line[line != absent], strict=True)),
            bool(share > 0.5),
        )
        for line, share in zip(lines, planted_shares, strict=True)
    ]
    stands_for = _thinned(suspects, part.oddness, planted.is_wrong, healthy_rows)
    stands_for[suspects.rows[in_stretch & is_wrong]] = 0
    kept = (stands_for[suspects.rows] > 0) & ~in_stretch
    used = (matrix[kept] != absent).any(axis=0)
    return Lesson(
        table=name,
        is_real=not name.startswith(_GENERATED),
        names=tuple(names[used].tolist()),
        matrix=matrix[kept][:, used],
        rows=suspects.rows[kept],
        cell_is_wrong=is_wrong[kept],
        row_is_wrong=planted.is_wrong,
        stands_for=stands_for,
        stretches=stretches,
        oddness=part.oddness,
        tails=examiner.tails,
        shape=examiner.shape,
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
