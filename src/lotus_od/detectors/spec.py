"""A detection pipeline as plain data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

Value = str | int | float | bool

MAX_ROWS = 10_000
"""The most that a detector is fitted on."""


@dataclass(frozen=True)
class PipelineSpec:
    """A detector's name and settings. Equal content gives an equal `key`.

    >>> spec = PipelineSpec.of("KNN", {"n_neighbors": 5, "method": "mean"})
    >>> spec.key
    'KNN(method="mean", n_neighbors=5)'
    >>> PipelineSpec.from_key(spec.key) == spec
    True
    """

    detector: str
    settings: tuple[tuple[str, Value], ...]

    @classmethod
    def of(cls, detector: str, params: Mapping[str, Value]) -> "PipelineSpec":
        return cls(detector, tuple(sorted(params.items())))

    @classmethod
    def from_key(cls, key: str) -> "PipelineSpec":
        detector, _, arguments = key.removesuffix(")").partition("(")
        pairs = (argument.split("=") for argument in arguments.split(", ") if argument)
        return cls.of(detector, {name: json.loads(value) for name, value in pairs})

    @property
    def params(self) -> dict[str, Value]:
        return dict(self.settings)

    @property
    def key(self) -> str:
        arguments = ", ".join(f"{name}={json.dumps(value)}" for name, value in self.settings)
        return f"{self.detector}({arguments})"

    def __str__(self) -> str:
        return self.key
