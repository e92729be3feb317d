"""Writes the table of the kinds of events from their declarations."""

from dataclasses import fields, is_dataclass
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from docs.generator.markdown import code, table
from farm.model.events import KINDS, own_keys
from farm.model.plain import json_fields

_LONGEST_LIST = 5
"""Longer lists of values, such as an account's states, have a place of their own in the manual."""


def kinds() -> str:
    """Return a row for each kind."""
    return table(("Kind", "Class", "When", "`data`", "Stored", "Hook"), map(_row, KINDS.values()))


def _row(cls: Any) -> tuple[str, ...]:  # noqa: ANN401 - an event's class
    data = "; ".join(_field(name, *json_fields(cls)[name]) for name in own_keys(cls))
    when = (cls.__doc__ or "").partition("\n")[0].removesuffix(".")
    stored, hook = "yes" if cls.stored else "no", code(cls.hook) if cls.hook else ""
    return code(cls.kind), code(cls.__name__), when, data, stored, hook


def _field(name: str, key: str, kind: object) -> str:
    inner, notes = get_args(kind), [] if name == key else [f"{code(name)} in Python"]
    if get_origin(kind) is Literal and len(inner) <= _LONGEST_LIST:
        notes.append(f"{', '.join(map(code, inner[:-1]))} or {code(inner[-1])}")
    elif get_origin(kind) is tuple and is_dataclass(inner[0]):
        notes.append(f"each with {', '.join(code(each.name) for each in fields(inner[0]))}")
    elif get_origin(kind) is tuple:
        notes.append("a list")
    elif NoneType in inner:
        notes.append("or null")
    return f"{code(key)} ({': '.join(notes)})" if notes else code(key)
