"""Models of format 1 had no checks. They are fitted again on the encoded rows that they hold."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lotus_od.detectors.members import Units
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.examiner import Examiner
from lotus_od.model.fitted import Model
from lotus_od.model.judgement import Judgement, doubt_weight_for
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.sample import FitSample
from lotus_od.model.scan import scan_rows
from lotus_od.model.scorers import DefaultScorer, PaperScorer
from lotus_od.model.settings import Settings
from lotus_od.model.validation import check_sample, checked
from lotus_od.selection.recommendation import read_recommendation
from lotus_od.storage.codec import decode, require
from lotus_od.tables import ColumnDecision, ColumnOptions, Encoder
from lotus_od.tables.columns.categories import Category
from lotus_od.tables.columns.dates import DAY
from lotus_od.tables.columns.kinds import CODERS
from lotus_od.tables.columns.measures import Boolean, Measure, Number
from lotus_od.tables.columns.timeline import Date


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
        return checked(Model(settings, sample, recommendation, paper, threshold, scores))

    require(0 < len(recommendation.pipelines) == len(recommendation.weights), "detectors")
    encoder = sample.encoder
    shipped, cells = KnowledgeBase.shipped(), _cells(encoder, sample.matrix)
    examiner, as_fitted = Examiner.fit(cells, sample, recommendation, shipped.ranker)
    scorer = DefaultScorer(examiner, shipped.weigher)

    def judge(matrix: np.ndarray, rows: np.ndarray, faults: np.ndarray) -> Judgement:
        judged = scan_rows(scorer, encoder, _cells(encoder, matrix), np.arange(len(matrix))).judged
        assert judged is not None
        # A faulty cell was stored as a typical one, and only its row's code tells of it.
        probability = np.where(faults > 0, judged.probability.clip(min=0.99), judged.probability)
        return replace(judged, rows=rows, faults=faults, probability=probability)

    judged = judge(sample.matrix, examiner.units.apply(sample.matrix), sample.faults)
    scorer = replace(scorer, doubt_weight=doubt_weight_for(judged.probability))
    model = Model(settings, sample, as_fitted, scorer, judged=judged).with_scores(
        scorer.score(judged)
    )
    if verdicts := old["verdicts"]:
        units, rows = Units(**old["units"]), verdicts["rows"]
        require(rows.shape == (len(verdicts["faults"]), sample.matrix.shape[1]), "reviewed rows")
        require(len(rows) == len(verdicts["is_outlier"]), "a verdict for each row")
        reviewed = judge(rows * units.unit + units.centre, rows, verdicts["faults"])
        model = model.with_reviewed(Reviewed(reviewed, verdicts["is_outlier"]))
    return with_stored_scores(model, content)


def with_stored_scores(model: Model, content: dict[str, Any]) -> Model:
    """Rows beyond the sample cannot be scored again. They keep their order and their labels."""
    if model.scores is not None or content["scores"] is None:
        return model
    require(content["scores"].shape == (model.sample.n_rows,), "a score for each row")
    scores = content["scores"] - content["threshold"] + model.threshold
    assert isinstance(model.scorer, DefaultScorer) and model.judged is not None
    scores[model.sample.positions] = model.scorer.score(model.judged)
    return replace(model, scores=scores)


def _encoder(stored: dict[str, Any]) -> Encoder:
    columns = decode(tuple[ColumnDecision, ...], stored["columns"])
    scored = zip((column for column in columns if column.scored), stored["coders"], strict=True)
    return Encoder(
        columns, {column.name: decode(CODERS[column.kind], coder) for column, coder in scored}
    )


def _cells(encoder: Encoder, matrix: np.ndarray) -> pl.DataFrame:
    """The scored columns, as far as their features tell."""
    columns = []
    for name, coder in encoder.coders.items():
        features = matrix[:, encoder.features[name]]
        cells = (
            _levels(coder, features) if isinstance(coder, Category) else _values(coder, features)
        )
        columns.append(cells.alias(name))
    return pl.DataFrame(columns)


def _values(coder: Measure, features: np.ndarray) -> pl.Series:
    gaps = (features[:, -1] > 0.5) & coder.marked
    values = pl.Series(np.where(gaps, np.nan, features[:, 0]), nan_to_null=True)
    if isinstance(coder, Date):
        return ((values * DAY + coder.shift) * 1e3).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    if isinstance(coder, Number) and coder.origin:
        return values.cast(pl.Int128) + pl.Series([coder.origin], dtype=pl.Int128)
    return values > 0.5 if isinstance(coder, Boolean) else values


def _levels(coder: Category, features: np.ndarray) -> pl.Series:
    """Only the frequent levels have a feature each. The others are dealt out by their rarity."""
    frequent = len(coder.frequent)
    if len(coder.keys) == 2:
        codes = features[:, 0].round().astype(int).clip(0, 1)
    else:
        codes = np.column_stack([features[:, :-1], np.full(len(features), 0.5)]).argmax(axis=1)
        rest = np.flatnonzero(codes == frequent)
        rest = rest[np.lexsort([np.random.default_rng(0).random(len(rest)), features[rest, -1]])]
        pool = np.repeat(np.arange(frequent, len(coder.keys)), coder.counts[frequent:])
        codes[rest] = (
            pool[np.arange(len(rest)) * len(pool) // max(len(rest), 1)] if len(pool) else 0
        )
    spelt = [
        name if name.lower() == key else key
        for name, key in zip(coder.frequent, coder.keys, strict=False)
    ]
    return pl.Series([*spelt, *coder.keys[frequent:]], dtype=pl.String).gather(codes)
