"""Carries out the five recalls. See docs/internals/protocol/world.md, section 6."""

from functools import partial
from math import inf

from farm.model.commands.travel import Recall, RecallPlace
from farm.runtime.actions.action import Action
from farm.runtime.context import Context
from farm.runtime.notices import Replies, sentence
from farm.runtime.owner import handles
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.world.geography import place_of
from farm.runtime.world.position import PositionState
from farm.wire import recalls as wire
from farm.wire.allegiance import AllegianceUpdateRequest
from farm.wire.chat import ChatType, SystemChat, WeenieError
from farm.wire.message import GameAction

TELEPORT_TIMEOUT = 30.0
PORTAL_TIMEOUT = 45.0
# The longest whose length is known is the marketplace's, of 18.4 s.
LONGEST_ANIMATION = 20.0

_NOT_ATTUNED = "Your spirit has not been attuned to a sanctuary location."
_ELSEWHERE = "the character was teleported somewhere else, which spoilt the recall"
_BUSY = 0x001D
# An Olthoi, a recent fight, recalls disabled, busy. Once the recall has begun they have another cause.
_REFUSALS_AT_THE_START = {0x0593, 0x04CC, 0x055D, _BUSY}
_MOVED_TOO_FAR = 0x0498
_NO_ALLEGIANCE = 0x0414
_NO_HOUSE = 0x047F
_MONARCH_HAS_NO_HOUSE = 0x0480
_NOT_A_MANSION = 0x0481
_MANSION_CLOSED = 0x0482
_NO_HOMETOWN = 0x054C


# Each place's action, and the error codes that say that the character has no such place.
_RECALLS: dict[RecallPlace, tuple[GameAction, set[int]]] = {
    "lifestone": (wire.RecallToLifestone(), set()),
    "marketplace": (wire.RecallToMarketplace(), set()),
    "house": (wire.RecallToHouse(), {_NO_HOUSE}),
    "hometown": (wire.RecallToHometown(), {_NO_ALLEGIANCE, _NO_HOMETOWN}),
    "mansion": (
        wire.RecallToMansion(),
        {_NO_ALLEGIANCE, _MONARCH_HAS_NO_HOUSE, _NOT_A_MANSION, _MANSION_CLOSED},
    ),
}


class Recalling(Action):
    """Follows a recall from the request to the arrival.

    Nothing in a teleport says what caused it, and most destinations are unknown. But the server keeps the
    character busy until the animation ends, and then refuses the recall if it has been taken elsewhere.
    So an arrival counts once the character is known not to be busy any more.
    """

    def __init__(self, context: Context, command: Recall) -> None:
        super().__init__(context)
        self._place = command.place
        self._sent_at = inf
        self._begun = False
        """Whether the server has announced it."""
        self._teleports = 0

    @property
    def doing(self) -> str:
        return f"recalling to the {self._place}"

    def start(self) -> None:
        context = self.context
        if context.state(AllegianceState).monarch:
            # No profile announces a new hometown.
            context.send(AllegianceUpdateRequest())
        context.send(_RECALLS[self._place][0])
        self._sent_at = context.now
        self.fail_at(context.now + TELEPORT_TIMEOUT, f"no teleport came within {TELEPORT_TIMEOUT:.0f} s")

    def teleported(self) -> None:
        self._teleports += 1
        self.cancel_call()
        self.fail_at(self.context.now + PORTAL_TIMEOUT, f"stuck in portal space for {PORTAL_TIMEOUT:.0f} s")

    def arrived(self) -> None:
        context, allegiance = self.context, self.context.state(AllegianceState)
        self.fail_at(max(self._sent_at + TELEPORT_TIMEOUT, context.now), _ELSEWHERE)
        if not self._begun:
            return
        self.call_at(self._sent_at + LONGEST_ANIMATION, self._succeed)
        if (
            context.now < self._sent_at + LONGEST_ANIMATION
            and allegiance.seeded
            and not allegiance.has_hometown
        ):
            # A recall to a hometown that does not exist is harmless, and is refused as busy first.
            context.send(wire.RecallToHometown())
            context.provoked = _REFUSALS_AT_THE_START | _RECALLS["hometown"][1]
            context.settle(partial(self._asked_if_busy, self._teleports))

    def _asked_if_busy(self, teleports: int, replies: Replies) -> None:
        self.context.provoked = set()
        if teleports != self._teleports:
            return
        if replies.with_code(_BUSY):
            self.cancel_call()
        elif replies.with_code(_NO_ALLEGIANCE) or replies.with_code(_NO_HOMETOWN):
            self._succeed()

    def _succeed(self) -> None:
        place = place_of(self.context.state(PositionState).position)
        self.done(f"arrived at the {self._place}", place=place)

    @handles(SystemChat)
    def _heard(self, line: SystemChat) -> None:
        if self._place == "lifestone" and line.text == _NOT_ATTUNED:
            self.fail(line.text)
        elif line.chat_type == ChatType.RECALL:
            self._begun |= line.text.removeprefix("+").startswith(
                f"{self.context.name} is ".removeprefix("+")
            )

    @handles(WeenieError)
    def _refused(self, notice: WeenieError) -> None:
        error = notice.error
        if error == _MOVED_TOO_FAR:
            self.fail(_ELSEWHERE if self._teleports else sentence(notice))
        elif error not in self.context.provoked and (
            error in _RECALLS[self._place][1] or (error in _REFUSALS_AT_THE_START and not self._begun)
        ):
            self.fail(sentence(notice))
