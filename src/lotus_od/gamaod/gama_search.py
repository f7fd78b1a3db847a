"""Evolution, random search and ASHA: gama's algorithms over pipelines that are plain data."""

import random
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from math import log
from types import SimpleNamespace
from typing import Any

from lotus_od.detectors.spaces import SPACES
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.gamaod import gama_parts as gama
from lotus_od.gamaod.evaluation import best_evaluation
from lotus_od.gamaod.ledger import Ledger
from lotus_od.gamaod.settings import ASHA_REDUCTION

# gama's own population of 50 would leave a budget of 100 evaluations little room to evolve.
_POPULATION = 15
_PARENTS_NEEDED = 3
_CROSSOVER_SHARE = 0.2
_NEW_DETECTOR_SHARE = 0.3
_FAILED = -1.0  # Below any metric, and unlike minus infinity safe to subtract.


class _Finished(Exception):
    """gama's loops are left by an exception: the budget is spent, or nothing new is left."""


class GamaSearch:
    """One run of a search. What it finds is entered in `ledger`."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._metric = ledger.settings.metric
        self._rng = random.Random(int(ledger.settings.seed))
        self._proposed: dict[str, None] = {}
        self._repeats = self._calls = 0
        self._primitive_set: dict[str, list[Any]] = {"prediction": []}
        self._unproposed: list[list[Any]] = []
        for space in dict.fromkeys(ledger.settings.spaces):
            for detector, settings in SPACES[space].items():
                self._add_detector(space, detector, settings)
        self._space_size = sum(map(len, self._unproposed))
        self._operators = gama.OperatorSet(
            mutate=self._mutate,
            mate=gama.crossover.random_crossover,
            create_from_population=self._breed,
            create_new=self._draw,
            compile_=_spec_of,
            eliminate=gama.selection.eliminate_from_pareto,
            evaluate_callback=None,
            max_retry=20,
            completed_evaluations=self._proposed,
        )
        self._operators.evaluate = self._evaluate

    def run(self) -> None:
        search, operators = self._ledger.settings.search, self._operators
        with gama.drawing_from(self._rng), suppress(_Finished):
            if search == "evolution":
                start = [operators.individual() for _ in range(_POPULATION)]
                gama.async_ea(operators, [], start, population_size=_POPULATION)
            elif search == "random":
                gama.random_search(operators, [], [operators.individual()])
            else:
                top = ASHA_REDUCTION ** (len(self._ledger.rungs) - 1)
                gama.asha(operators, [], ASHA_REDUCTION, minimum_resource=1, maximum_resource=top)
        if search == "asha":
            self._promote_last()

    def _add_detector(self, space: str, detector: str, settings: Any) -> None:
        parts = gama.components
        terminals = {
            f"{space}.{detector}.{name}": [
                parts.Terminal(value, name, f"{space}.{detector}.{name}") for value in values
            ]
            for name, values in settings.items()
        }
        primitive = parts.Primitive(
            tuple(terminals), "prediction", SimpleNamespace(__name__=detector)
        )
        self._primitive_set |= terminals
        self._primitive_set["prediction"].append(primitive)
        nodes = [
            parts.PrimitiveNode(primitive, parts.DATA_TERMINAL, list(choice))
            for choice in product(*terminals.values())
        ]
        self._rng.shuffle(nodes)
        self._unproposed.append(nodes)

    def _draw(self) -> Any:
        """A random detector with random settings, as in gama, but new while any is left."""
        for nodes in self._unproposed:
            while nodes and str(nodes[-1]) in self._proposed:
                nodes.pop()
        if not any(self._unproposed):
            return gama.operations.create_random_expression(self._primitive_set, max_length=1)
        node = self._rng.choice([nodes for nodes in self._unproposed if nodes]).pop()
        self._proposed[str(node)] = None
        return node

    def _breed(self, operators: Any, population: list[Any], _: int) -> list[Any]:
        """One child or, where the population has nothing new to offer, a newcomer."""
        if len(population) >= _PARENTS_NEEDED:
            (child,) = gama.selection.create_from_population(
                operators, population, 1, cxpb=_CROSSOVER_SHARE, mutpb=1 - _CROSSOVER_SHARE
            )
            if str(child.main_node) not in self._proposed:
                self._proposed[str(child.main_node)] = None
                return [child]
        return [operators.individual()]

    def _mutate(self, individual: Any) -> Callable[..., Any]:
        """gama's own choice never changes the detector of a pipeline with a single step."""
        options = self._primitive_set
        tunable = any(len(options[terminal.identifier]) > 1 for terminal in individual.terminals)
        switch = not tunable or self._rng.random() < _NEW_DETECTOR_SHARE
        if switch and len(options["prediction"]) > 1:
            gama.mutation.mut_replace_primitive(individual, options)
        elif tunable:
            gama.mutation.mut_replace_terminal(individual, options)
        return self._mutate  # gama notes the name of what it is handed here.

    def _evaluate(self, individual: Any, subsample: int | None = None, **_: object) -> Any:
        ledger, spec = self._ledger, individual.pipeline
        rung = -1 if subsample is None else round(log(subsample, ASHA_REDUCTION))
        rows, held_back = ledger.rungs[rung], 0 if subsample is None else 1
        self._repeats = self._repeats + 1 if (spec, rows) in ledger.entries else 0
        if self._repeats > self._space_size + _POPULATION or ledger.evaluations_left() <= held_back:
            raise _Finished
        ledger.spend([spec], rows)
        if ledger.time_left() <= 0:
            raise _Finished
        evaluation = ledger.entries[spec, rows]
        score = max(evaluation.fitness(self._metric), _FAILED)
        # NSGA-II wants two objectives, and a pipeline here has no length to keep short.
        individual.fitness = gama.components.Fitness((score, score), None, 0, 0)
        # ASHA takes its best from a set, in an order that changes between runs: leave no ties.
        self._calls += 1
        return gama.GamaEvaluation(
            individual, score=((score, -self._calls),), error=evaluation.error
        )

    def _promote_last(self) -> None:
        """Give the evaluation held back to ASHA's best hope, so that it ends on all the rows."""
        ledger, full = self._ledger, self._ledger.rungs[-1]
        waiting = [
            entry
            for entry in ledger.entries.values()
            if (entry.pipeline, full) not in ledger.entries
        ]
        if hopes := [entry for entry in waiting if not entry.error] or waiting:
            spec = best_evaluation(hopes, self._metric).pipeline
        else:
            spec = self._operators.individual().pipeline
        answered = any(entry.rows == full and not entry.error for entry in ledger.entries.values())
        ledger.spend([spec], full, overtime=not answered)


def _spec_of(individual: Any) -> PipelineSpec:
    settings = {terminal.output: terminal.value for terminal in individual.terminals}
    return PipelineSpec.of(str(individual.primitives[0]._primitive), settings)
