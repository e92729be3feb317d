"""The `farm` command. A command's module is imported only when it is needed, to start quickly."""

import io
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

# Each command, in the order of `--help`, and the module whose `app` holds it or, for a group, is it.
COMMANDS = {
    "demo": "farm.cli.demo",
    "sim": "farm.cli.sim",
    "check": "farm.cli.check",
    "run": "farm.cli.run",
    "status": "farm.cli.status",
    "wait": "farm.cli.status",
    "stop": "farm.cli.steer",
    "say": "farm.cli.act",
    "tell": "farm.cli.act",
    "cmd": "farm.cli.act",
    "recall": "farm.cli.act",
    "look": "farm.cli.act",
    "options": "farm.cli.options",
    "characters": "farm.cli.characters",
    "fellowship": "farm.cli.fellowship",
    "allegiance": "farm.cli.allegiance",
    "history": "farm.cli.history",
    "decode": "farm.cli.decode",
}


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:  # noqa: ARG002
        return list(COMMANDS)

    def get_command(self, ctx: object, cmd_name: str) -> Any:  # noqa: ANN401, ARG002
        if cmd_name not in COMMANDS:
            return None
        commands = import_module(COMMANDS[cmd_name]).app
        commands.rich_markup_mode = None
        group = typer.main.get_group(commands)
        return group if group.name == cmd_name else group.commands[cmd_name]


# Typer's own tracebacks can print local variables, and those can hold passwords.
app = typer.Typer(
    cls=_LazyGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    add_completion=False,
    rich_markup_mode=None,
)


@app.callback()
def farm() -> None:
    """Run headless Asheron's Call characters and keep them in fellowships. Start with `farm demo`."""


def main() -> None:
    """Run the command that the process's arguments name."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names and chat can hold any character; a file or pipe on Windows takes only its code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="farm")
