"""The report's templates. Whatever they insert is escaped, and cut to a length fit to read."""

import json
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "\N{HORIZONTAL ELLIPSIS}"


def score_text(score: float) -> str:
    return f"{score:,.2f}" if 0.1 <= abs(score) < 10_000 else f"{score + 0.0:.3g}"


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("lotus_od.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"clip": clip, "score": score_text, "thousands": "{:,}".format}
    environment.policies["json.dumps_function"] = _compact_json
    return environment


def _compact_json(value: object, **ignored: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
