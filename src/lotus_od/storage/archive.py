"""The container of models and knowledge bases: a zip file of JSON and raw numbers."""

import json
import zlib
from collections.abc import Callable, Mapping
from math import prod
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.storage.atomic import atomic_path

_HEADER, _NUMBERS, _ARRAY = "header.json", "arrays.bin", "$array"
Stored = TypeVar("Stored")


def write_archive(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Store `content`: any nesting of JSON values and numeric arrays."""
    numbers = bytearray()

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value.dtype.hasobject:
            raise TypeError("An archive holds no Python objects.")
        place = {_ARRAY: [value.dtype.str, value.shape, len(numbers)]}
        numbers.extend(value.tobytes())
        return place

    header = json.dumps({"kind": kind, "version": version, "content": content}, default=set_aside)
    with atomic_path(path) as scratch, ZipFile(scratch, "w", ZIP_DEFLATED) as archive:
        archive.writestr(_HEADER, header)
        archive.writestr(_NUMBERS, numbers)


def read_archive(path: Path, kind: str, readers: Mapping[int, Callable[[Any], Stored]]) -> Stored:
    """Pass what `write_archive` stored to the reader of its version. No code in it is run."""
    if not path.is_file():
        raise LotusError(f"There is no {kind} file at {path}.")

    def put_back(item: dict[str, Any]) -> Any:
        if item.keys() != {_ARRAY}:
            return item
        dtype, shape, offset = item[_ARRAY]
        return np.frombuffer(numbers, dtype, prod(shape), offset).reshape(shape).copy()

    damaged = LotusError(f"{path} is not a LOTUS {kind}, or it is damaged.")
    try:
        with ZipFile(path) as archive:
            numbers = archive.read(_NUMBERS)
            header = json.loads(archive.read(_HEADER), object_hook=put_back)
        found_kind, found_version, content = header["kind"], header["version"], header["content"]
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise damaged from error
    if found_kind != kind:
        raise LotusError(f"{path} holds a LOTUS {found_kind}, not a {kind}.")
    if found_version not in readers:
        raise LotusError(
            f"{path} has {kind} format {found_version}, and this LOTUS reads up to "
            f"format {max(readers)}. Upgrade LOTUS to open it."
        )
    try:
        return readers[found_version](content)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged from error
