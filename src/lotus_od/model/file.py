"""A model's file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lotus_od.model.fitted import MAX_SAVED_SCORES, Model
from lotus_od.model.format_1 import read_format_1
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.upgrading import with_profile, with_stored_scores
from lotus_od.model.validation import check_reviewed, checked
from lotus_od.selection.recommendation import read_recommendation
from lotus_od.storage.archive import kind_of, read_archive, write_archive
from lotus_od.storage.codec import decode, encode

KIND, VERSION = "model", 4


def save_model(model: Model, path: Path) -> None:
    scores = model.scores if model.sample.n_rows <= MAX_SAVED_SCORES else None
    write_archive(path, KIND, VERSION, encode(replace(model.for_storing(), scores=scores)))


def holds_model(path: Path) -> bool:
    return kind_of(path) == KIND


def load_model(path: Path) -> Model:
    readers = {1: read_format_1, 2: _read_format_2, 3: _read_format_3, VERSION: _read}
    return read_archive(path, KIND, readers)


def _read_format_2(content: Any) -> Model:
    recommendation = encode(read_recommendation(content["recommendation"]))
    return _read_format_3(content | {"recommendation": recommendation})


def _read_format_3(content: Any) -> Model:
    """Its verdicts were learnt in another way, and are learnt again."""
    scorer = {name: part for name, part in content["scorer"].items() if name != "cut"}
    if scorer.get("reviewed") is None:
        return with_profile(_read(content | {"scorer": scorer}))
    reviewed = decode(Reviewed, scorer["reviewed"])
    scorer |= {"reviewed": None, "correction": None}
    model = with_profile(_read(content | {"scorer": scorer, "scores": None}))
    check_reviewed(reviewed, model.sample)
    return with_stored_scores(model.with_reviewed(reviewed), content)


def _read(content: Any) -> Model:
    return checked(decode(Model, content))
