"""`farm give` and `farm drop`."""

from typing import Annotated

import typer

from farm.cli.orders import Label, Target, Who, order
from farm.model.commands.items import ITEM_HELP

app = typer.Typer()

_Item = Annotated[str, typer.Argument(metavar="ITEM", help=ITEM_HELP)]
_Count = Annotated[
    int | None,
    typer.Option("--count", metavar="N", min=1, help="How many. Default: the item, or all its stacks."),
]


@order(app, "give", 'farm give orla pack01 "Prismatic Taper" --count 200')
def give(target: Target, who: Who, item: _Item, count: _Count = None) -> None:
    """Give a carried item to somebody in view. An NPC keeps what it takes."""


@order(app, "drop", "farm drop orla Apple")
def drop(account: Label, item: _Item, count: _Count = None) -> None:
    """Drop a carried item on the ground, where anybody can take it."""
