"""The default with one of its parts taken out."""

from dataclasses import replace

import numpy as np

from lotus_od.detectors.members import Member
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.evaluation.protocol import Detection, Fold
from lotus_od.model.ensemble import Ensemble
from lotus_od.model.fitted import Model
from lotus_od.model.ranking import Ranking
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.selection.default import recommend_for_any_table
from lotus_od.selection.experience import experience
from lotus_od.tables import ColumnOptions
from lotus_od.weighing.ranker import Ranker

PARTS = ("the ranker", "the checks", "trimming", "the ensemble")


def without(part: str, X: np.ndarray, fold: Fold, seed: int) -> Detection:
    knowledge, sample = fold.knowledge, FitSample.of(X, ColumnOptions(), seed)
    choice = recommend_for_any_table(knowledge, sample.matrix.shape[1])
    if part == "the ranker":
        knowledge = knowledge.with_ranker(Ranker())
    elif part == "trimming":
        untrimmed = (PipelineSpec.of(s.detector, s.params | {"trim": 0}) for s in choice.pipelines)
        choice = replace(choice, pipelines=tuple(untrimmed))
    elif part == "the ensemble":
        choice = replace(choice, pipelines=choice.pipelines[:1], weights=(1.0,))
    members = " + ".join(spec.key for spec in choice.pipelines)
    if part == "the checks":
        reference = sample.reference()
        ensemble, _, oddness = Ensemble.fit(choice, reference)
        rows = reference.units.apply(sample.encoder.transform(X).matrix)
        ranking, scores = Ranking.fit(knowledge.ranker, reference, oddness), ensemble.score(rows)
        return Detection(ranking.score(rows, scores) if ranking else scores, None, members)
    model, scan = Model.fit(X, sample, choice, knowledge, Settings(seed=seed))
    return Detection(scan.scores, (scan.scores > model.threshold).astype(int), members)


def best_single_candidate(X: np.ndarray, fold: Fold, seed: int) -> Detection:
    """The candidate of the wide space with the best mean on the fold's tables, on its own."""
    known, sample = experience(fold.knowledge), FitSample.of(X, ColumnOptions(), seed)
    spec, reference = (
        known.pipelines[np.argmax(known.table_weights @ known.gains)],
        sample.reference(),
    )
    rows = reference.units.apply(sample.encoder.transform(X).matrix)
    return Detection(Member.fit(spec, reference).score(rows), None, spec.key)
