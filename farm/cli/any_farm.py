"""A farm for a command that logs accounts in, whether or not one is running."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from farm.cli.conventions import fail, refuse, refusing
from farm.cli.output import print_error
from farm.config.load import load_config
from farm.config.model import Config
from farm.control.client import Client, NoFarmError
from farm.control.finding import find_state_dir

UNTIL_IT_GIVES_UP = 86_400.0
"""A request's timeout. The farm gives up by itself on a silent server, and a long queue is no fault."""


@contextmanager
def any_farm(config: Config | Path, *, retry_failed: bool = False) -> Iterator[Client]:
    """The farm that is running, so that one planner counts every session, or else an idle one."""
    state_dir = find_state_dir(config, print_error) if isinstance(config, Path) else config.state_dir
    with ExitStack() as resources:
        try:
            client = resources.enter_context(Client(state_dir))
        except NoFarmError:
            # Only now are the passwords needed.
            loaded = load_config(config, os.environ) if isinstance(config, Path) else config
            resources.enter_context(_idle_farm(loaded, retry_failed=retry_failed))
            client = resources.enter_context(Client(loaded.state_dir))
        else:
            if retry_failed:
                refuse("--retry-failed: a farm is running; `farm up TARGET` tries again there")
        yield client


@contextmanager
def _idle_farm(config: Config, *, retry_failed: bool) -> Iterator[None]:
    # A plain `farm check` should not pay for importing the whole farm.
    from farm.app import Farm  # noqa: PLC0415
    from farm.cli.log import start_logging  # noqa: PLC0415
    from farm.control.lock import StartError  # noqa: PLC0415

    start_logging(logging.ERROR)
    with refusing(StartError):
        farm = Farm(config, os.environ, retry_failed=retry_failed, idle=True)
    with farm:
        yield
    if farm.failure:
        fail(farm.failure)
