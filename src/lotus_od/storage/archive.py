"""The container of models and knowledge bases: JSON and plain arrays in one zip file."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.storage.atomic import atomic_path

_HEADER = "header"
_ARRAY = "$array"


def write_archive(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Store `content`: any nesting of JSON values and numeric arrays."""
    arrays: dict[str, Any] = {}

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name = f"array_{len(arrays)}"
        arrays[name] = value
        return {_ARRAY: name}

    header = json.dumps({"kind": kind, "version": version, "content": content}, default=set_aside)
    arrays[_HEADER] = np.frombuffer(header.encode(), dtype=np.uint8)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def read_archive(path: Path, kind: str, version: int) -> dict[str, Any]:
    """Read what `write_archive` stored. No code in the file is ever run."""
    if not path.is_file():
        raise LotusError(f"There is no {kind} file at {path}.")
    try:
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(
                arrays[_HEADER].tobytes(),
                object_hook=lambda item: arrays[item[_ARRAY]] if set(item) == {_ARRAY} else item,
            )
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise LotusError(f"{path} is not a LOTUS {kind}, or it is damaged.") from error
    if header["kind"] != kind:
        raise LotusError(f"{path} holds a LOTUS {header['kind']}, not a {kind}.")
    if header["version"] > version:
        raise LotusError(
            f"{path} has {kind} format {header['version']}, and this LOTUS reads up to "
            f"format {version}. Upgrade LOTUS to open it."
        )
    return header["content"]
