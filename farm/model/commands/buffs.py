"""The commands that ask for buffs, and about them."""

from typing import Annotated

from farm.model.commands.verb import Command, verb


@verb("buffs", example="farm buffs orla", staggered=False)
class ListBuffs(Command):
    """Show the active enchantments, the buffs that are missing and why, and the rounds under way.

    It sends nothing.
    """


@verb("buff", example='farm buff orla "My Main" --lines "attributes,protections"')
class StartRound(Command):
    """Begin a round of buffs on somebody in view.

    It returns at once, since a round can take minutes. The event `round_ended` says how it went.
    """

    on: Annotated[str, "A label, or a character's name."]
    lines: Annotated[str | None, "Lines and groups, joined by commas. Default: those that suit it."] = None
    dry_run: Annotated[bool, "Only say how many buffs it would be, and how long they would take."] = False


@verb("buffs.cancel", staggered=False)
class CancelRound(Command):
    """End the round of buffs on somebody, after the cast in hand."""

    on: Annotated[str, "A label, or a character's name."]
