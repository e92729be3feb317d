"""`farm allegiance` shows allegiances, and swears and breaks oaths."""

import typer

from farm.cli.orders import Label, Target, Who, order
from farm.cli.views.results import render_allegiance_info, render_allegiances

app = typer.Typer(
    name="allegiance",
    help="Show allegiances, swear and break.",
    epilog="Example: farm allegiance swear pell orla",
    no_args_is_help=True,
)


@order(app, "allegiance.show", "farm allegiance show all", render_allegiances)
def show(target: Target) -> None:
    """Show each character's rank, monarch, patron and vassals, with their levels in brackets."""


@order(app, "allegiance.info", 'farm allegiance info orla "Pell Packs"', render_allegiance_info)
def info(account: Label, who: Who) -> None:
    """Show the monarch, patron and vassals of another member of the account's allegiance.

    The server answers only if the account's character is a seneschal or above.
    """


@order(app, "allegiance.swear", "farm allegiance swear pell orla")
def swear(account: Label, who: Who) -> None:
    """Walk up to a patron who is in view, and swear allegiance. A patron that the farm plays accepts."""


@order(app, "allegiance.break", "farm allegiance break pell orla")
def break_with(account: Label, who: Who) -> None:
    """Break with the patron or with a vassal."""
