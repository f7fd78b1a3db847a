"""Configuration in which the catalog can read parameters, and a misspelt one is an error."""

from collections.abc import Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from kedro.config import OmegaConfigLoader
from omegaconf import OmegaConf

from lotus_od.errors import require_known
from lotus_od.pipelines.brackets import LiteralFolder


class _Loader(OmegaConfigLoader):
    def __init__(self, conf_source: str | Path, *args: Any, **kwargs: Any) -> None:
        super().__init__(conf_source, *args, **kwargs)
        if self._protocol == "file" and Path(conf_source).is_dir():
            self._fs = LiteralFolder(Path(conf_source).as_posix())


class ConfigLoader(_Loader):
    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            declared = _Loader(self.conf_source, base_env="base", default_run_env="base")
            _require_declared(self.runtime_params or {}, declared["parameters"])
            parameters = super().__getitem__(key)
            _require_declared(parameters, declared["parameters"])
            return parameters
        if key == "catalog":
            values = self["parameters"]
            OmegaConf.register_resolver(
                "parameter", lambda name: reduce(getitem, name.split("."), values), replace=True
            )
        return super().__getitem__(key)


def _require_declared(given: Mapping[str, Any], declared: Mapping[str, Any], at: str = "") -> None:
    for name, value in given.items():
        require_known("parameter", f"{at}{name}", [at + known for known in declared])
        # An empty mapping, such as `kinds`, takes any key.
        if declared[name] and isinstance(declared[name], Mapping) and isinstance(value, Mapping):
            _require_declared(value, declared[name], f"{at}{name}.")
