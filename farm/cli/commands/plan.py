"""`farm fellowship plan`: the timetable, worked out from the config alone."""

from datetime import timedelta
from time import time
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.output import print_error, print_json, print_line
from farm.cli.remote import timeout_or_exit
from farm.config.problems import ConfigError

EXAMPLE = "Example: farm fellowship plan --next 2d"

_SHORTEST = timedelta(minutes=1)
_LONGEST = timedelta(days=366)


def plan(
    ahead: Annotated[str, typer.Option("--next", metavar="D", help="How far to look ahead.")] = "7d",
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Show which fellowship is on when, and with whom. Needs no running farm and no passwords."""
    # Imported here, so that the other commands of the group start without pydantic and the message layouts.
    from farm.cli.views.plan import plan_lines, plan_report  # noqa: PLC0415
    from farm.config.load import load_without_passwords  # noqa: PLC0415
    from farm.config.timeline import timeline  # noqa: PLC0415

    seconds = timeout_or_exit(ahead, "--next")
    if not _SHORTEST.total_seconds() <= seconds <= _LONGEST.total_seconds():
        fail(Exit.BAD_INPUT, f"--next: must be from 1m to {_LONGEST.days}d, such as 7d")
    try:
        loaded = load_without_passwords(config)
    except ConfigError as error:
        fail(Exit.BAD_INPUT, *error.lines)
    for warning in loaded.warnings:
        print_error(warning)
    now = time()
    start = now - now % _SHORTEST.total_seconds()
    intervals = timeline(loaded, start, start + seconds)
    if as_json:
        print_json(plan_report(loaded, intervals))
    elif loaded.fellowships:
        for line in plan_lines(loaded, intervals):
            print_line(line)
    else:
        print_error(f"{config} has no fellowships; add a [fellowships.NAME] table to it")
