"""What a model of an older format lacks, worked out from the rows that it holds."""

from dataclasses import replace
from typing import Any

from lotus_od.changes.profile import Profile
from lotus_od.model.decoding import decoded
from lotus_od.model.fitted import Model
from lotus_od.model.scorers import DefaultScorer
from lotus_od.storage.codec import require
from lotus_od.tables.columns.measures import Measure
from lotus_od.tables.columns.typed import TypedTable


def with_profile(model: Model) -> Model:
    """It covers the scored columns, but for those whose gaps the features do not show."""
    sample, encoder = model.sample, model.sample.encoder
    cells = decoded(encoder, sample.matrix)
    encoded = encoder.transform(cells)
    on_time_line = {
        name: values - getattr(encoder.coders[name], "shift", 0.0)
        for name, values in encoded.values.items()
    }
    encoder = encoder.with_periods(on_time_line)
    profile = Profile.of(TypedTable.of(cells, encoder, encoded), encoder.periods).for_storing()
    columns = {
        name: profile.columns[name]
        for name, coder in encoder.coders.items()
        if not isinstance(coder, Measure) or coder.marked or coder.gaps_are_faults
    }
    sample = replace(
        sample, encoder=encoder, profile=replace(profile, columns=columns, row_keys=None)
    )
    if isinstance(model.scorer, DefaultScorer):
        sample = sample.opened(encoder.transform(cells).strays)
    return replace(model, sample=sample)


def with_stored_scores(model: Model, content: dict[str, Any]) -> Model:
    """Rows beyond the sample cannot be scored again. They keep their order and their labels."""
    if model.scores is not None or content["scores"] is None:
        return model
    require(content["scores"].shape == (model.sample.n_rows,), "a score for each row")
    scores = content["scores"] - content["threshold"] + model.threshold
    assert isinstance(model.scorer, DefaultScorer) and model.judged is not None
    scores[model.sample.positions] = model.scorer.score(model.judged)
    return replace(model, scores=scores)
