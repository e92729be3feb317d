"""`farm characters` lists an account's characters, chooses among them and changes them."""

import sys
from typing import Annotated

import typer

from farm.cli.conventions import can_ask, refuse
from farm.cli.orders import Arguments, Label, Target, order
from farm.cli.output import print_error
from farm.cli.views.results import render_rosters
from farm.config.problems import quoted
from farm.model.builds import BuildName

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The character's name.")]

app = typer.Typer(
    name="characters",
    help="List, select, create, delete and restore characters.",
    epilog="Example: farm characters list",
    no_args_is_help=True,
)


@order(app, "characters.list", "farm characters list tag:mages", render_rosters)
def list_characters(target: Target = "all") -> None:
    """Show each account's roster. An account that is not connected is shown as it was last seen."""


@order(app, "characters.select", 'farm characters select orla "Orla Packs"')
def select(account: Label, name: _Name) -> None:
    """Choose the character that an account plays. The choice is stored."""


@order(app, "characters.create", 'farm characters create orla "Orla Packs"')
def create(
    account: Label,
    name: _Name,
    build: Annotated[
        BuildName | None,
        typer.Option("--build", case_sensitive=False, help="Spends its attribute points and skill credits."),
    ] = None,
) -> Arguments:
    """Make a character. The account's current character logs off meanwhile."""
    return {**_at_the_roster(account, name), "build": build}


@order(app, "characters.delete", 'farm characters delete orla "Orla Packs"')
def delete(
    account: Label,
    name: _Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for the name to be typed back.")] = False,
) -> Arguments:
    """Delete a character; type its name to confirm. The account's current character logs off meanwhile."""
    if not yes:
        _confirm(account, name)
    return _at_the_roster(account, name)


@order(app, "characters.restore", 'farm characters restore orla "Orla Packs"')
def restore(account: Label, name: _Name) -> Arguments:
    """Cancel a character's deletion. The account's current character logs off meanwhile."""
    return _at_the_roster(account, name)


def _confirm(label: str, name: str) -> None:
    if can_ask():
        print_error(f"To delete {quoted(name)} from {label}, type the name:")
    try:
        typed = sys.stdin.readline().strip() if sys.stdin else ""
    except UnicodeDecodeError:
        typed = ""
    if not typed or typed.casefold() != name.strip().casefold():
        refuse(f"nothing was deleted: type {quoted(name)} back to confirm, or give --yes")


def _at_the_roster(label: str, name: str) -> Arguments:
    if sys.stderr.isatty():
        print_error(f"taking {label} to its roster, which can take a minute...")
    return {"account": label, "name": name}
