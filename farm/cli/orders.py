"""Giving the running farm an order, and reporting how it went for each account."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from rich.console import RenderableType

from farm.cli.conventions import Exit, fail
from farm.cli.loading import state_dir_or_exit
from farm.cli.output import print_error, print_json, print_line, show
from farm.cli.progress import progress
from farm.cli.remote import exit_on_refusal, timeout_or_exit
from farm.control.client import Client

ORDER_TIMEOUT = 180.0
_LONGEST_TIMEOUT = 7 * 86_400.0
"""ZeroMQ takes a timeout as milliseconds in 31 bits on some systems."""

Result = Mapping[str, Any]
View = Callable[[Sequence[Result]], RenderableType]
"""Renders the results that succeeded, of which there is at least one."""

Target = Annotated[
    str,
    typer.Argument(
        metavar="TARGET", help="A label, a glob, a range, tag:NAME, fellowship:NAME or all, joined by commas."
    ),
]
Label = Annotated[str, typer.Argument(metavar="LABEL", help="One account.")]
Who = Annotated[str, typer.Argument(metavar="WHO", help="An account's label or a character's name.")]


def duration_or_exit(written: str | None, flag: str) -> float | None:
    """The seconds that the flag gives, if it was given."""
    return None if written is None else timeout_or_exit(written, flag)


def lifetime_or_exit(written: str | None) -> float | None:
    """The seconds that `--for` gives, if it was given."""
    seconds = duration_or_exit(written, "--for")
    if seconds == 0:
        fail(Exit.BAD_INPUT, "--for: must be longer than 0; leave it out to set no end")
    return seconds


def ask(config: Path, command: str, **arguments: object) -> Mapping[str, Any]:
    """The farm's answer to a command. Arguments that are None are left out."""
    given = {key: value for key, value in arguments.items() if value is not None}
    with (
        exit_on_refusal(),
        Client(state_dir_or_exit(config)) as client,
        progress("waiting for the farm and the server"),
    ):
        waiting = cast("float", given.get("wait", 0)) + _turns(client, cast("float", given.get("stagger", 0)))
        timeout = min(ORDER_TIMEOUT + waiting, _LONGEST_TIMEOUT)
        return cast("Mapping[str, Any]", client.request(command, given, timeout))


def report(answer: Mapping[str, Any], *, as_json: bool, view: View | None = None) -> None:
    """Print an order's results, and end with exit code 1 if any failed.

    Without a `view`, each is a line. Failures go to standard error.
    """
    results = answer["results"]
    failed = [result for result in results if not result["ok"]]
    succeeded = [result for result in results if result["ok"]]
    if as_json:
        print_json(answer)
    else:
        _print_successes(succeeded, view)
        sys.stdout.flush()
        for result in failed:
            print_error(_line(result, f"failed: {result['detail']}"))
    if failed:
        raise typer.Exit(Exit.FAILED)


def _turns(client: Client, stagger: float) -> float:
    """Long enough for every account's turn. Only the farm knows how many a target picks."""
    if not stagger:
        return 0
    status = cast("Mapping[str, Any]", client.request("status"))
    return stagger * len(status["accounts"])


def _print_successes(results: Sequence[Result], view: View | None) -> None:
    if view and results:
        show(view(results))
        return
    for result in results:
        # A server command's answer is worth more than the word that it was answered.
        for text in result.get("lines") or [result["detail"]]:
            for line in text.rstrip("\n").split("\n"):
                print_line(_line(result, line))


def _line(result: Result, text: str) -> str:
    return text if result["account"] is None else f"{result['account']}: {text}"
