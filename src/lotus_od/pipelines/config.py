"""Configuration in which the catalog can read parameters, and a misspelt one is an error."""

from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

from kedro.config import OmegaConfigLoader
from omegaconf import OmegaConf

from lotus_od.errors import require_known


class ConfigLoader(OmegaConfigLoader):
    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            declared = OmegaConfigLoader(self.conf_source, base_env="base", default_run_env="base")
            _require_declared(self.runtime_params or {}, declared["parameters"])
            parameters = super().__getitem__(key)
            _require_declared(parameters, declared["parameters"])
            return parameters
        if key == "catalog":
            values = self["parameters"]
            OmegaConf.register_new_resolver(
                "parameter", lambda name: reduce(getitem, name.split("."), values), replace=True
            )
        return super().__getitem__(key)


def _require_declared(given: Mapping[str, Any], declared: Mapping[str, Any], at: str = "") -> None:
    for name, value in given.items():
        require_known("parameter", f"{at}{name}", [at + known for known in declared])
        # An empty mapping, such as `kinds`, takes any key.
        if declared[name] and isinstance(declared[name], Mapping) and isinstance(value, Mapping):
            _require_declared(value, declared[name], f"{at}{name}.")
