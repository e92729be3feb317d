"""`farm check --online`: asking a farm to look at each account's roster, and showing what it found."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, cast

from farm.cli.conventions import Exit, fail
from farm.cli.output import print_error, print_line, show, table
from farm.cli.progress import progress
from farm.cli.remote import exit_on_refusal
from farm.config.model import Config
from farm.control.client import Client, NoFarmError

Verdicts = Mapping[str, Mapping[str, Any]]
"""By label, in the file's order."""

# The farm gives up by itself on a server that has stopped answering. A long queue is no fault.
_TIMEOUT = 86_400.0
_NOT_LOADED: Mapping[str, object] = {
    "verdict": "skipped",
    "detail": "the running farm does not have it; `farm reload` adds it",
    "characters": None,
    "picks": [],
    "warning": None,
}


def survey(config: Config, *, retry_failed: bool) -> Verdicts:
    """Ask a farm to look at each account's roster, and return the verdicts."""
    with exit_on_refusal(), _a_farm(config, retry_failed=retry_failed) as client, progress("logging in"):
        answer = cast("Mapping[str, Any]", client.request("characters.check", timeout=_TIMEOUT))
    found = {result["account"]: {key: result[key] for key in _NOT_LOADED} for result in answer["results"]}
    return {label: found.get(label, _NOT_LOADED) for label in config.accounts}


def failed_in(verdicts: Verdicts) -> bool:
    """Whether any account failed."""
    return any(each["verdict"] == "failed" for each in verdicts.values())


def show_verdicts(config: Config, verdicts: Verdicts) -> None:
    """Print a row for each account, the warnings, and the totals."""
    rows = [
        (label, config.accounts[label].login, each["verdict"], _names(each["characters"]), each["detail"])
        for label, each in verdicts.items()
    ]
    show(table(("Account", "Login", "Result", "Characters", "Detail"), rows))
    for warning in config.warnings:
        print_error(warning)
    for label, each in verdicts.items():
        if each["warning"]:
            print_error(f"{label}: warning: {each['warning']}")
    totals = Counter(each["verdict"] for each in verdicts.values())
    print_line(", ".join(f"{totals[verdict]} {verdict}" for verdict in ("passed", "failed", "skipped")))


def _names(characters: list[Mapping[str, Any]] | None) -> str | None:
    if characters is None:
        return None
    names = (each["name"] + (" (being deleted)" if each["deleting"] else "") for each in characters)
    return ", ".join(names) or "(none)"


@contextmanager
def _a_farm(config: Config, *, retry_failed: bool) -> Iterator[Client]:
    """The farm that is running, so that one planner counts every session, or else an idle one."""
    with ExitStack() as resources:
        try:
            client = resources.enter_context(Client(config.state_dir))
        except NoFarmError:
            resources.enter_context(_idle_farm(config, retry_failed=retry_failed))
            client = resources.enter_context(Client(config.state_dir))
        else:
            if retry_failed:
                fail(Exit.BAD_INPUT, "--retry-failed: a farm is running; `farm up TARGET` tries again there")
        yield client


@contextmanager
def _idle_farm(config: Config, *, retry_failed: bool) -> Iterator[None]:
    # A plain `farm check` should not pay for importing the whole farm.
    from farm.app import Farm  # noqa: PLC0415
    from farm.cli.foreground import start_logging  # noqa: PLC0415
    from farm.control.lock import StartError  # noqa: PLC0415

    start_logging(logging.ERROR)
    try:
        farm = Farm(config, os.environ, retry_failed=retry_failed, idle=True)
    except StartError as error:
        fail(Exit.BAD_INPUT, str(error))
    with farm:
        yield
    if farm.failure:
        fail(Exit.FAILED, farm.failure)
