"""The guids of other people's characters. No action recruits by name, so they have to be learnt."""

from collections import OrderedDict
from typing import NamedTuple

from farm.planning.facts import KnownGuest
from farm.planning.memory import Memory
from farm.runtime.names import name_key

MAX_ACQUAINTANCES = 10_000


class Person(NamedTuple):
    """A character, with its name as the server spells it."""

    name: str
    guid: int


class Acquaintances:
    """Those whom any bot has most recently seen or had a tell from. Only guests are stored."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._recent: OrderedDict[tuple[str, str], Person] = OrderedDict()

    def meet(self, server: str, person: Person, *, guest: bool) -> None:
        key = server, name_key(person.name)
        self._recent[key] = person
        self._recent.move_to_end(key)
        if len(self._recent) > MAX_ACQUAINTANCES:
            self._recent.popitem(last=False)
        if guest:
            self._memory.remember(KnownGuest(*key, *person))

    def find(self, server: str, name: str) -> Person | None:
        stored = self._memory.get(KnownGuest, server, name_key(name))
        return self._recent.get((server, name_key(name))) or (
            Person(stored.name, stored.guid) if stored else None
        )
