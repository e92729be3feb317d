"""Guests: characters that people play. Each keeps a seat, and is invited when it asks, and only then."""

from farm.planning.acquaintances import Person
from farm.planning.agenda import Agenda
from farm.planning.gathering import Gathering
from farm.planning.seating import make_room
from farm.planning.status import GuestStatus
from farm.runtime.chat import Tell
from farm.runtime.invitations import InvitationsState, Rebuff, Recruit
from farm.runtime.names import name_key

KEYWORD = "xp"
# Somebody who asked long ago may be doing something else by now.
REQUEST_LASTS = 120.0

# What the guest can mend, and would not otherwise hear of: the server tells only the recruiter.
_ADVICE = {
    Rebuff.IGNORING: "You ignore fellowship requests. Turn that option off, and ask again.",
    Rebuff.ELSEWHERE: "You are in another fellowship. Leave it, and ask again.",
    Rebuff.BUSY: "You were busy. Ask again.",
}


def is_request(text: str) -> bool:
    """Whether a tell asks for an invitation."""
    return text.strip(" .!?").casefold() == KEYWORD


class Guests:
    """The open requests of one fellowship's guests. Each request brings one invitation."""

    def __init__(self) -> None:
        self._requests: dict[str, tuple[Person, float]] = {}

    def asked(self, person: Person, now: float) -> None:
        self._requests[name_key(person.name)] = person, now

    def plan(self, gathering: Gathering, agenda: Agenda, *, recruiting: bool) -> tuple[GuestStatus, ...]:
        for key, (_, asked_at) in list(self._requests.items()):
            if agenda.reached(asked_at + REQUEST_LASTS):
                del self._requests[key]
        return tuple(
            self._guest(name, gathering, agenda, recruiting=recruiting) for name in gathering.lineup.guests
        )

    def _guest(self, name: str, gathering: Gathering, agenda: Agenda, *, recruiting: bool) -> GuestStatus:
        key, head = name_key(name), gathering.head
        if gathering.guid_of(name):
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
                agenda.order(head, Tell(person.name, _ADVICE[offer.rebuff]))
            return GuestStatus(name, reason=offer.rebuff)
        if head and recruiting and gathering.head_is_current and make_room(gathering, agenda):
            agenda.order(head, Recruit(person.guid, person.name))
        return GuestStatus(name, reason="has asked for an invitation")
