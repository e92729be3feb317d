"""What the commands that talk to a running farm have in common."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from farm.cli.conventions import Exit, fail
from farm.config.durations import parse_duration
from farm.control.client import NoFarmError
from farm.control.protocol import RequestError


@contextmanager
def exit_on_refusal() -> Iterator[None]:
    """End the command with exit code 3 if there is no farm, or with the farm's own code if it refuses."""
    try:
        yield
    except NoFarmError as error:
        fail(Exit.NO_FARM, str(error))
    except RequestError as error:
        fail(Exit(error.code), *str(error).split("\n"))


def timeout_or_exit(written: str | None, flag: str = "--timeout") -> float:
    """The seconds that the flag gives: infinity if it was left out."""
    try:
        return math.inf if written is None else parse_duration(written)
    except ValueError as error:
        fail(Exit.BAD_INPUT, f"{flag}: {error}")
