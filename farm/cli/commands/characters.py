"""`farm characters`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.orders import Label, Target, ask, report
from farm.cli.output import print_error
from farm.cli.views.results import render_rosters
from farm.config.problems import quoted

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The character's name.")]

app = typer.Typer(
    name="characters",
    help="List, select, create, delete and restore characters.",
    epilog="Example: farm characters list",
    no_args_is_help=True,
)


@app.command("list", epilog="Example: farm characters list tag:mages")
def list_characters(
    target: Target = "all", config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False
) -> None:
    """Show each account's roster."""
    report(ask(config, "characters.list", target=target), as_json=as_json, view=render_rosters)


@app.command(epilog="Example: farm characters select orla 'Orla Packs'")
def select(label: Label, name: _Name, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Choose the character that an account plays. The choice is stored."""
    report(ask(config, "characters.select", account=label, name=name), as_json=as_json)


@app.command(epilog="Example: farm characters create orla 'Orla Packs'")
def create(label: Label, name: _Name, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Make a character. The one that is playing logs off for the while."""
    _change_roster(config, "characters.create", label, name, as_json=as_json)


@app.command(epilog="Example: farm characters delete orla 'Orla Packs'")
def delete(
    label: Label,
    name: _Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for the name to be typed back.")] = False,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Delete a character, once its name is typed back. The one that is playing logs off for the while."""
    if not yes:
        _confirm(label, name)
    _change_roster(config, "characters.delete", label, name, as_json=as_json)


@app.command(epilog="Example: farm characters restore orla 'Orla Packs'")
def restore(
    label: Label, name: _Name, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False
) -> None:
    """Bring back a character that is being deleted. The one that is playing logs off for the while."""
    _change_roster(config, "characters.restore", label, name, as_json=as_json)


def _confirm(label: str, name: str) -> None:
    if sys.stdin.isatty():
        print_error(f"To delete {quoted(name)} from {label}, type the name:")
    try:
        typed = sys.stdin.readline().strip()
    except UnicodeDecodeError:
        typed = ""
    if not typed or typed.casefold() != name.strip().casefold():
        fail(Exit.BAD_INPUT, f"nothing was deleted: type {quoted(name)} back to confirm, or give --yes")


def _change_roster(config: Path, command: str, label: str, name: str, *, as_json: bool) -> None:
    if sys.stderr.isatty():
        print_error(f"taking {label} to its roster, which can take a minute...")
    report(ask(config, command, account=label, name=name), as_json=as_json)
