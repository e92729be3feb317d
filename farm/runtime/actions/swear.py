"""Swears allegiance: walks up, swears and waits.

See docs/internals/protocol/allegiance.md, section 3.
"""

import math
from dataclasses import replace

from farm.model.commands.allegiance import Swear
from farm.model.names import same_name
from farm.runtime.actions.move import MAX_APPROACH, STEP_AFTERMATH, Move, step_towards, within_reach
from farm.runtime.context import Context
from farm.runtime.notices import sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.world.geography import distance, level_distance
from farm.runtime.world.objects import NearbyState
from farm.runtime.world.position import PositionState
from farm.wire.allegiance import AllegianceSwear, AllegianceUpdate
from farm.wire.chat import SystemChat, WeenieError
from farm.wire.position import Position

OATH_RADIUS = 2.0
# ACE turns the vassal towards the patron. On the patron's very spot that gives a facing of NaN, with which
# the character cannot be placed at its next login. New characters all start on one spot.
CLOSEST = 0.3
STEP_ASIDE = 0.7
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
APPROACH_TIMEOUT = 25.0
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


class Swearing(Move):
    """Walks up to the patron and swears. If the patron has moved on, the server orders the rest."""

    kind = "swear"

    def __init__(self, context: Context, command: Swear) -> None:
        super().__init__(context)
        self._name, self._guid = command.name, 0
        self._sent = False

    @property
    def doing(self) -> str:
        return f"swearing to {self._name}"

    @property
    def interruptible(self) -> bool:
        return not self._sent

    def check(self) -> None:
        context, name = self.context, self._name
        if current := context.state(AllegianceState).patron:
            raise RefusedError(f"already sworn to {current.name}; break that oath first")
        if same_name(name, context.name or ""):
            raise RefusedError("a character cannot swear to itself")
        patron, here = context.state(NearbyState).player(name), context.state(PositionState).position
        if patron is None or not patron.guid or here is None:
            raise RefusedError(f"{name} is not in view; bring the two within {MAX_APPROACH:.0f} m")
        if not within_reach(here, patron.position):
            raise RefusedError(
                f"{patron.name} is out of reach, {distance(here, patron.position):.1f} m away; "
                f"bring the two within {MAX_APPROACH:.0f} m"
            )
        self._name, self._guid = patron.name, patron.guid

    def start(self) -> None:
        self.fail_at(self.context.now + APPROACH_TIMEOUT, f"the walk to {self._name} took too long")
        self.walk(self.context.state(NearbyState).objects[self._guid].position, OATH_RADIUS)

    def walk_ended(self, *, arrived: bool) -> None:
        # An oath that has been sent stands, wherever the character goes.
        if self._sent:
            return
        if arrived:
            # Until the server has taken the last step, the patron may be standing where that began.
            self._catch_up(self.aftermath)
        else:
            self.fail(f"the walk to {self._name} was interrupted")

    def _catch_up(self, pause: float) -> None:
        """Swear once the server has answered a ping: news of a teleport may still be on its way."""
        context = self.context
        context.settle(lambda _: None if self._sent else self.call_at(context.now + pause, self._swear))

    def _swear(self) -> None:
        context = self.context
        patron, here = (
            context.state(NearbyState).objects.get(self._guid),
            context.state(PositionState).position,
        )
        if patron is None or here is None:
            self.fail(f"{self._name} is no longer in view")
        elif level_distance(here, patron.position) < CLOSEST:
            self.step_to(_aside(here, context.guid))
            self._catch_up(STEP_AFTERMATH)
        else:
            context.send(AllegianceSwear(guid=self._guid))
            self._sent = True
            self.fail_at(
                context.now + OATH_TIMEOUT,
                f"no answer came within {OATH_TIMEOUT:.0f} s; the patron may have moved away or logged off",
            )

    @handles(AllegianceUpdate)
    def _profile_changed(self, _: AllegianceUpdate) -> None:
        patron = self.context.state(AllegianceState).patron
        if patron and patron.guid == self._guid:
            self.done(f"sworn to {patron.name}")

    @handles(SystemChat)
    def _heard(self, line: SystemChat) -> None:
        if self._sent and any(line.text == text.format(self._name) for text in _REFUSAL_TEXTS):
            self.fail(line.text)

    @handles(WeenieError)
    def _refused(self, notice: WeenieError) -> None:
        if self._sent and notice.error in _REFUSAL_CODES:
            self.fail(sentence(notice))


def _aside(here: Position, guid: int) -> Position:
    """Each guid has its own direction, or a patron who steps aside too would land on its vassal again."""
    (x, y, z), angle = here.origin, guid * _GOLDEN_ANGLE
    return step_towards(here, replace(here, origin=(x + math.cos(angle), y + math.sin(angle), z)), STEP_ASIDE)
