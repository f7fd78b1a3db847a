"""Models of format 1 had no checks. They are fitted again on the encoded rows that they hold."""

from dataclasses import replace
from typing import Any

import numpy as np

from lotus_od.detectors.members import Units
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.decoding import decoded
from lotus_od.model.examiner import Examiner
from lotus_od.model.fitted import Model
from lotus_od.model.judgement import Judgement, doubt_weight_for
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.sample import FitSample
from lotus_od.model.scan import scan_rows
from lotus_od.model.scorers import DefaultScorer, PaperScorer
from lotus_od.model.settings import Settings
from lotus_od.model.upgrading import with_profile, with_stored_scores
from lotus_od.model.validation import check_sample, checked
from lotus_od.selection.recommendation import read_recommendation
from lotus_od.storage.codec import decode, require
from lotus_od.tables import ColumnDecision, ColumnOptions, Encoder
from lotus_od.tables.columns.kinds import CODERS


def read_format_1(content: dict[str, Any]) -> Model:
    stored, old = content["sample"], content["scorer"]
    sample = FitSample(**stored | {"encoder": _encoder(stored["encoder"])})
    check_sample(sample)
    recommendation = read_recommendation(content["recommendation"])
    chosen = content["settings"]
    settings = Settings(
        **{name: chosen[name] for name in ("method", "contamination", "n_outliers", "neighbours")},
        columns=ColumnOptions(
            **{name: chosen[name] for name in ColumnOptions.__dataclass_fields__}
        ),
        seed=sample.seed,
    )
    if recommendation.method == "paper":
        paper = PaperScorer(PipelineSpec.from_key(old["pipeline"]), sample.matrix, sample.seed)
        threshold, scores = content["threshold"], content["scores"]
        return with_profile(
            checked(Model(settings, sample, recommendation, paper, threshold, scores))
        )

    require(0 < len(recommendation.pipelines) == len(recommendation.weights), "detectors")
    encoder = sample.encoder
    shipped, cells = KnowledgeBase.shipped(), decoded(encoder, sample.matrix)
    examiner, as_fitted = Examiner.fit(cells, sample, recommendation, shipped.ranker)
    scorer = DefaultScorer(examiner, shipped.weigher)

    def judge(matrix: np.ndarray, rows: np.ndarray, faults: np.ndarray) -> Judgement:
        judged = scan_rows(scorer, encoder, decoded(encoder, matrix), np.arange(len(matrix))).judged
        assert judged is not None
        # A faulty cell was stored as a typical one, and only its row's code tells of it.
        probability = np.where(faults > 0, judged.probability.clip(min=0.99), judged.probability)
        return replace(judged, rows=rows, faults=faults, probability=probability)

    judged = judge(sample.matrix, examiner.units.apply(sample.matrix), sample.faults)
    scorer = replace(scorer, doubt_weight=doubt_weight_for(judged.probability))
    model = Model(settings, sample, as_fitted, scorer, judged=judged).with_scores(
        scorer.score(judged)
    )
    model = with_profile(model)
    if verdicts := old["verdicts"]:
        units, rows = Units(**old["units"]), verdicts["rows"]
        require(rows.shape == (len(verdicts["faults"]), sample.matrix.shape[1]), "reviewed rows")
        require(len(rows) == len(verdicts["is_outlier"]), "a verdict for each row")
        reviewed = judge(rows * units.unit + units.centre, rows, verdicts["faults"])
        model = model.with_reviewed(Reviewed(reviewed, verdicts["is_outlier"]))
    return with_stored_scores(model, content)


def _encoder(stored: dict[str, Any]) -> Encoder:
    columns = decode(tuple[ColumnDecision, ...], stored["columns"])
    scored = zip((column for column in columns if column.scored), stored["coders"], strict=True)
    return Encoder(
        columns, {column.name: decode(CODERS[column.kind], coder) for column, coder in scored}
    )
