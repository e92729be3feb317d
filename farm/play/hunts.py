"""Tells a hunter's memory what happens to the character, whichever duty has it at the time."""

from farm.model.events import Death, Gave
from farm.model.phase import Phase
from farm.play.hunt_memory import DEATHS_WITHIN, MOST_DEATHS, STOPPED
from farm.play.role import Role, RoleChanged
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.owner import Owner, State, handles
from farm.runtime.world.fights import Engaged
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.position import PositionState


class HuntsState(State):
    """Nothing: what it learns has to outlast the session."""


class Hunts(Owner[HuntsState]):
    """Does nothing for a character that does not hunt."""

    def clear(self) -> None:
        self._role = Role()
        self._in_world = False

    @handles(RoleChanged)
    def _role_changed(self, event: RoleChanged) -> None:
        self._role = event.role

    @handles(Gave)
    def _gave(self, event: Gave) -> None:
        """A gift in doubt counts too, so that the character's own things never go in the place of loot."""
        if hunt := self._role.hunt:
            hunt.memory.gave(event.item, event.count)

    @handles(Engaged)
    def _engaged(self, _: Engaged) -> None:
        """The server may order a short walk for the swing, which is a leg of the way back like any other."""
        if (hunt := self._role.hunt) and (here := self.context.state(PositionState).position):
            hunt.excursion.turn_at(here)

    @handles(Death)
    def _died(self, _: Death) -> None:
        if (hunt := self._role.hunt) is None:
            return
        context = self.context
        hunt.memory.worn |= {
            guid for guid, each in context.state(InventoryState).items.items() if each.wielded
        }
        if hunt.memory.died(context.now):
            hunt.party.stopped = (
                f"{STOPPED}: {context.name} died {MOST_DEATHS} times within "
                f"{DEATHS_WITHIN / 60:.0f} minutes; `farm hunt` starts it again"
            )
        if routing := self._role.route:
            # The way back may begin with a recall.
            routing.bookmark.rewind()

    @handles(PhaseChanged)
    def _phase_changed(self, event: PhaseChanged) -> None:
        """No way leads back from a teleport. Entering the world is none."""
        if event.phase is Phase.PORTAL and (hunt := self._role.hunt) and self._in_world:
            hunt.excursion.points.clear()
        self._in_world = event.phase is Phase.IN_WORLD
