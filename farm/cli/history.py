"""`farm history`."""

import csv
import json
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.loading import state_dir_or_exit
from farm.cli.terminal import print_error, print_json, print_line, printable
from farm.config.durations import parse_duration
from farm.config.load import load_directory
from farm.config.problems import ConfigError, quoted, suggestion
from farm.config.targets import TargetError
from farm.history.database import HistoryError, NoHistoryError, reading
from farm.history.entry import Kind
from farm.history.queries import Event, Filter, read_events, recorded_accounts
from farm.history.summaries import summarize

_KIND_WIDTH = max(map(len, Kind))
_FORMULA_STARTS = ("=", "+", "-", "@")

app = typer.Typer()


@app.command(epilog="Example: farm history --account 'hand*' --kind option_flush --since 2h")
def history(
    config: ConfigFlag = DEFAULT_CONFIG,
    account: Annotated[
        list[str] | None,
        typer.Option(metavar="TARGET", help="Only these accounts: a label, a glob, tag:NAME."),
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option(metavar="K", help=f"Only these kinds: {', '.join(Kind)}.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="D", help="Only the last D, such as 90s or 7d.")
    ] = None,
    as_json: JsonFlag = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for spreadsheets.")] = False,
) -> None:
    """Print what happened, oldest first. Needs no running farm."""
    if as_json and as_csv:
        fail(Exit.BAD_INPUT, "give --json or --csv, not both")
    wanted = Filter(kinds=_kinds(kind or ()), since=None if since is None else _moment(since))
    try:
        with reading(state_dir_or_exit(config)) as engine:
            if account:
                wanted = replace(wanted, accounts=_labels(config, account, recorded_accounts(engine)))
            events = read_events(engine, wanted)
            if as_json:
                _print_json_lines(events)
            elif as_csv:
                _print_csv(events)
            else:
                _print_summaries(
                    events, max(map(len, wanted.accounts or recorded_accounts(engine)), default=0)
                )
    except NoHistoryError as error:
        print_error(str(error))
    except HistoryError as error:
        fail(Exit.BAD_INPUT, str(error))
    # Typer ends quietly on a closed pipe, but only if it is met here and not as the interpreter exits.
    sys.stdout.flush()


def _kinds(written: Iterable[str]) -> list[str]:
    kinds = [kind.strip().lower() for value in written for kind in value.split(",")]
    for kind in kinds:
        if kind not in set(Kind):
            way_out = suggestion(kind, Kind) or f"; the kinds are {', '.join(Kind)}"
            fail(Exit.BAD_INPUT, f"--kind: unknown kind {quoted(kind)}{way_out}")
    return kinds


def _moment(since: str) -> float:
    try:
        return time.time() - parse_duration(since)
    except ValueError as error:
        fail(Exit.BAD_INPUT, f"--since: {error}")


def _labels(config: Path, targets: Sequence[str], recorded: Iterable[str]) -> list[str]:
    """The accounts that the targets pick, among those in the config and those that only history knows."""
    try:
        directory = load_directory(config)
        everyone = replace(directory, tags={**dict.fromkeys(recorded, ()), **directory.tags})
        return everyone.resolve(",".join(targets))
    except ConfigError as error:
        fail(Exit.BAD_INPUT, *error.lines)
    except TargetError as error:
        fail(Exit.BAD_INPUT, f"--account: {error}")


def _print_json_lines(events: Iterable[Event]) -> None:
    for event in events:
        print_json(event.as_json())


def _print_csv(events: Iterable[Event]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(Event._fields)
    writer.writerows(map(_csv_cell, event.as_json().values()) for event in events)


def _csv_cell(value: object) -> object:
    """The value in a form that neither a spreadsheet nor a terminal obeys."""
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return value


def _print_summaries(events: Iterable[Event], account_width: int) -> None:
    event = None
    for event in events:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.time))
        print_line(
            f"{when}  {event.account or '':{account_width}}  {event.kind:{_KIND_WIDTH}}  {summarize(event)}"
        )
    if event is None:
        print_error("no events match")
