"""The commands that cast a spell, and list spells and skills."""

from typing import Annotated

from farm.model.commands.verb import Command, verb


@verb("cast", example='farm cast orla "Heal Other I" --on Pell')
class Cast(Command):
    """Cast a spell, and wait for the result.

    The character first wields a caster and enters magic mode. The outcome's `result` says how the cast ended.
    """

    spell: Annotated[str, "Its name, its number, or a line such as strength, which picks the best level."]
    on: Annotated[str | None, "Who or what gets it: a label, a name or a guid. Default: the caster."] = None


@verb("spells", example="farm spells orla", staggered=False)
class ListSpells(Command):
    """List the known spells with their chances, and the components in the packs.

    It sends nothing.
    """


@verb("skills", example="farm skills orla", staggered=False)
class ListSkills(Command):
    """List the attributes and skills, with and without their enchantments.

    It sends nothing.
    """
