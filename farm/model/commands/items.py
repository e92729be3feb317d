"""The commands that list a character's possessions, and change what it wields."""

from typing import Annotated

from farm.model.commands.verb import Command, verb

ITEM_HELP = "Its name, or its guid as `farm items list` shows it."


@verb("items.list", example="farm items list orla", staggered=False)
class ListItems(Command):
    """List what is carried and worn, with coins, burden and free slots.

    It sends nothing.
    """


@verb("wield", example='farm wield orla "Kite Shield"')
class WieldCarried(Command):
    """Wield or wear a carried item, after putting away whatever is in its way."""

    item: Annotated[str, ITEM_HELP]


@verb("unwield", example='farm unwield orla "Kite Shield"')
class PutAway(Command):
    """Put something that is wielded or worn into a pack."""

    item: Annotated[str, ITEM_HELP]
