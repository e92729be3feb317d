"""The own character."""

from dataclasses import dataclass

from farm.runtime.owner import Owner, handles
from farm.wire.player import IntProperty, PlayerDescription
from farm.wire.properties import PrivateInt


@dataclass(frozen=True)
class CharacterState:
    """Everything is None until the server has described the character."""

    level: int | None = None
    entered_at: float | None = None


class OwnCharacter(Owner[CharacterState]):
    """What the server says about the character that plays."""

    empty = CharacterState()

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        self.update(level=(description.ints or {}).get(IntProperty.LEVEL), entered_at=self.context.now)

    @handles(PrivateInt)
    def _int_changed(self, update: PrivateInt) -> None:
        if update.key == IntProperty.LEVEL:
            self.update(level=update.value)
