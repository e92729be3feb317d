"""Reading the config for a command, which ends with exit code 2 if it cannot be used.

The loader is imported only by the function that needs it: `farm status` starts without pydantic.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from farm.cli.conventions import Exit, fail
from farm.cli.output import print_error
from farm.config.files import state_dir_of
from farm.config.problems import ConfigError

if TYPE_CHECKING:
    from farm.config.model import Config


def config_or_exit(path: Path) -> "Config":
    """The whole config, with its passwords. Its warnings go to standard error."""
    from farm.behaviours.loading import load_behaviours  # noqa: PLC0415
    from farm.config.load import load_config  # noqa: PLC0415

    with _exit_on_bad_config():
        config = load_config(path, os.environ, load_behaviours)
    for warning in config.warnings:
        print_error(warning)
    return config


def state_dir_or_exit(path: Path) -> Path:
    """The config's state folder. Needs no passwords."""
    with _exit_on_bad_config():
        return state_dir_of(path)


@contextmanager
def _exit_on_bad_config() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        fail(Exit.BAD_INPUT, *error.lines)
