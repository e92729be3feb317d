"""The game's tables as the farm uses them, from the user's own `client_portal.dat`."""

from collections.abc import Mapping
from dataclasses import dataclass

from farm.model.advancement import Prices
from farm.model.spells import SpellTable


@dataclass(frozen=True, eq=False, repr=False)
class GameData:
    """One object serves every character. It is compared by identity, since it is large."""

    spells: SpellTable
    """The shipped spells with the file's values, and those of the file's others that the farm can cast."""
    spell_names: Mapping[int, str]
    """Of every spell in the file, those that only items carry included."""
    component_names: Mapping[int, str]
    """By class id."""
    prices: Prices
