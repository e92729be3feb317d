"""Carries out the five recalls. See docs/internals/protocol/world.md, section 6."""

from collections.abc import Callable
from functools import partial
from math import inf

from farm.model.commands.travel import Recall, RecallPlace
from farm.runtime.actions.action import Action
from farm.runtime.context import Context
from farm.runtime.notices import TOO_BUSY, Replies, sentence
from farm.runtime.owner import handles
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.world.geography import place_of
from farm.runtime.world.position import PositionState
from farm.wire import recalls as wire
from farm.wire.allegiance import AllegianceUpdateRequest
from farm.wire.chat import ChatType, SystemChat, WeenieError
from farm.wire.message import GameAction
from farm.wire.movement import PlayerTeleport

TELEPORT_TIMEOUT = 30.0
PORTAL_TIMEOUT = 45.0
RECALL_TIMEOUT = TELEPORT_TIMEOUT + PORTAL_TIMEOUT
"""The seconds after which a recall ends, however many teleports have prolonged it."""
# The longest whose length is known is the marketplace's, of 18.4 s.
LONGEST_ANIMATION = 20.0

_NOT_ATTUNED = "Your spirit has not been attuned to a sanctuary location."
_ELSEWHERE = "the character was teleported somewhere else, which spoilt the recall"
# An Olthoi, a recent fight, recalls disabled, busy. Once the recall has begun they have another cause.
_REFUSALS_AT_THE_START = {0x0593, 0x04CC, 0x055D, TOO_BUSY}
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
    character busy until the animation ends, and then either teleports it or refuses the recall. So an arrival
    counts once the character is known not to be busy, if there was only one teleport since it last was.
    """

    kind = "recall"

    def __init__(self, context: Context, command: Recall) -> None:
        super().__init__(context)
        self._place = command.place
        self._sent_at = inf
        self._over_by = inf
        """When the animation must have ended. It is known once the server has announced the recall."""
        self._teleported_at: float | None = None
        self._teleports = 0
        """How many there were since the recall was last known to be under way."""

    @property
    def doing(self) -> str:
        return f"recalling to the {self._place}"

    def start(self) -> None:
        context = self.context
        if context.state(AllegianceState).monarch:
            # No profile announces a new hometown.
            context.send(AllegianceUpdateRequest())
        context.send(_RECALLS[self._place][0])
        self._sent_at, self.aftermath = context.now, LONGEST_ANIMATION
        self._allow(TELEPORT_TIMEOUT, f"no teleport came within {TELEPORT_TIMEOUT:.0f} s")

    def teleported(self) -> None:
        """`_count_teleport` hears of each, even of one that comes in portal space."""

    @handles(PlayerTeleport)
    def _count_teleport(self, _: PlayerTeleport) -> None:
        self._teleports += 1
        self._teleported_at = self.context.now
        self.cancel_call()
        self._allow(PORTAL_TIMEOUT, f"stuck in portal space for {PORTAL_TIMEOUT:.0f} s")

    def arrived(self) -> None:
        context, allegiance = self.context, self.context.state(AllegianceState)
        if self._over_by == inf or not self._teleports:
            self._allow(TELEPORT_TIMEOUT, _ELSEWHERE)
            return
        if (self._teleported_at or 0) >= self._over_by:
            # The arrival answers a LoginComplete sent after the animation, so no refusal is on its way.
            self._conclude()
            return
        self._allow(RECALL_TIMEOUT, "the server did not confirm the arrival")
        self.call_at(self._over_by, partial(self._ask, self._waited_out))
        if allegiance.seeded and not allegiance.has_hometown:
            # A recall to a hometown that does not exist is harmless, and is refused as busy first.
            context.send(wire.RecallToHometown())
            context.provoked = _REFUSALS_AT_THE_START | _RECALLS["hometown"][1]
            self._ask(self._asked_if_busy)

    def _ask(self, then: Callable[[Replies], None]) -> None:
        """Call `then` once the server has caught up, unless another teleport comes first."""
        context, teleports = self.context, self._teleports

        def answered(replies: Replies) -> None:
            context.provoked = set()
            if teleports == self._teleports:
                then(replies)

        context.settle(answered)

    def _waited_out(self, _: Replies) -> None:
        self._conclude()

    def _asked_if_busy(self, replies: Replies) -> None:
        if replies.with_code(TOO_BUSY):
            self._teleports = 0
            self.cancel_call()
            self._allow(TELEPORT_TIMEOUT, _ELSEWHERE)
        elif replies.with_code(_NO_ALLEGIANCE) or replies.with_code(_NO_HOMETOWN):
            self._conclude()

    def _conclude(self) -> None:
        if self._teleports != 1:
            self._end(f"the character was teleported more than once, so it may not be at the {self._place}")
            return
        self.aftermath = 0
        place = place_of(self.context.state(PositionState).position)
        self.done(f"arrived at the {self._place}", place=place)

    def _end(self, reason: str) -> None:
        """Fail, now that the server has finished with the recall."""
        self.aftermath = 0
        self.fail(reason)

    def _allow(self, seconds: float, reason: str) -> None:
        self.fail_at(min(self.context.now + seconds, self._sent_at + RECALL_TIMEOUT), reason)

    @handles(SystemChat)
    def _heard(self, line: SystemChat) -> None:
        announcement = f"{self.context.name} is ".removeprefix("+")
        if self._place == "lifestone" and line.text == _NOT_ATTUNED:
            self._end(line.text)
        elif line.chat_type == ChatType.RECALL and line.text.removeprefix("+").startswith(announcement):
            if self._over_by < inf:
                # The question whether the character is busy has become a second recall.
                self.fail("the character gained a hometown during the recall, and is now recalling there")
            self._over_by, self._teleports = self.context.now + LONGEST_ANIMATION, 0

    @handles(WeenieError)
    def _refused(self, notice: WeenieError) -> None:
        error = notice.error
        if error == _MOVED_TOO_FAR:
            self._end(sentence(notice) if self._teleported_at is None else _ELSEWHERE)
        elif error not in self.context.provoked and (
            error in _RECALLS[self._place][1] or (error in _REFUSALS_AT_THE_START and self._over_by == inf)
        ):
            self._end(sentence(notice))
