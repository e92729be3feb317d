"""`farm options` shows and sets character options. `farm options save` is a declared verb."""

from collections.abc import Iterable
from typing import Annotated

import typer

from farm.cli.conventions import refuse
from farm.cli.orders import Arguments, Target, order
from farm.cli.views.results import render_options
from farm.config.problems import quoted

_SWITCHES = dict.fromkeys(("on", "true", "yes", "1"), True) | dict.fromkeys(
    ("off", "false", "no", "0"), False
)

app = typer.Typer(
    name="options",
    help="Show, set and save character options.",
    epilog="Example: farm options set all AllowGive=off",
    no_args_is_help=True,
)


@order(app, "options.get", 'farm options get "hand*"', render_options)
def get(target: Target) -> None:
    """Show each option's most common value, the accounts that differ, and where it is not saved yet."""


@order(app, "options.set", "farm options set tag:mages AllowGive=off ShowHelm=on")
def set_options(
    target: Target,
    settings: Annotated[
        list[str], typer.Argument(metavar="NAME=on|off", help="Also true, false, yes, no, 1 and 0.")
    ],
) -> Arguments:
    """Turn options on or off."""
    return {"target": target, "options": _options_in(settings)}


def _options_in(settings: Iterable[str]) -> dict[str, bool]:
    options: dict[str, bool] = {}
    spellings: dict[str, str] = {}
    for setting in settings:
        name, _, switch = (part.strip() for part in setting.partition("="))
        on = _SWITCHES.get(switch.lower())
        if not name or on is None:
            refuse(f"{quoted(setting)}: write NAME=on or NAME=off, as in AllowGive=off")
        if options.setdefault(spellings.setdefault(name.casefold(), name), on) != on:
            refuse(f"{quoted(name)} is set both on and off; keep one")
    return options
