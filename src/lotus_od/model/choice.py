"""Choosing the whole-row detectors for a sample, and finding the known tables that it matches."""

from collections.abc import Sequence
from dataclasses import replace
from zlib import crc32

import numpy as np

from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.sample import FitSample
from lotus_od.model.settings import Settings
from lotus_od.recognition import find_matches
from lotus_od.selection import Distance, Recommendation, distances_for, recommend
from lotus_od.selection.distances import distances_by_columns
from lotus_od.tables.columns.features import features_of


def choose_detectors(
    sample: FitSample, knowledge: KnowledgeBase, settings: Settings
) -> Recommendation:
    """What Kedro's featurization and distance pipelines, and the first node of detection, do."""
    sketching = knowledge.sketch_settings(sample.seed)
    if settings.method == "default" and not knowledge.memories:
        # Transport would not move this choice, and its libraries take two seconds to load.
        signature = sample.signature(replace(sketching, feature_maps=()))
        distances = distances_by_columns(signature, knowledge.searched_tables("wide"))
    else:
        distances = distances_for(sample.signature(sketching), knowledge, settings.method)
    if settings.neighbours == "random":
        distances = _shuffled(distances, sample)
    return choose_from(distances, sample, knowledge, settings.method)


def choose_from(
    distances: Sequence[Distance], sample: FitSample, knowledge: KnowledgeBase, method: str
) -> Recommendation:
    choice = recommend(distances, knowledge, method, sample.matrix.shape[1])
    if method == "paper":
        return choice
    near = {each.other for each in distances if np.isfinite(each.cost)}
    features = features_of(sample.encoder)
    return choice.recognising(find_matches(sample.matrix, features, knowledge.memories, near))


def _shuffled(distances: list[Distance], sample: FitSample) -> list[Distance]:
    """The same transport distances, dealt to the known tables at random."""
    rng = np.random.default_rng([sample.seed, crc32(sample.matrix[0].tobytes())])
    names = rng.permutation([distance.other for distance in distances]).tolist()
    pairs = zip(distances, names, strict=True)
    return [replace(each, other=name, column_mismatch=np.inf) for each, name in pairs]
