"""Dataclasses as JSON values and arrays, and back, by their type annotations."""

from collections.abc import Mapping, Sequence
from dataclasses import field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

_TYPE, _ADDED = "$type", "added"
_PLAIN: dict[type, Any] = {bool: int, int: int | float, float: int | float}
Value = TypeVar("Value")


class Variant:
    """One of several classes that may fill a field. Its name is stored, so renaming it changes
    the file format. A file can name no other class."""

    named: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        Variant.named[cls.__name__] = cls


def added_field(default: Value) -> Value:
    """A field that files of older formats lack. A file must hold every other field."""
    return field(default_factory=lambda: default, metadata={_ADDED: True})


def encode(value: Any) -> Any:
    """`value` in the form that an archive holds. A class with `from_key` is stored as its `key`."""
    if hasattr(value, "from_key"):
        return value.key
    if is_dataclass(value):
        content = {each.name: encode(getattr(value, each.name)) for each in fields(value)}
        return content | {_TYPE: type(value).__name__} if isinstance(value, Variant) else content
    if isinstance(value, Mapping):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    return value


def decode(annotation: Any, content: Any) -> Any:
    """The value of type `annotation` that `encode` turned into `content`.

    Raises ValueError if the content is of another type, or lacks a part.
    """
    origin, arguments = get_origin(annotation), get_args(annotation)
    choices = arguments if origin is UnionType else (annotation,)
    if annotation is Any or (content is None and NoneType in choices):
        return content
    if isinstance(content, dict) and _TYPE in content:
        variant = Variant.named[content[_TYPE]]
        require(issubclass(variant, choices), f"no {variant.__name__}")
        return decode(variant, {name: item for name, item in content.items() if name != _TYPE})
    if origin is UnionType:
        return decode(next(each for each in arguments if each is not NoneType), content)
    if origin in (tuple, Sequence):
        require(isinstance(content, list), "a list")
        return tuple(decode(arguments[0], item) for item in content)
    if origin in (dict, Mapping):
        return {key: decode(arguments[1], item) for key, item in content.items()}
    if annotation is np.ndarray:
        require(isinstance(content, np.ndarray | list | int | float), "an array")
        return np.asarray(content)
    if hasattr(annotation, "from_key"):
        return annotation.from_key(content)
    if isinstance(annotation, type) and is_dataclass(annotation):
        missing = [f.name for f in fields(annotation) if f.name not in content and not f.metadata]
        require(not missing, f"{annotation.__name__} to have {missing}")
        types = _field_types(annotation)
        return annotation(**{name: decode(types[name], item) for name, item in content.items()})
    require(isinstance(content, _PLAIN.get(annotation, annotation)), f"a {annotation}")
    return content


def require(condition: object, expected: str) -> None:
    """For a reader's checks of what a file holds."""
    if not condition:
        raise ValueError(f"expected {expected}")


_field_types = cache(get_type_hints)
