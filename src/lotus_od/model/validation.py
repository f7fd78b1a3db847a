"""Whether the parts of a loaded model fit each other. The compiled loops check no bounds."""

from dataclasses import fields

import numpy as np

from lotus_od.checks import Checks
from lotus_od.detectors.members.scaling import State
from lotus_od.model.fitted import Model
from lotus_od.model.judgement import Judgement
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.sample import FitSample
from lotus_od.model.scorers import DefaultScorer, PaperScorer
from lotus_od.storage.codec import require
from lotus_od.tables.columns.categories import Category
from lotus_od.tables.columns.kinds import CODERS

# For the arrays of scalings and detectors, the axis along which the features lie.
_FEATURE_AXES = {"centre": 0, "spread": 0, "stress": 0, "ordered": 0, "columns": 0, "skew": 0}
_FEATURE_AXES |= {"matrix": 0, "centres": -1, "matrices": 1}
_PROBED_ROWS = 16
_ROUNDING = 0.1  # Far more than another processor or numba release could cause.


def check_sample(sample: FitSample) -> None:
    encoder, rows = sample.encoder, len(sample.positions)
    scored = {each.name: CODERS[each.kind] for each in encoder.columns if each.scored}
    require(
        scored == {name: type(c) for name, c in encoder.coders.items()}, "a coder for each column"
    )
    for coder in encoder.coders.values():
        require(not isinstance(coder, Category) or len(coder.keys) == len(coder.counts), "counts")
    require(sample.matrix.shape == (rows, len(encoder.output_to_input)), "a row for each position")
    require(sample.matrix.dtype == float and np.isfinite(sample.matrix).all(), "finite rows")
    require(sample.faults.shape == sample.positions.shape == (rows,), "a fault code for each row")
    require(0 <= sample.positions.min() <= sample.positions.max() < sample.n_rows, "positions")


def check_reviewed(reviewed: Reviewed, sample: FitSample) -> None:
    _check_judged(reviewed.judged, len(reviewed.is_outlier), sample.matrix.shape[1])


def checked(model: Model) -> Model:
    sample, scorer, choice = model.sample, model.scorer, model.recommendation
    check_sample(sample)
    require(np.isfinite(model.threshold), "a threshold")
    require(model.scores is None or model.scores.shape == (sample.n_rows,), "a score for each row")
    require(0 < len(choice.pipelines) == len(choice.weights), "a weight for each pipeline")
    if isinstance(scorer, PaperScorer):
        require(scorer.matrix.shape == sample.matrix.shape, "the sample")
    else:
        assert model.judged is not None
        _check_default(scorer, sample, model.judged)
        again = scorer.score(model.judged[:_PROBED_ROWS])
        if model.scores is not None:
            saved = model.scores[sample.positions[:_PROBED_ROWS]]
            require(np.allclose(again, saved, atol=_ROUNDING), "the saved scores")
    return model


def _check_default(scorer: DefaultScorer, sample: FitSample, judged: Judgement) -> None:
    examiner, (n_rows, width) = scorer.examiner, sample.matrix.shape
    require(examiner.units.centre.shape == examiner.units.unit.shape == (width,), "units")
    _check_judged(judged, n_rows, width)
    if scorer.reviewed is not None:
        check_reviewed(scorer.reviewed, sample)
    members, states = examiner.ensemble.members, list[State]()
    if examiner.ranking:
        members += [vote.member for vote in examiner.ranking.features.votes if vote]
    if correction := scorer.correction:
        space, landmarks = correction.space, correction.landmarks
        states += [space.ranks, space.scaling, {"columns": landmarks.T}]
        require(correction.landmark_weights.shape == (len(landmarks),), "landmarks' weights")
        require(correction.weights.shape == (space.n_features,), "a weight for each feature")
    require((scorer.reviewed is None) == (correction is None), "what the verdicts taught")
    states += [state for member in members for state in (member.scaling, member.detector)]
    for name, array in (item for state in states for item in state.items()):
        require(name not in _FEATURE_AXES or array.shape[_FEATURE_AXES[name]] == width, name)
    require(examiner.shape.keys() == {"n_rows", "n_columns"}, "the table's shape")
    _check_rules(examiner.checks, sample)
    if ranking := examiner.ranking:
        tails = ranking.features.tails
        arrays = tails.ordered, tails.weight, tails.skew, tails.lean
        require({len(each) for each in arrays} == {width}, "the tails of each feature")
        require(
            len(ranking.trees.names) == 1 + len(ranking.features.centres), "features to rank by"
        )
    require(
        all(each.conversion.features.max() < width for each in examiner.incidents),
        "paired features",
    )
    if not examiner.incidents:
        rows = judged.rows[:_PROBED_ROWS]
        again = examiner.rank(rows, examiner.ensemble.score(rows))
        # The ranker's trees may take the other branch where another processor rounds otherwise.
        differences = np.abs(again - judged.oddness[:_PROBED_ROWS])
        require(np.median(differences) < _ROUNDING, "the saved scores")


def _check_judged(judged: Judgement, rows: int, width: int) -> None:
    shapes = [getattr(judged, each.name).shape for each in fields(judged)]
    require(shapes == [(rows, width)] + [(rows,)] * (len(shapes) - 1), "a judgement of each row")


def _check_rules(checks: Checks, sample: FitSample) -> None:
    measured = {name for name, c in sample.encoder.coders.items() if not isinstance(c, Category)}
    require(set(checks.scales) == measured, "a scale for each measured column")
    require(checks.rules, "rules")
