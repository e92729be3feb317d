"""The guids of other people's characters. No action recruits by name, so they have to be learnt."""

from collections import OrderedDict
from typing import NamedTuple

from farm.runtime.names import name_key

MAX_ACQUAINTANCES = 10_000


class Person(NamedTuple):
    """A character, with its name as the server spells it."""

    name: str
    guid: int


class Acquaintances:
    """Those whom any bot has most recently seen or had a tell from."""

    def __init__(self) -> None:
        self._known: OrderedDict[tuple[str, str], Person] = OrderedDict()

    def meet(self, server: str, person: Person) -> None:
        key = server, name_key(person.name)
        self._known[key] = person
        self._known.move_to_end(key)
        if len(self._known) > MAX_ACQUAINTANCES:
            self._known.popitem(last=False)

    def find(self, server: str, name: str) -> Person | None:
        return self._known.get((server, name_key(name)))
