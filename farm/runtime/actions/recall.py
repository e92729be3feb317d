"""The five recalls. See docs/internals/protocol/world.md, section 6."""

from dataclasses import dataclass
from math import inf

from farm.model.commands.travel import Recall, RecallPlace
from farm.model.phase import Phase
from farm.runtime.context import Context, Reply
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.notices import sentence
from farm.runtime.owner import Owner, handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.geography import describe_place
from farm.runtime.world.position import PositionState
from farm.runtime.world.vitals import Died
from farm.wire import recalls as wire
from farm.wire.chat import ChatType, SystemChat, WeenieError
from farm.wire.message import GameAction

TELEPORT_TIMEOUT = 30.0

_NOT_ATTUNED = "Your spirit has not been attuned to a sanctuary location."
# An Olthoi, a recent fight, recalls disabled, busy. Once the recall has begun they have another cause.
_REFUSALS_AT_THE_START = {0x0593, 0x04CC, 0x055D, 0x001D}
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


@dataclass(frozen=True)
class RecallState:
    """The recall under way, if any."""

    place: RecallPlace | None = None
    begun: bool = False
    """Whether the server has announced it."""
    teleport_by: float = inf


class Recalls(Owner[RecallState]):
    """Follows one recall at a time to its end. The server sends no UseDone for it."""

    empty = RecallState()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._reply = Reply(context, None)

    @property
    def deadline(self) -> float:
        return self.state.teleport_by

    def on_deadline(self) -> None:
        self._fail(f"no teleport came within {TELEPORT_TIMEOUT:.0f} s")

    def reset(self) -> None:
        super().reset()
        self._reply = Reply(self.context, None)

    @handles(Recall)
    def _recall(self, command: Recall) -> None:
        if self.state.place:
            raise RefusedError(f"already recalling to the {self.state.place}")
        action, _ = _RECALLS[command.place]
        self.context.send(action)
        self.become(RecallState(command.place, teleport_by=self.context.now + TELEPORT_TIMEOUT))
        self._reply = self.context.defer()

    @handles(SystemChat)
    def _heard(self, line: SystemChat) -> None:
        if self.state.place == "lifestone" and line.text == _NOT_ATTUNED:
            self._fail(line.text)
        elif self.state.place and line.chat_type == ChatType.RECALL:
            own = line.text.removeprefix("+").startswith(f"{self.context.name} is ".removeprefix("+"))
            self.update(begun=self.state.begun or own)

    @handles(WeenieError)
    def _refused(self, notice: WeenieError) -> None:
        if self.state.place:
            _, no_such_place = _RECALLS[self.state.place]
            at_the_start = not self.state.begun and notice.error in _REFUSALS_AT_THE_START
            if at_the_start or notice.error in {_MOVED_TOO_FAR, *no_such_place}:
                self._fail(sentence(notice))

    @handles(Died)
    def _died(self, _: Died) -> None:
        self._fail("the character died")

    @handles(PhaseChanged)
    def _phase_changed(self, event: PhaseChanged) -> None:
        if self.state.place is None:
            return
        if event.phase is Phase.PORTAL:
            # From here on the lifecycle limits the wait.
            self.update(teleport_by=inf)
        elif event.phase is Phase.IN_WORLD:
            place = describe_place(self.context.state(PositionState).position)
            self._reply.done(f"arrived at the {self.state.place}", place=place)
            self.reset()

    def _fail(self, reason: str) -> None:
        self._reply.fail(reason)
        self.reset()
