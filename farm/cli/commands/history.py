"""`farm history`: the stored events, as a table, JSON or CSV."""

import csv
import json
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy import Engine

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.loading import state_dir_or_exit
from farm.cli.output import print_error, print_json, print_line, printable
from farm.cli.views.events import columns, event_row, kinds_or_exit
from farm.config.durations import parse_duration
from farm.config.load import load_directory
from farm.config.problems import ConfigError
from farm.config.targets import TargetError
from farm.history.database import HistoryError, NoHistoryError, reading
from farm.history.queries import (
    Filter,
    StoredEvent,
    Subjects,
    read_events,
    recorded_accounts,
    recorded_fellowships,
    summarize,
)
from farm.model.events import stored_kinds

_FORMULA_STARTS = ("=", "+", "-", "@")

app = typer.Typer()


@app.command(epilog="Example: farm history --account 'hand*' --kind option_flush --since 2h")
def history(
    *,
    config: ConfigFlag = DEFAULT_CONFIG,
    account: Annotated[
        list[str] | None,
        typer.Option(metavar="TARGET", help="Only these accounts: a label, a glob, tag:NAME."),
    ] = None,
    fellowship: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this fellowship, or this pool's parts.")
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option(metavar="K", help=f"Only these kinds: {', '.join(stored_kinds())}.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="D", help="Only the last D, such as 90s or 7d.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="D", help="Only up to D ago.")] = None,
    last: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=10**9, help="Only the last N that match.")
    ] = None,
    as_json: JsonFlag = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for spreadsheets.")] = False,
) -> None:
    """Print what happened, oldest first. Needs no running farm."""
    if as_json and as_csv:
        fail(Exit.BAD_INPUT, "give --json or --csv, not both")
    now = time.time()
    start, end = _moment(since, "--since", now), _moment(until, "--until", now)
    if start is not None and end is not None and start > end:
        fail(Exit.BAD_INPUT, "--since must be longer ago than --until, as in --since 8h --until 2h")
    wanted = Filter(kinds=kinds_or_exit(kind or (), stored_kinds()), since=start, until=end)
    try:
        with reading(state_dir_or_exit(config)) as engine:
            if account or fellowship:
                wanted = _narrowed(wanted, engine, config, account or (), fellowship or ())
            events = read_events(engine, wanted, last)
            if as_json:
                _print_json_lines(events)
            elif as_csv:
                _print_csv(events)
            else:
                _print_table(events, wanted.accounts or recorded_accounts(engine))
    except NoHistoryError as error:
        print_error(str(error))
    except HistoryError as error:
        fail(Exit.BAD_INPUT, str(error))
    # Typer ends quietly on a closed pipe, but only if it is met here and not as the interpreter exits.
    sys.stdout.flush()


def _moment(ago: str | None, flag: str, now: float) -> float | None:
    try:
        return None if ago is None else now - parse_duration(ago)
    except ValueError as error:
        fail(Exit.BAD_INPUT, f"{flag}: {error}")


def _narrowed(
    wanted: Filter, engine: Engine, config: Path, targets: Sequence[str], names: Sequence[str]
) -> Filter:
    """Narrow the filter to accounts and fellowships, found in the config or known only to history."""
    try:
        subjects = Subjects(load_directory(config), recorded_accounts(engine), recorded_fellowships(engine))
    except ConfigError as error:
        fail(Exit.BAD_INPUT, *error.lines)
    try:
        accounts = subjects.accounts(",".join(targets)) if targets else []
    except TargetError as error:
        fail(Exit.BAD_INPUT, f"--account: {error}")
    try:
        fellowships = [each for name in names for each in subjects.fellowships(name)]
    except TargetError as error:
        fail(Exit.BAD_INPUT, f"--fellowship: {error}")
    return replace(wanted, accounts=accounts, fellowships=fellowships)


def _print_json_lines(events: Iterable[StoredEvent]) -> None:
    for event in events:
        print_json(event.as_json())


def _print_csv(events: Iterable[StoredEvent]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(StoredEvent._fields)
    writer.writerows(map(_csv_cell, event.as_json().values()) for event in events)


def _csv_cell(value: object) -> object:
    """The value in a form that neither a spreadsheet nor a terminal obeys."""
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return value


def _print_table(events: Iterable[StoredEvent], accounts: Iterable[str]) -> None:
    """Print each row as it is read, which is why the widths are worked out beforehand."""
    account_width = max(map(len, ["Account", *accounts]))
    event = None
    for place, event in enumerate(events):
        if not place:
            print_line(columns("Time", "Account", "Kind", "What happened", account_width))
        print_line(event_row(event.time, event.account, event.kind, summarize(event), account_width))
    if event is None:
        print_error("no events match")
