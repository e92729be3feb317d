"""What one character holds at one moment, on its way from a snapshot to the database."""

from collections.abc import Mapping
from typing import NamedTuple

from farm.model.game_data import GameData
from farm.runtime.world.inventory import Item
from farm.wire.appraisal import Appraisal


class Holdings(NamedTuple):
    """It shares the owners' own tables, which never change, so it costs the dispatcher nothing to make."""

    server: str
    holder: int
    """The character's guid."""
    items: Mapping[int, Item]
    appraisals: Mapping[int, Appraisal]
    game_data: GameData | None = None
    in_world: bool = True
    """False for the last of a stay."""

    @property
    def key(self) -> tuple[str, int]:
        return self.server, self.holder
