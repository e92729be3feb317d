"""What the commands have in common: their flags, their exit codes, and how they read input or give up."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from farm.cli.output import print_error
from farm.config.durations import parse_duration

DEFAULT_CONFIG = Path("farm.toml")

ConfigFlag = Annotated[
    Path, typer.Option("--config", "-c", envvar="FARM_CONFIG", metavar="FILE", help="The farm's config file.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


def flag(metavar: str, meaning: str, *names: str, **checks: Any) -> Any:  # noqa: ANN401
    """Declare a flag that takes a value. Without `names`, it has its parameter's."""
    return typer.Option(*names, metavar=metavar, help=meaning, **checks)


def chance(value: float) -> float:
    """A flag's check that its value is a probability."""
    if not 0 <= value <= 1:
        raise typer.BadParameter(f"{value} is not a chance from 0 to 1; write 0.2 for 20%")
    return value


LossFlag = Annotated[float, flag("P", "The chance that a datagram is lost, either way.", callback=chance)]


class Exit(IntEnum):
    """The exit codes."""

    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    NO_FARM = 3


def fail(*lines: str, code: Exit = Exit.FAILED) -> NoReturn:
    """Say why on standard error and end the command."""
    print_error(*lines)
    raise typer.Exit(code)


def refuse(*lines: str) -> NoReturn:
    """End the command because its input is bad."""
    fail(*lines, code=Exit.BAD_INPUT)


@contextmanager
def refusing(*errors: type[Exception], place: str = "") -> Iterator[None]:
    """Treat these errors as bad input at `place`, which is a flag or a file."""
    try:
        yield
    except errors as error:
        refuse(f"{place}: {error}" if place else str(error))


def seconds_in(written: str | None, place: str = "--timeout") -> float:
    """Read a flag's duration, which is infinite if the flag was left out."""
    with refusing(ValueError, place=place):
        return math.inf if written is None else parse_duration(written)


def wait_seconds(timeout: str | None, default: str, *, wait: bool) -> float | None:
    """Read `--wait` and its `--timeout`, as the argument `wait` of a control command."""
    if timeout is not None and not wait:
        refuse("--timeout: needs --wait")
    return seconds_in(default if timeout is None else timeout) if wait else None


def can_ask() -> bool:
    """Whether standard input is a terminal. It is None if it was closed."""
    return sys.stdin is not None and sys.stdin.isatty()
