"""The whole study on one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files

import pandas as pd


def study_page(outputs: Mapping[str, pd.DataFrame | bytes]) -> str:
    """Lay out the study's tables and PNG figures, by the names that `page.html` uses."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"base64": lambda png: b64encode(png).decode(), "cell": _cell}
    template = files("lotus_od.evaluation").joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(outputs)


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
    return str(value)
