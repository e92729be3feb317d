"""The command that attacks one monster."""

from typing import Annotated

from farm.model.commands.verb import Command, verb


@verb("attack", example='farm attack orla "Drudge Skulker"')
class AttackNearby(Command):
    """Fight one monster within 30 m, and wait until it is dead.

    The character wields what suits its skills, and runs straight to within reach.
    """

    what: Annotated[str, "Its name, which means the nearest, or its guid."]
