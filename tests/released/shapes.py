"""Describes, as pins, the keys and types of values that the product has given out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from farm import api

WORDS = (
    ".actions[]",
    ".channel",
    ".code",
    ".dir",
    ".data.problem",
    ".severity",
    ".trigger",
    ".type",
    ".verdict",
    ".version",
)
"""Keys whose values come from a short list, and are pinned too."""
FREE_KEYS = {"changed", "counts", "disconnects", "measures", "reasons"}
"""Objects whose keys are data."""

_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "text",
    list: "list",
    dict: "object",
    Mapping: "mapping that json.dumps refuses",
    tuple: "tuple",
    frozenset: "frozenset",
    datetime: "datetime",
}
_DEEPEST_ATTRIBUTE = 6


def outline(status):
    """A status with only the keys of its lists' items, for a moment at which their values are in flux."""
    return {
        key: [dict.fromkeys(each) for each in value] if isinstance(value, list) else value
        for key, value in status.items()
    }


class Shapes:
    """Gathers the samples of each subject. A null shows that a key is there, and says nothing of its type."""

    def __init__(self):
        self._types = defaultdict(set)
        self._objects = Counter()
        self._keys = Counter()
        self._facts = set()

    def note(self, subject, fact):
        self._facts.add(f"{subject}: {fact}")

    def add(self, path, value):
        if value is None:
            return
        kind = next((name for cls, name in _TYPES.items() if isinstance(value, cls)), "instance")
        self._types[path].add(kind)
        last = path.rpartition(".")[2]
        if isinstance(value, list | tuple | frozenset):
            for item in value:
                self.add(f"{path}[]", item)
        elif isinstance(value, Mapping) and last in FREE_KEYS:
            for item in value.values():
                self.add(f"{path}.*", item)
        elif isinstance(value, Mapping):
            self._add_keys(path, value)
        elif kind == "instance" and path.count(".") < _DEEPEST_ATTRIBUTE:
            self._add_instance(path, value)
        elif path.endswith(WORDS):
            self.note(path, f"can be {value}")

    def lines(self):
        yield from self._facts
        for path, kinds in self._types.items():
            yield f"{path}: holds {' or '.join(sorted(kinds - {'integer'} if 'number' in kinds else kinds))}"
        for (path, key), count in self._keys.items():
            if count == self._objects[path]:
                yield f"{path}.{key}: is always there"

    def _add_keys(self, path, mapping):
        self._objects[path] += 1
        for key, item in mapping.items():
            self._keys[path, key] += 1
            self.add(f"{path}.{key}", item)

    def _add_instance(self, path, instance):
        attributes = {}
        for name in (name for name in dir(instance) if not name.startswith("_")):
            with suppress(Exception):
                attributes[name] = getattr(instance, name)
        self._add_keys(path, {name: value for name, value in attributes.items() if not callable(value)})
        with suppress(TypeError):
            hash(instance)
            self.note(path, "has a hash")
        for name in api.__all__:
            if getattr(api, name) in type(instance).__mro__:
                self.note(path, f"is a {name}")
