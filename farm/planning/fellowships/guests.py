"""Invites guests, the characters that people play. Each has a seat, and is invited on request or login."""

from collections import OrderedDict
from collections.abc import Collection
from typing import NamedTuple

from farm.config.fellowships import GUEST_KEYWORD
from farm.config.model import InviteGuests
from farm.model.commands.chat import SendTell
from farm.model.facts import KnownGuest
from farm.model.names import name_key
from farm.model.status import GuestStatus
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.planning.fellowships.observed import ObservedFellowship
from farm.planning.fellowships.seating import make_room
from farm.runtime.social.friends import FriendsState, Watch
from farm.runtime.social.invitations import Invitation, InvitationsState, Rebuff, Recruit

MAX_ACQUAINTANCES = 10_000

# Somebody who asked long ago may be doing something else by now.
REQUEST_LASTS = 120.0
# The server tells friends of a login as it begins, while the client is still loading the world.
TIME_TO_ARRIVE = 3.0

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
    return text.strip(" .!?").casefold() == GUEST_KEYWORD


class _Request(NamedTuple):
    person: Person
    fellowship: str
    at: float
    asked: bool = True
    """False if the guest has merely come online."""


class Guests:
    """The open requests of the guests of one fellowship, or of one pool. Each brings one invitation."""

    def __init__(self) -> None:
        self._requests: dict[str, _Request] = {}
        self._served_at: dict[str, float] = {}
        """When each was last due an invitation, or a member. Only a later login earns another unasked."""

    def asked(self, person: Person, fellowship: str, now: float) -> None:
        self._open(_Request(person, fellowship, now))

    def plan(
        self, observed: ObservedFellowship, agenda: Agenda, *, recruiting: bool
    ) -> tuple[GuestStatus, ...]:
        lineup = observed.lineup
        for key, request in list(self._requests.items()):
            if agenda.reached(request.at + REQUEST_LASTS):
                del self._requests[key]
        watching = lineup.config.invite_guests is InviteGuests.ONLINE
        if watching and not lineup.active:
            self._served_at.clear()
        statuses = tuple(self._guest(name, observed, agenda, recruiting=recruiting) for name in lineup.guests)
        for bot in observed.views:
            _watch(bot, lineup.guests if watching and lineup.active and bot is observed.head else (), agenda)
        return statuses

    def _open(self, request: _Request) -> None:
        key = name_key(request.person.name)
        self._requests[key], self._served_at[key] = request, request.at

    def _guest(
        self, name: str, observed: ObservedFellowship, agenda: Agenda, *, recruiting: bool
    ) -> GuestStatus:
        key, head = name_key(name), observed.head
        request = self._requests.get(key)
        if request and request.fellowship != observed.lineup.name:
            request = None
        if observed.guid_of(name):
            self._served_at[key] = agenda.now
            if request:
                del self._requests[key]
            return GuestStatus(name, present=True)
        offers = head.snapshot[InvitationsState].offers.values() if head else ()
        offer = next((offer for offer in offers if name_key(offer.name) == key), None)
        if offer and offer.rebuff is None:
            return GuestStatus(name, reason="invited")
        if head and recruiting and not (request and request.asked):
            request = self._arrival(name, head, observed.lineup.name, agenda, request)
        if request is None:
            return GuestStatus(name, reason=offer.rebuff if offer else _how_to_join(name, observed))
        if head and offer and offer.ended_at >= request.at and not self._retries(request, offer, agenda):
            if request.asked and offer.rebuff in _ADVICE:
                agenda.order(head, SendTell(request.person.name, _ADVICE[offer.rebuff]))
            return GuestStatus(name, reason=offer.rebuff)
        if head and recruiting and observed.head_is_current and make_room(observed, agenda):
            agenda.order(head, Recruit(request.person.guid, request.person.name))
        return GuestStatus(name, reason="has asked for an invitation" if request.asked else "is online")

    def _arrival(
        self, name: str, head: PlannedAccount, fellowship: str, agenda: Agenda, request: _Request | None
    ) -> _Request | None:
        """Keep a request open for a guest who is online, unless this login has had its invitation."""
        key, state = name_key(name), head.snapshot[FriendsState]
        friend = state.friends.get(key) if state.friends and name in state.watch.names else None
        if friend and not friend.online:
            # The server does not answer an invitation to the absent, and the next would wait for that.
            self._served_at.pop(key, None)
            self._requests.pop(key, None)
            return None
        if request or friend is None:
            return request
        served = key in self._served_at and self._served_at[key] >= friend.changed_at
        if served or not agenda.reached(friend.changed_at + TIME_TO_ARRIVE):
            return None
        self._open(_Request(Person(friend.name, friend.guid), fellowship, agenda.now, asked=False))
        return self._requests[key]

    def _retries(self, request: _Request, offer: Invitation, agenda: Agenda) -> bool:
        """Close a rebuffed request, unless the guest was busy and so never knew of it."""
        if request.asked or offer.rebuff is not Rebuff.BUSY:
            del self._requests[name_key(request.person.name)]
            return False
        return agenda.reached(offer.ended_at + TIME_TO_ARRIVE)


def _watch(bot: PlannedAccount, guests: Collection[str], agenda: Agenda) -> None:
    """Have just these guests on the bot's friends list, beside its own friends."""
    if not (guests or bot.temporary_friends):
        return
    state = bot.snapshot[FriendsState]
    if state.friends is None or not bot.playing:
        return
    absent = {name for name in guests if name_key(name) not in state.friends}
    temporary = bot.temporary_friends[bot.guid] = bot.temporary_friends.get(bot.guid, frozenset()) | absent
    if (watch := Watch(frozenset(guests), temporary)) != state.watch:
        agenda.order(bot, watch)


def _how_to_join(name: str, observed: ObservedFellowship) -> str:
    if not observed.lineup.active:
        return "can join once the fellowship forms"
    if (
        (head := observed.head)
        and head.settled
        and name in (state := head.snapshot[FriendsState]).watch.names
    ):
        friend = (state.friends or {}).get(name_key(name))
        if friend is None:
            return "the server knows no character of that name"
        if not friend.online:
            return "is offline, and will be invited on logging in"
    return f'can tell any member "{GUEST_KEYWORD}"'
