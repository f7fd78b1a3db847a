"""Dataclasses as JSON values and arrays, and back, by their type annotations."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

import numpy as np

_TYPE = "$type"


class Variant:
    """One of several classes that may fill a field. Its name is stored, so renaming it changes
    the file format. A file can name no other class."""

    named: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        Variant.named[cls.__name__] = cls


def encode(value: Any) -> Any:
    """`value` in the form that an archive holds. A class with `from_key` is stored as its `key`."""
    if hasattr(value, "from_key"):
        return value.key
    if is_dataclass(value):
        content = {field.name: encode(getattr(value, field.name)) for field in fields(value)}
        return content | {_TYPE: type(value).__name__} if isinstance(value, Variant) else content
    if isinstance(value, Mapping):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    return value


def decode(annotation: Any, content: Any) -> Any:
    """The value of type `annotation` that `encode` turned into `content`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if content is None or annotation is Any:
        return content
    if isinstance(content, dict) and _TYPE in content:
        rest = {name: item for name, item in content.items() if name != _TYPE}
        return decode(Variant.named[content[_TYPE]], rest)
    if origin is UnionType:
        return decode(next(each for each in arguments if each is not NoneType), content)
    if origin is tuple:
        return tuple(decode(arguments[0], item) for item in content)
    if origin in (dict, Mapping):
        return {key: decode(arguments[1], item) for key, item in content.items()}
    if annotation is np.ndarray:
        return np.asarray(content)
    if hasattr(annotation, "from_key"):
        return annotation.from_key(content)
    if isinstance(annotation, type) and is_dataclass(annotation):
        types = _field_types(annotation)
        return annotation(**{name: decode(types[name], item) for name, item in content.items()})
    return content


_field_types = cache(get_type_hints)
