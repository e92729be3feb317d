"""Follows what the planner needs of the own character: its level, and when it entered."""

from dataclasses import dataclass

from farm.model.events import Event
from farm.runtime.owner import Owner, handles
from farm.wire.player import IntProperty, PlayerDescription
from farm.wire.properties import PrivateInt, PublicInt


@dataclass(frozen=True)
class CharacterState:
    """Everything is None until the server has described the character."""

    level: int | None = None
    entered_at: float | None = None


@dataclass(frozen=True)
class LevelChanged(Event):
    """While playing. The level at entry is no change."""

    before: int
    level: int


class OwnCharacter(Owner[CharacterState]):
    """What the server says about the character that plays."""

    empty = CharacterState()

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        self.update(level=(description.ints or {}).get(IntProperty.LEVEL), entered_at=self.context.now)

    @handles(PrivateInt, PublicInt)
    def _int_changed(self, update: PrivateInt | PublicInt) -> None:
        own = isinstance(update, PrivateInt) or update.guid == self.context.guid
        if own and update.key == IntProperty.LEVEL:
            before = self.state.level
            self.update(level=update.value)
            if before is not None and before != update.value:
                self.context.publish(LevelChanged(before, update.value))
