"""Frozen dataclasses to JSON values and back, checked against their annotations.

Only classes that the annotations name are ever built. A class in a stored format declares its tag with `stored`, so
it can be renamed freely. Its field names are part of the format, and changing one takes a migration.
"""

import dataclasses
import math
import types
import typing
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from brainrad.core.arrays import Array

_KIND = "kind"
_JSON_TYPES: dict[Any, type] = {tuple: list, list: list, Mapping: dict, dict: dict, Path: str}
# Strict JSON has no such numbers.
_NOT_FINITE = ({"float": "nan"}, {"float": "inf"}, {"float": "-inf"})

T = TypeVar("T")
TAGS: dict[type, str] = {}


def stored(tag: str) -> Callable[[type[T]], type[T]]:
    """Give a dataclass the tag that stands for it in stored files. A released tag never changes."""

    def register(cls: type[T]) -> type[T]:
        TAGS[cls] = tag
        return cls

    return register


def _tag(cls: type) -> str:
    """Values that do not outlive a release, such as jobs, go by their class name."""
    return TAGS.get(cls, cls.__name__)


def _array_to_lists(array: Array) -> Any:
    values = [value if math.isfinite(value) else str(value) for value in array.ravel().tolist()]
    return {"dtype": array.dtype.name, "shape": list(array.shape), "values": values}


def _array_from_lists(data: Any) -> Array:
    if np.dtype(data["dtype"]).kind not in "biuf":
        raise ValueError("an array is not of plain numbers")
    return np.array(data["values"], dtype=data["dtype"]).reshape(data["shape"])


def to_plain(value: Any, store_array: Callable[[Array], Any] = _array_to_lists) -> Any:
    """`value` as strict JSON values. `store_array` gives what stands for each array."""
    if dataclasses.is_dataclass(value):
        fields = {f.name: to_plain(getattr(value, f.name), store_array) for f in dataclasses.fields(value)}
        return {_KIND: _tag(type(value)), **fields}
    if isinstance(value, np.ndarray):
        return store_array(value)
    if isinstance(value, Mapping):
        return {key: to_plain(item, store_array) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_plain(item, store_array) for item in value]
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, np.generic):
        value = value.item()
    return {"float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value


def from_plain(annotation: Any, data: Any, load_array: Callable[[Any], Array] = _array_from_lists) -> Any:
    """The value of type `annotation` that `to_plain` turned into `data`. Raises ValueError where it is not one."""
    origin, args = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return from_plain(_member(args, data), data, load_array)
    if annotation in (Array, np.ndarray) or origin in (np.ndarray, typing.get_origin(Array)):
        # A migration may have put the array itself in place of what stands for it.
        return data if isinstance(data, np.ndarray) else load_array(data)
    if not _fits(annotation, data):
        raise ValueError(f"expected {getattr(annotation, '__name__', annotation)}, found {str(data)[:60]}")
    if dataclasses.is_dataclass(annotation):
        hints = _hints(typing.cast(type, annotation))
        fields = {name: item for name, item in data.items() if name != _KIND}
        try:
            values = {name: from_plain(hints[name], item, load_array) for name, item in fields.items()}
            return annotation(**values)  # type: ignore[operator]
        except (KeyError, TypeError) as error:
            raise ValueError(f"{data[_KIND]} has the wrong fields: {error}") from error
    if origin is tuple:
        kinds = args[:1] * len(data) if args[-1] is Ellipsis else args
        return tuple(from_plain(kind, item, load_array) for kind, item in zip(kinds, data, strict=True))
    if origin is list:
        return [from_plain(args[0], item, load_array) for item in data]
    if origin in (Mapping, dict):
        return {key: from_plain(args[1], item, load_array) for key, item in data.items()}
    if annotation is Path:
        return Path(data)
    if annotation is float:
        return float(data["float"] if isinstance(data, dict) else data)
    return data


@cache
def _hints(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls)


def _member(members: tuple[Any, ...], data: Any) -> Any:
    """The member of a union that `data` stands for. Its own JSON type wins, so that 3 stays a whole number."""
    if type(data) in members:
        return type(data)
    present = [member for member in members if member is not types.NoneType]
    return next((member for member in present if _fits(member, data)), present[0])


def _fits(annotation: Any, data: Any) -> bool:
    origin = typing.get_origin(annotation)
    if dataclasses.is_dataclass(annotation):
        return isinstance(data, dict) and data.get(_KIND) == _tag(typing.cast(type, annotation))
    if origin is Literal:
        return data in typing.get_args(annotation)
    if annotation is float:
        return type(data) in (int, float) or data in _NOT_FINITE
    return annotation is Any or type(data) is _JSON_TYPES.get(origin or annotation, annotation)
