"""Swearing allegiance: the walk, the oath and the wait.

See docs/internals/protocol/allegiance.md, section 3.
"""

from dataclasses import dataclass
from math import inf

from farm.model.commands.allegiance import Swear
from farm.model.names import same_name
from farm.runtime.actions.move import MAX_APPROACH, WalkEnded, WalkWanted, within_reach
from farm.runtime.context import Context, Reply
from farm.runtime.notices import sentence
from farm.runtime.owner import Owner, handles
from farm.runtime.signals import RefusedError
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.world.geography import distance
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.runtime.world.position import PositionState
from farm.wire.allegiance import AllegianceSwear, AllegianceUpdate
from farm.wire.chat import SystemChat, WeenieError

OATH_RADIUS = 2.0
# The server waits 15 s for an approach, which fails in silence, and 30 s for the patron's answer.
OATH_TIMEOUT = 50.0

# `{}` stands for the patron's name. Most refusals come with no error code.
_REFUSAL_TEXTS = (
    "The Olthoi have loyalty only to their Olthoi Queen!",
    "Your offer of allegiance was ignored.",
    "You've already sworn allegiance.",
    "{} already has the maximum # of vassals",
    "You cannot swear allegiance to {}.",
    "{} is not accepting allegiance requests.",
    "You are banned from joining {}'s allegiance.",
    "{} is busy.",
    "{} has declined your offer of allegiance.",
    "{} did not respond to your offer of allegiance.",
)
# The swearer is an Olthoi, or owns a monarch's house.
_REFUSAL_CODES = {0x058C, 0x04E7}


@dataclass(frozen=True)
class OathState:
    """The oath under way, if any."""

    patron: NearbyObject | None = None
    answer_by: float = inf

    @property
    def sent(self) -> bool:
        """If not, the character is still walking up."""
        return self.answer_by < inf


class Oaths(Owner[OathState]):
    """Walks first, which has no time limit. If the patron has moved on, the server orders the rest."""

    empty = OathState()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._reply = Reply(context, None)

    @property
    def deadline(self) -> float:
        return self.state.answer_by

    def on_deadline(self) -> None:
        self._fail(
            f"no answer came within {OATH_TIMEOUT:.0f} s; the patron may have moved away or logged off"
        )

    def reset(self) -> None:
        super().reset()
        self._reply = Reply(self.context, None)

    @handles(Swear)
    def _swear(self, command: Swear) -> None:
        if self.state.patron:
            raise RefusedError(f"already swearing to {self.state.patron.name}")
        if current := self.context.state(AllegianceState).patron:
            raise RefusedError(f"already sworn to {current.name}; break that oath first")
        patron = self._find(command.name)
        self.become(OathState(patron))
        self.context.publish(WalkWanted(patron.position, OATH_RADIUS))
        self._reply = self.context.defer()

    def _find(self, name: str) -> NearbyObject:
        if same_name(name, self.context.name or ""):
            raise RefusedError("a character cannot swear to itself")
        patron, here = (
            self.context.state(NearbyState).player(name),
            self.context.state(PositionState).position,
        )
        if patron is None or not patron.guid or here is None:
            raise RefusedError(f"{name} is not in view; bring the two within {MAX_APPROACH:.0f} m")
        if not within_reach(here, patron.position):
            raise RefusedError(
                f"{patron.name} is out of reach, {distance(here, patron.position):.1f} m away; "
                f"bring the two within {MAX_APPROACH:.0f} m"
            )
        return patron

    @handles(WalkEnded)
    def _walked(self, walk: WalkEnded) -> None:
        patron = self.state.patron
        if patron is None or self.state.sent:
            return
        if not walk.arrived:
            self._fail(f"the walk to {patron.name} was interrupted")
        elif patron.guid not in self.context.state(NearbyState).objects:
            self._fail(f"{patron.name} is no longer in view")
        else:
            self.context.send(AllegianceSwear(guid=patron.guid))
            self.update(answer_by=self.context.now + OATH_TIMEOUT)

    @handles(AllegianceUpdate)
    def _profile_changed(self, _: AllegianceUpdate) -> None:
        wanted, patron = self.state.patron, self.context.state(AllegianceState).patron
        if wanted and patron and patron.guid == wanted.guid:
            self._reply.done(f"sworn to {patron.name}")
            self.reset()

    @handles(SystemChat)
    def _heard(self, line: SystemChat) -> None:
        patron = self.state.patron
        if (
            patron
            and self.state.sent
            and any(line.text == text.format(patron.name) for text in _REFUSAL_TEXTS)
        ):
            self._fail(line.text)

    @handles(WeenieError)
    def _refused(self, notice: WeenieError) -> None:
        if self.state.sent and notice.error in _REFUSAL_CODES:
            self._fail(sentence(notice))

    def _fail(self, reason: str) -> None:
        self._reply.fail(reason)
        self.reset()
