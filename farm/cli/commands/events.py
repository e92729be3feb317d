"""`farm events`: a running farm's events as they happen."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.loading import state_dir_or_exit
from farm.cli.output import print_error, print_json, print_line
from farm.cli.remote import exit_on_refusal
from farm.cli.views.events import event_row, kinds_or_exit
from farm.config.load import load_directory
from farm.config.problems import ConfigError
from farm.config.targets import TargetError
from farm.control.client import Client
from farm.control.events import MISSED
from farm.control.subscriber import Subscriber
from farm.history.queries import Subjects
from farm.model.events import KINDS, event_from

_KINDS = [kind for kind in KINDS if kind != MISSED]

app = typer.Typer()


@app.command(epilog="Example: farm events --account tag:mages --kind tell,chat")
def events(
    *,
    config: ConfigFlag = DEFAULT_CONFIG,
    account: Annotated[
        list[str] | None,
        typer.Option(metavar="TARGET", help="Only these accounts: a label, a glob, tag:NAME."),
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option(metavar="K", help=f"Only these kinds: {', '.join(_KINDS)}.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print what happens, as it happens, until Ctrl-C."""
    kinds = kinds_or_exit(kind or (), _KINDS)
    state_dir = state_dir_or_exit(config)
    with suppress(KeyboardInterrupt), exit_on_refusal():
        labels = _labels(state_dir)
        if account:
            labels = _picked(config, account, labels)
        width = max(map(len, labels), default=0)
        with Subscriber(state_dir, kinds) as subscriber:
            print_error(f"following the farm (pid {subscriber.endpoint.pid}); Ctrl-C ends this")
            for event in iter(subscriber.receive, None):
                if account and event["account"] not in labels and event["kind"] != MISSED:
                    continue
                if as_json:
                    print_json(event)
                else:
                    print_line(_row(event, width))
                sys.stdout.flush()


def _labels(state_dir: Path) -> set[str]:
    with Client(state_dir) as client:
        status = cast("Mapping[str, Any]", client.request("status"))
    return {account["account"] for account in status["accounts"]}


def _picked(config: Path, targets: Sequence[str], running: Iterable[str]) -> set[str]:
    """The labels that the targets pick, in the config or among those that only the running farm has."""
    try:
        return set(Subjects(load_directory(config), running, ()).accounts(",".join(targets)))
    except ConfigError as error:
        fail(Exit.BAD_INPUT, *error.lines)
    except TargetError as error:
        fail(Exit.BAD_INPUT, f"--account: {error}")


def _row(published: Mapping[str, Any], account_width: int) -> str:
    event = event_from(published)
    return event_row(event.time.timestamp(), event.account, event.kind, event.summary(), account_width)
