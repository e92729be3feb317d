"""Makes the commands that give the running farm an order, and report how it went for each account."""

import sys
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import RenderableType

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, flag, refuse, seconds_in
from farm.cli.output import print_error, print_json, print_line, progress, show
from farm.control.client import ORDER_TIMEOUT, Client
from farm.control.finding import find_state_dir
from farm.model.commands.verb import Argument, Declaration

_LONGEST_TIMEOUT = 7 * 86_400.0
"""ZeroMQ takes a timeout as milliseconds in 31 bits on some systems."""

Arguments = Mapping[str, object]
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
StaggerFlag = Annotated[str | None, flag("D", "The time between one account and the next, such as 2s.")]

Prepare = Callable[..., Arguments | None]


def order(app: typer.Typer, name: str, example: str, view: View | None = None) -> Callable[[Prepare], None]:
    """Add a command to `app` that sends the control command `name`, and takes `--config` and `--json`.

    The function gives the help and the parameters. Those are sent as the arguments, unless it returns others.
    `stagger` and `duration` are written as durations, and sent in seconds.
    """

    def add(prepare: Prepare) -> None:
        def run(config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False, **given: object) -> None:
            print_results(ask(config, name, **_in_seconds(prepare(**given) or given)), view, as_json=as_json)

        *shared, _given = signature(run).parameters.values()
        _set_parameters(run, [*signature(prepare).parameters.values(), *shared])
        app.command(name.rpartition(".")[2], help=prepare.__doc__, epilog=f"Example: {example}")(run)

    return add


def add_verb(app: typer.Typer, verb: Declaration, view: View | None) -> None:
    """Add a declared verb's command. Its required fields are arguments, and the others are flags."""

    def prepare(text: str | None = None, **_others: object) -> None:
        if text is not None and not text.strip():
            refuse("TEXT: is empty; give something to say")

    parameters = [_parameter("target", Target), *map(_parameter_for, verb.arguments)]
    if verb.staggered:
        parameters.append(_parameter("stagger", StaggerFlag, None))
    _set_parameters(prepare, parameters)
    prepare.__doc__ = (verb.command.__doc__ or "").partition("\n")[0]
    order(app, verb.name, str(verb.example), view)(prepare)


def _parameter_for(field: Argument) -> Parameter:
    spelling = field.name.replace("_", "-")
    if field.required:
        argument = typer.Argument(metavar=spelling.upper(), help=field.help, case_sensitive=False)
        return _parameter(field.name, Annotated[field.type, argument])
    option = typer.Option(
        f"--{spelling}/--no-{spelling}" if field.default is True else f"--{spelling}",
        help=field.help,
        case_sensitive=False,
    )
    return _parameter(field.name, Annotated[field.type, option], field.default)


def _parameter(name: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation, default=default)


def _set_parameters(function: Callable[..., object], parameters: Sequence[Parameter]) -> None:
    """Have Typer see these parameters in place of the function's own."""
    vars(function)["__signature__"] = Signature(parameters)


def _in_seconds(arguments: Arguments) -> Arguments:
    seconds = {
        name: seconds_in(str(written), place)
        for name, place in {"stagger": "--stagger", "duration": "--for"}.items()
        if (written := arguments.get(name)) is not None
    }
    if seconds.get("duration") == 0:
        refuse("--for: must be longer than 0; leave it out to set no end")
    return {**arguments, **seconds}


def ask(config: Path, command: str, /, **arguments: object) -> Any:  # noqa: ANN401
    """The farm's answer to a command. Arguments that are None are left out."""
    given: dict[str, Any] = {key: value for key, value in arguments.items() if value is not None}
    # A reload lists the config's problems itself.
    state_dir = find_state_dir(config, (lambda _: None) if command == "reload" else print_error)
    with (
        Client(state_dir) as client,
        progress("waiting for the farm and the server"),
    ):
        waiting = given.get("wait", 0)
        if stagger := given.get("stagger"):
            # Allow for every account's turn: only the farm knows how many a target picks.
            waiting += stagger * len(client.request("status")["accounts"])
        return client.request(command, given, min(ORDER_TIMEOUT + waiting, _LONGEST_TIMEOUT))


def print_results(answer: Mapping[str, Any], view: View | None, *, as_json: bool) -> None:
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
        print_error(*(_line(result, f"failed: {result['detail']}") for result in failed))
    if failed:
        raise typer.Exit(Exit.FAILED)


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
