"""What a search has spent, and the door through which it spends more."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from math import inf

from lotus_od.detectors.spec import PipelineSpec
from lotus_od.gamaod.evaluation import Evaluation
from lotus_od.gamaod.settings import SearchSettings

# Pipelines, the rows to try them on, and a function that gives the seconds left.
Evaluate = Callable[
    [Sequence[PipelineSpec], int, Callable[[], float]], Generator[Evaluation, None, None]
]


class Ledger:
    """Evaluations in the order made, on samples of the sizes in `rungs`. Repeats cost nothing."""

    def __init__(self, settings: SearchSettings, evaluate: Evaluate, rungs: list[int]) -> None:
        self.settings = settings
        self.rungs = rungs
        self.entries: dict[tuple[PipelineSpec, int], Evaluation] = {}
        self._evaluate = evaluate
        self._seconds = 0.0
        self._last_entry_at: float | None = None

    def evaluations_left(self) -> float:
        return self.settings.evaluation_budget - len(self.entries)

    def time_left(self) -> float:
        return (self.settings.max_seconds or inf) - self._seconds

    def spend(self, specs: Sequence[PipelineSpec], rows: int, overtime: bool = False) -> None:
        """Evaluate `specs` on `rows` rows as far as the budget goes, or its time is waived."""
        time_left = (lambda: inf) if overtime else self.time_left
        new = [spec for spec in specs if (spec, rows) not in self.entries]
        new = new[: int(min(len(new), self.evaluations_left()))]
        if not new or time_left() <= 0:
            return
        with closing(self._evaluate(new, rows, time_left)) as evaluations:
            for evaluation in evaluations:
                self._enter(evaluation, rows)
                if time_left() <= 0:
                    return

    def _enter(self, evaluation: Evaluation, rows: int) -> None:
        # A cached evaluation is charged what it once took, so a resumed run gets no fresh budget.
        now = time.monotonic()
        self._seconds += max(evaluation.seconds, now - (self._last_entry_at or now))
        self._last_entry_at = now
        self.entries[evaluation.pipeline, rows] = evaluation
