"""Turns events and views into plain JSON values and back, by their declared fields.

pydantic would do it, but its import takes longer than the whole of `import farm.api`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, get_args, get_origin

T = TypeVar("T")

_SCALARS = frozenset({NoneType, bool, int, float, str})


@dataclass(frozen=True)
class Key:
    """Gives a field another name in JSON, as in `Annotated[int, Key("from")]`."""

    name: str


@cache
def json_fields(cls: type) -> Mapping[str, tuple[str, Any]]:
    """Return the key and the type of each field of a dataclass, by the field's name."""
    return {
        each.name: (get_args(each.type)[1].name, get_args(each.type)[0])
        if get_origin(each.type) is Annotated
        else (each.name, each.type)
        for each in fields(cls)
    }


def to_json(value: object) -> Any:  # noqa: ANN401 - its shape is the value's
    """Return the value as dicts, lists and scalars."""
    cls: type = type(value)
    if cls in _SCALARS:
        return value
    if is_dataclass(cls):
        return {key: to_json(getattr(value, name)) for name, (key, _) in json_fields(cls).items()}
    match value:
        case Enum():
            return value.value
        case tuple() | list():
            return [to_json(each) for each in value]
        case frozenset():
            return sorted(value)
        case Mapping():
            return {key: to_json(each) for key, each in value.items()}
    raise TypeError(f"a {cls.__name__} has no form in JSON")


def from_json(cls: type[T], data: Mapping[str, Any]) -> T:
    """Build a dataclass from what `to_json` made of one. It shares nothing that can change with `data`.

    Nothing is checked, since the farm wrote it. A field that an old row of history lacks has its default,
    or else raises `AttributeError` when it is read.
    """
    dataclass_type: type = cls
    built, declared = object.__new__(cls), json_fields(dataclass_type).items()
    vars(built).update((name, read_json(kind, data[key])) for name, (key, kind) in declared if key in data)
    return built


def read_json(kind: Any, value: Any) -> Any:  # noqa: ANN401
    """Return a JSON value as the type `kind`, such as `tuple[Fellow, ...]` or `Place | None`."""
    if isinstance(kind, UnionType):
        kind = get_args(kind)[0]
    if isinstance(value, Mapping):
        if isinstance(kind, type) and is_dataclass(kind):
            return from_json(kind, value)
        return to_json(value)
    if isinstance(value, list):
        return get_origin(kind)(read_json(get_args(kind)[0], each) for each in value)
    return datetime.fromisoformat(value) if kind is datetime else value
