"""Follows the own character's level and XP, and when it entered the world."""

from typing import Self

from farm.model.events import Level, XpEarned
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Tally
from farm.wire.player import Int64Property, IntProperty, PlayerDescription
from farm.wire.properties import PrivateInt, PrivateInt64, PublicInt


class CharacterState(State):
    """The level, the XP and the time of entry. All are None or 0 until the server has described it."""

    level: int | None = None
    entered_at: float | None = None
    total_xp: int = 0


class XpGained(Tally):
    """The character's total XP has risen by so much."""

    amount: int

    def replacing(self, older: Self) -> Self:
        return type(self)(older.amount + self.amount)

    @property
    def event(self) -> XpEarned:
        return XpEarned(self.amount)


class OwnCharacter(Owner[CharacterState]):
    """What the server says about the character that plays."""

    def matters_to_planner(self, before: CharacterState, after: CharacterState) -> bool:
        return (before.level, before.entered_at) != (after.level, after.entered_at)

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        level = (description.ints or {}).get(IntProperty.LEVEL)
        total_xp = (description.int64s or {}).get(Int64Property.TOTAL_XP, 0)
        self.update(level=level, entered_at=self.context.now, total_xp=total_xp)

    @handles(PrivateInt64)
    def _int64_changed(self, update: PrivateInt64) -> None:
        if update.key == Int64Property.TOTAL_XP:
            if self.state.entered_at is not None and (gain := update.value - self.state.total_xp) > 0:
                self.context.counters.xp_earned += gain
                self.context.publish(XpGained(gain))
            self.update(total_xp=update.value)

    @handles(PrivateInt, PublicInt)
    def _int_changed(self, update: PrivateInt | PublicInt) -> None:
        own = isinstance(update, PrivateInt) or update.guid == self.context.guid
        if own and update.key == IntProperty.LEVEL:
            before = self.state.level
            self.update(level=update.value)
            if before is not None and before != update.value:
                self.context.publish(Level(before, update.value))
