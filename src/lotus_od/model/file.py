"""A model's file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lotus_od.model.fitted import MAX_SAVED_SCORES, Model
from lotus_od.model.format_1 import read_format_1
from lotus_od.model.validation import checked
from lotus_od.selection.recommendation import read_recommendation
from lotus_od.storage.archive import kind_of, read_archive, write_archive
from lotus_od.storage.codec import decode, encode

KIND, VERSION = "model", 3


def save_model(model: Model, path: Path) -> None:
    scores = model.scores if model.sample.n_rows <= MAX_SAVED_SCORES else None
    write_archive(path, KIND, VERSION, encode(replace(model.for_storing(), scores=scores)))


def holds_model(path: Path) -> bool:
    return kind_of(path) == KIND


def load_model(path: Path) -> Model:
    return read_archive(path, KIND, {1: read_format_1, 2: _read_format_2, VERSION: _read})


def _read_format_2(content: Any) -> Model:
    return _read(
        content | {"recommendation": encode(read_recommendation(content["recommendation"]))}
    )


def _read(content: Any) -> Model:
    return checked(decode(Model, content))
