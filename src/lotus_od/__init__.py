"""LOTUS finds the wrong cells and the odd rows of a table that has no labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lotus_od.errors import LotusError
    from lotus_od.estimator import Lotus
    from lotus_od.gamaod import GamaOD
    from lotus_od.knowledge import KnowledgeBase

__version__ = "0.2.0"
__all__ = ["GamaOD", "KnowledgeBase", "Lotus", "LotusError"]

# Imported on first use, so that `lotus --help` does not wait for scikit-learn and JAX.
_HOMES = {
    "GamaOD": "gamaod",
    "KnowledgeBase": "knowledge",
    "Lotus": "estimator",
    "LotusError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
