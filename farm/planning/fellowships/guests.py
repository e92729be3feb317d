"""Invites guests, the characters that people play. Each keeps a seat, and is invited only when it asks."""

from collections import OrderedDict
from typing import NamedTuple

from farm.model.commands.chat import SendTell
from farm.model.facts import KnownGuest
from farm.model.names import name_key
from farm.model.status import GuestStatus
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.planning.fellowships.observed import ObservedFellowship
from farm.planning.fellowships.seating import make_room
from farm.runtime.social.invitations import InvitationsState, Rebuff, Recruit

MAX_ACQUAINTANCES = 10_000

KEYWORD = "xp"
# Somebody who asked long ago may be doing something else by now.
REQUEST_LASTS = 120.0

# What the guest can mend, and would not otherwise hear of: the server tells only the recruiter.
_ADVICE = {
    Rebuff.IGNORING: "You ignore fellowship requests. Turn that option off, and ask again.",
    Rebuff.ELSEWHERE: "You are in another fellowship. Leave it, and ask again.",
    Rebuff.BUSY: "You were busy. Ask again.",
}


class Person(NamedTuple):
    """A character, with its name as the server spells it."""

    name: str
    guid: int


class Acquaintances:
    """The characters that any bot has most recently seen or had a tell from. Only guests are stored."""

    def __init__(self, facts: FactCache) -> None:
        self._facts = facts
        self._recent: OrderedDict[tuple[str, str], Person] = OrderedDict()

    def meet(self, server: str, person: Person, *, guest: bool) -> None:
        key = server, name_key(person.name)
        self._recent[key] = person
        self._recent.move_to_end(key)
        if len(self._recent) > MAX_ACQUAINTANCES:
            self._recent.popitem(last=False)
        if guest:
            self._facts.remember(KnownGuest(*key, *person))

    def find(self, server: str, name: str) -> Person | None:
        stored = self._facts.get(KnownGuest, server, name_key(name))
        return self._recent.get((server, name_key(name))) or (
            Person(stored.name, stored.guid) if stored else None
        )


def is_request(text: str) -> bool:
    """Whether a tell asks for an invitation."""
    return text.strip(" .!?").casefold() == KEYWORD


class Guests:
    """The open requests of one fellowship's guests. Each request brings one invitation."""

    def __init__(self) -> None:
        self._requests: dict[str, tuple[Person, float]] = {}

    def asked(self, person: Person, now: float) -> None:
        self._requests[name_key(person.name)] = person, now

    def plan(
        self, observed: ObservedFellowship, agenda: Agenda, *, recruiting: bool
    ) -> tuple[GuestStatus, ...]:
        for key, (_, asked_at) in list(self._requests.items()):
            if agenda.reached(asked_at + REQUEST_LASTS):
                del self._requests[key]
        return tuple(
            self._guest(name, observed, agenda, recruiting=recruiting) for name in observed.lineup.guests
        )

    def _guest(
        self, name: str, observed: ObservedFellowship, agenda: Agenda, *, recruiting: bool
    ) -> GuestStatus:
        key, head = name_key(name), observed.head
        if observed.guid_of(name):
            self._requests.pop(key, None)
            return GuestStatus(name, present=True)
        offers = head.snapshot[InvitationsState].offers.values() if head else ()
        offer = next((offer for offer in offers if name_key(offer.name) == key), None)
        if offer and offer.rebuff is None:
            return GuestStatus(name, reason="invited")
        if key not in self._requests:
            return GuestStatus(name, reason=offer.rebuff if offer else f'can tell any member "{KEYWORD}"')
        person, asked_at = self._requests[key]
        if head and offer and offer.ended_at >= asked_at:
            del self._requests[key]
            if offer.rebuff in _ADVICE:
                agenda.order(head, SendTell(person.name, _ADVICE[offer.rebuff]))
            return GuestStatus(name, reason=offer.rebuff)
        if head and recruiting and observed.head_is_current and make_room(observed, agenda):
            agenda.order(head, Recruit(person.guid, person.name))
        return GuestStatus(name, reason="has asked for an invitation")
