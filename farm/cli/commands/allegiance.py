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
    """Show each character's monarch, patron and vassals."""


@order(app, "allegiance.info", "farm allegiance info orla 'Pell Packs'", render_allegiance_info)
def info(account: Label, who: Who) -> None:
    """Ask the server about another member of the account's allegiance."""


@order(app, "allegiance.swear", "farm allegiance swear pell orla")
def swear(account: Label, who: Who) -> None:
    """Swear allegiance to a patron who is nearby."""


@order(app, "allegiance.break", "farm allegiance break pell orla")
def break_with(account: Label, who: Who) -> None:
    """Break with the patron or with a vassal."""
