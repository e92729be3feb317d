"""Offers of fellowship that the character has made, and what became of them.

The server answers most refusals only in chat text, and some not at all.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import inf
from types import MappingProxyType

from farm.model.commands.verb import Command
from farm.model.names import same_name
from farm.runtime.context import Reply
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import RefusedError
from farm.runtime.social.fellowship import FellowshipState, OutlineChanged
from farm.wire.chat import SystemChat, WeenieError, WeenieErrorWithString
from farm.wire.fellowship import FellowshipRecruit

# The server withdraws its question after 30 s, but says nothing if the other player has logged off.
ANSWER_TIMEOUT = 35.0


class Rebuff(StrEnum):
    """Why an offer came to nothing."""

    IGNORING = "ignores fellowship requests"
    ELSEWHERE = "is already in a fellowship"
    BUSY = "is busy"
    DECLINED = "declined"
    UNANSWERED = "did not answer"
    SILENCE = "got no answer from the server, and may be offline"
    NOT_LEADER = "can only be recruited by the leader"
    FULL = "does not fit: the fellowship is full"
    LOCKED = "cannot join: the fellowship is locked"


_AFTER_THE_NAME = {
    " is not accepting fellowship requests.": Rebuff.IGNORING,
    " is already a member of a Fellowship.": Rebuff.ELSEWHERE,
    " is busy.": Rebuff.BUSY,
    " has declined your offer of fellowship.": Rebuff.DECLINED,
    " did not respond to your offer of fellowship.": Rebuff.UNANSWERED,
}
_ERRORS = {0x041D: Rebuff.NOT_LEADER, 0x041E: Rebuff.FULL}
_LOCKED_OUT = 0x0518


@dataclass(frozen=True)
class Invitation:
    """An offer that is open, or was rebuffed at `ended_at`. One that was accepted is forgotten."""

    name: str
    sent_at: float
    rebuff: Rebuff | None = None
    ended_at: float = inf


class InvitationsState(State):
    """The latest offer to each guid."""

    offers: Mapping[int, Invitation] = field(default_factory=lambda: MappingProxyType({}))


class Recruit(Command):
    """Offer a place. The name is what the server's answers will mention."""

    guid: int
    name: str


class Invitations(Owner[InvitationsState]):
    """Matches the server's words to the offers that they answer."""

    def clear(self) -> None:
        self._replies: dict[int, list[Reply]] = {}

    @property
    def deadline(self) -> float:
        offers = self.state.offers.values()
        return min((o.sent_at + ANSWER_TIMEOUT for o in offers if o.rebuff is None), default=inf)

    def on_deadline(self) -> None:
        self._rebuff(Rebuff.SILENCE, lambda offer: self.context.now >= offer.sent_at + ANSWER_TIMEOUT)

    @handles(Recruit)
    def _recruit(self, command: Recruit) -> None:
        if not command.guid:
            raise RefusedError("nobody has guid 0")
        if self.context.state(FellowshipState).current is None:
            raise RefusedError("not in a fellowship")
        self.context.send(FellowshipRecruit(guid=command.guid))
        self._hold({**self.state.offers, command.guid: Invitation(command.name, self.context.now)})
        self._replies.setdefault(command.guid, []).append(self.context.defer())

    @handles(OutlineChanged)
    def _fellowship_changed(self, event: OutlineChanged) -> None:
        members = event.after.members if event.after else self.state.offers
        for guid in members:
            for reply in self._replies.pop(guid, ()):
                if event.after:
                    reply.done(f"{event.after.members[guid].name} joined")
                else:
                    reply.fail("no longer in the fellowship")
        self._hold({guid: offer for guid, offer in self.state.offers.items() if guid not in members})

    @handles(SystemChat)
    def _text(self, chat: SystemChat) -> None:
        for ending, rebuff in _AFTER_THE_NAME.items():
            if chat.text.endswith(ending):
                self._rebuff_named(rebuff, chat.text.removesuffix(ending))

    @handles(WeenieError)
    def _error(self, error: WeenieError) -> None:
        # These name nobody, and hold for every open offer alike.
        if error.error in _ERRORS:
            self._rebuff(_ERRORS[error.error], lambda _: True)

    @handles(WeenieErrorWithString)
    def _error_with_name(self, error: WeenieErrorWithString) -> None:
        if error.error == _LOCKED_OUT:
            self._rebuff_named(Rebuff.LOCKED, error.text)

    def _rebuff_named(self, rebuff: Rebuff, name: str) -> None:
        self._rebuff(rebuff, lambda offer: same_name(offer.name, name))

    def _rebuff(self, rebuff: Rebuff, applies: Callable[[Invitation], bool]) -> None:
        offers = dict(self.state.offers)
        for guid, offer in offers.items():
            if offer.rebuff is None and applies(offer):
                offers[guid] = replace(offer, rebuff=rebuff, ended_at=self.context.now)
                for reply in self._replies.pop(guid, ()):
                    reply.fail(f"{offer.name} {rebuff}")
        self._hold(offers)

    def _hold(self, offers: dict[int, Invitation]) -> None:
        self.update(offers=MappingProxyType(offers))
