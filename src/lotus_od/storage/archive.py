"""The container of models and knowledge bases: a zip file of JSON and raw numbers."""

import json
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from lotus_od.errors import LotusError
from lotus_od.storage.atomic import atomic_path

_HEADER, _NUMBERS, _ARRAY = "header.json", "arrays.bin", "$array"
_DAMAGE = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    BadZipFile,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    zlib.error,
)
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

    stored = json.loads(json.dumps(content, default=set_aside))
    header = {"kind": kind, "version": version, "content": stored}
    header["checksum"] = _checksum(stored, numbers)
    with (
        atomic_path(path) as scratch,
        ZipFile(scratch, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, json.dumps(header))
        archive.writestr(_NUMBERS, numbers)


def _checksum(content: Any, numbers: bytes | bytearray) -> int:
    """The zip file's own checksums miss content that was changed and packed again."""
    return zlib.crc32(numbers, zlib.crc32(json.dumps(content).encode()))


def kind_of(path: Path) -> str | None:
    """What the archive at `path` says that it holds; None for any other file."""
    with suppress(*_DAMAGE), ZipFile(path) as archive:
        return json.loads(archive.read(_HEADER))["kind"]
    return None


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
            numbers, text = archive.read(_NUMBERS), archive.read(_HEADER)
        header = json.loads(text)
        found_kind, version = str(header["kind"]), int(header["version"])
    except _DAMAGE as error:
        raise damaged from error
    if found_kind != kind:
        raise LotusError(f"{path} holds a LOTUS {found_kind}, not a {kind}.")
    if version > max(readers):
        raise LotusError(
            f"{path} has {kind} format {version}, and this LOTUS reads up to "
            f"format {max(readers)}. Upgrade LOTUS to open it."
        )
    try:
        if "checksum" in header and header["checksum"] != _checksum(header["content"], numbers):
            raise ValueError("The content has changed since it was written.")
        return readers[version](json.loads(text, object_hook=put_back)["content"])
    except _DAMAGE as error:
        raise damaged from error
