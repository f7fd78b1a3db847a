"""Hashes of our own code, so that a kept result does not outlive the code that made it."""

from functools import cache
from pathlib import Path

from lotus_od.compute.cache import content_key

_PACKAGE = Path(__file__).parents[1]


@cache
def source_hash(*parts: str) -> str:
    """A hash of these subpackages or files of `lotus_od`."""
    places = [_PACKAGE / part for part in parts]
    files = [file for at in places for file in (sorted(at.rglob("*.py")) if at.is_dir() else [at])]
    return content_key([file.read_text(encoding="utf-8") for file in files])
