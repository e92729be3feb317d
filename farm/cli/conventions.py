"""What every command has in common: its flags, its exit codes and how it gives up."""

from enum import IntEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from farm.cli.terminal import print_error

DEFAULT_CONFIG = Path("farm.toml")

ConfigFlag = Annotated[
    Path, typer.Option("--config", "-c", envvar="FARM_CONFIG", metavar="FILE", help="The farm's config file.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


class Exit(IntEnum):
    """The exit codes."""

    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    NO_FARM = 3


def fail(code: Exit, *lines: str) -> NoReturn:
    """Say why on standard error and end the command."""
    for line in lines:
        print_error(line)
    raise typer.Exit(code)
