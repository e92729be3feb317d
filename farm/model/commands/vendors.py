"""The commands that buy from a vendor and sell to one."""

from typing import Annotated

from farm.model.commands.verb import Command, verb

MAX_COUNT = 1_000_000


@verb("buy", example='farm buy orla "Wyn the Scribe" "Prismatic Taper" 500')
class BuyFrom(Command):
    """Buy from a vendor nearby: all that is asked for, or nothing."""

    on_record = True
    vendor: Annotated[str, "Its name or its guid."]
    item: Annotated[str, "The name of the goods."]
    count: Annotated[int, "How many."]


@verb("sell", example='farm sell orla "Wyn the Scribe" "Lead Scarab" --count 10 --dry-run')
class SellTo(Command):
    """Sell one item or one stack to a vendor nearby.

    Nothing is sold that is wielded, retained, inscribed or tinkered, or that cannot be appraised.
    """

    on_record = True
    vendor: Annotated[str, "Its name or its guid."]
    item: Annotated[str, "A carried item's name or guid."]
    count: Annotated[int | None, "How many of the stack. Default: all of it."] = None
    dry_run: Annotated[bool, "Only ask the vendor, and say what would be sold for how much."] = False
