"""The commands that take a character somewhere."""

from dataclasses import dataclass
from enum import StrEnum

from farm.model.commands.verb import Command
from farm.model.phase import Phase


class Place(StrEnum):
    """Where a recall leads."""

    LIFESTONE = "lifestone"
    MARKETPLACE = "marketplace"
    HOUSE = "house"
    HOMETOWN = "hometown"
    MANSION = "mansion"


@dataclass(frozen=True)
class Recall(Command):
    """Ends on arrival. The outcome's `place` is where the character then stands."""

    phases = frozenset({Phase.IN_WORLD})
    place: Place
