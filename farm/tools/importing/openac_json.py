"""OpenAC's strict JSON, as objects that know their line. No error quotes a value: it may be a password."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import TypeVar

from farm.config.files import UnreadableError, read_text
from farm.config.problems import quoted
from farm.config.values import MAX_PORT
from farm.tools.importing.sources import Skipped, SourceError

_MAX_DEPTH = 16
_STRUCTURE = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{}\n]')
_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "a list"}

T = TypeVar("T")


class MemberError(Exception):
    """A member that breaks the format's rules, which makes the entry that holds it unusable."""


class JsonObject:
    """An object whose members are taken by name and type. A null member counts as absent."""

    def __init__(self, members: dict[str, object], file: str, line: int) -> None:
        self.file = file
        self.line = line
        self._members = {name: value for name, value in members.items() if value is not None}
        self._taken: set[str] = set()

    @property
    def names(self) -> list[str]:
        return list(self._members)

    def optional(self, name: str, kind: type[T]) -> T | None:
        return self.required(name, kind) if name in self._members else None

    def required(self, name: str, kind: type[T]) -> T:
        if name not in self._members:
            raise MemberError(f"{quoted(name)} is missing")
        self._taken.add(name)
        value = self._members[name]
        if type(value) is not kind:
            raise MemberError(f"{quoted(name)} must be {_KINDS.get(kind, 'an object')}")
        return value

    def name(self, name: str) -> str:
        """A required text, without the spaces around it and with plain ones inside."""
        if not (text := self.required(name, str).strip().replace("\N{NO-BREAK SPACE}", " ")):
            raise MemberError(f"{quoted(name)} is blank")
        return text

    def address(self) -> tuple[str, int]:
        """The members `host` and `port`."""
        if not 0 < (port := self.required("port", int)) <= MAX_PORT:
            raise MemberError(f'"port" must be from 1 to {MAX_PORT}')
        return self.name("host"), port

    def items(self, name: str, kind: type[T]) -> list[T]:
        """A list, which is empty if it is absent."""
        items: list[T] = self.optional(name, list) or []
        if any(type(item) is not kind for item in items):
            raise MemberError(f"each item of {quoted(name)} must be {_KINDS.get(kind, 'an object')}")
        return items

    def ignore(self, *names: str) -> None:
        """Keep members that mean nothing to a farm out of `leftovers`."""
        self._taken.update(names)

    def leftovers(self, reasons: dict[str, str]) -> list[Skipped]:
        """A report of each member that holds something and was not taken, with its reason if it has one."""
        return [
            self.skipped(f"{quoted(name)} is left out: {reasons.get(name, 'it is not a known member')}")
            for name, value in self._members.items()
            if name not in self._taken and value != []
        ]

    def skipped(self, reason: str) -> Skipped:
        return Skipped(self.file, self.line, reason)


def read_document(path: Path) -> JsonObject:
    """The object that a file holds."""
    try:
        text = read_text(path)
    except UnreadableError as error:
        raise SourceError(f"{path}: {error}") from None
    if not text.strip():
        raise SourceError(f"{path}: the file is empty")
    lines = iter(_object_lines(path, text))

    def build(pairs: list[tuple[str, object]]) -> JsonObject:
        line, members = next(lines), dict(pairs)
        if len(members) < len(pairs):
            [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise SourceError(f"{path}, line {line}: this object has {quoted(name)} twice; keep one")
        return JsonObject(members, str(path), line)

    try:
        document = json.loads(text, object_pairs_hook=build)
    except json.JSONDecodeError as error:
        cause = (
            f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}; "
            "OpenAC allows no comments or trailing commas, and only straight double quotes"
        )
    except ValueError:
        cause = "a number has too many digits"
    else:
        if isinstance(document, JsonObject):
            return document
        cause = "must hold one JSON object, as OpenAC's files do"
    # Raised out here, so that it holds no reference to json's error, which carries the whole text.
    raise SourceError(f"{path}: {cause}")


def _object_lines(path: Path, text: str) -> list[int]:
    """The line on which each object opens, in the order in which they close, as `json` builds them."""
    line = 1
    opened: list[int] = []
    closed: list[int] = []
    for match in _STRUCTURE.finditer(text):
        mark = match[0]
        if mark == "\n":
            line += 1
        elif mark in "[{":
            opened.append(line)
            if len(opened) > _MAX_DEPTH:
                raise SourceError(f"{path}, line {line}: nested more than the limit of {_MAX_DEPTH} deep")
        elif mark in "]}" and opened:
            start = opened.pop()
            if mark == "}":
                closed.append(start)
    return closed
