"""The commands that take a character somewhere."""

from typing import Annotated, Literal

from farm.model.commands.verb import Command, verb

RecallPlace = Literal["lifestone", "marketplace", "house", "hometown", "mansion"]
RouteKind = Literal["once", "circular", "linear"]


@verb("recall", example="farm recall fellowship:red marketplace --stagger 2s")
class Recall(Command):
    """Recall to a place, and wait for the arrival.

    The outcome's `place` is where the character then stands.
    """

    place: Annotated[RecallPlace, "Where to."]


@verb("use", example='farm use orla "Life Stone"')
class UseNearby(Command):
    """Use a door, a portal, a lifestone, an NPC or a carried item, and wait for what happens.

    After a teleport, the outcome's `place` is where the character stands.
    """

    what: Annotated[str, "Its name, which means the nearest one, or its guid."]
    on: Annotated[str | None, "Whom a carried item is used on: a label, a name or a guid."] = None
