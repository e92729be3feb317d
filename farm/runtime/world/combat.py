"""Follows the own character's combat mode. See docs/internals/protocol/world.md, section 8."""

from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Signal
from farm.runtime.world.objects import KILLER_BITS, with_killer_status
from farm.wire.magic import CombatMode
from farm.wire.objects import CreateObject
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateInt, PublicInt

_MOST_REFUSED = 32


class CombatState(State):
    """How the character stands. Every stay in the world begins in peace mode."""

    mode: CombatMode = CombatMode.PEACE
    killer: int = 0
    """Its bits of `KILLER_BITS`, or 0 for a character that is no kind of player killer."""
    refused: tuple[int, ...] = ()
    """The items that the server would not let it wield, the latest last."""


class ModeInferred(Signal):
    """The server has shown the mode by what it did or left undone."""

    mode: CombatMode


class WieldRefused(Signal):
    """The server has not let the character wield this item."""

    item: int


class Combat(Owner[CombatState]):
    """Believes the server, which also changes the mode unasked."""

    wakes_planner = False

    @handles(PrivateInt, PublicInt)
    def _int_changed(self, update: PrivateInt | PublicInt) -> None:
        if isinstance(update, PublicInt) and update.guid != self.context.guid:
            return
        if update.key == IntProperty.COMBAT_MODE and update.value in list(CombatMode):
            self.update(mode=CombatMode(update.value))
        elif update.key == IntProperty.KILLER_STATUS:
            self.update(killer=with_killer_status(0, update.value))

    @handles(CreateObject, own=True)
    def _announced(self, message: CreateObject) -> None:
        if message.guid == self.context.guid:
            self.update(killer=message.description.behaviour & KILLER_BITS)

    @handles(ModeInferred)
    def _inferred(self, event: ModeInferred) -> None:
        self.update(mode=event.mode)

    @handles(WieldRefused)
    def _wield_refused(self, event: WieldRefused) -> None:
        others = [item for item in self.state.refused if item != event.item]
        self.update(refused=(*others[-_MOST_REFUSED:], event.item))
