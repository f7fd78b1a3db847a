"""Hashes of our own code, so that a kept result does not outlive the code that made it."""

from functools import cache
from pathlib import Path

import lotus_od
from lotus_od.compute import content_key

PACKAGE = Path(lotus_od.__file__).parent
# Changing these parts of the package cannot change a score.
_BYSTANDERS = {
    "cli",
    "compute",
    "corpus",
    "datasets",
    "evaluation",
    "gamaod",
    "pipelines",
    "report",
}


@cache
def source_hash(part: str | None = None) -> str:
    """A hash of one subpackage or module, or by default of all that LOTUS's scores depend on."""
    paths = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))
    homes = {path: Path(path.parts[0]).stem for path in paths}
    parts = {part} if part else set(homes.values()) - _BYSTANDERS
    return content_key(
        [(PACKAGE / path).read_text(encoding="utf-8") for path in paths if homes[path] in parts]
    )
