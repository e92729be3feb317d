"""What every command has in common: its flags, its exit codes and how it gives up."""

from enum import IntEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from farm.cli.output import print_error

DEFAULT_CONFIG = Path("farm.toml")

ConfigFlag = Annotated[
    Path, typer.Option("--config", "-c", envvar="FARM_CONFIG", metavar="FILE", help="The farm's config file.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


def chance(value: float) -> float:
    """A flag's check that its value is a probability."""
    if not 0 <= value <= 1:
        raise typer.BadParameter(f"{value} is not a chance from 0 to 1; write 0.2 for 20%")
    return value


LossFlag = Annotated[
    float, typer.Option(callback=chance, metavar="P", help="The chance that a datagram is lost, either way.")
]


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
