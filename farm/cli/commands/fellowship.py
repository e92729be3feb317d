"""`farm fellowship` shows fellowships, and overrides what the config wants of them."""

from datetime import timedelta
from time import time
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag, flag, refuse, seconds_in
from farm.cli.orders import Target, Who, ask, order
from farm.cli.output import print_error, print_json, print_line, show
from farm.cli.views.results import render_fellowships
from farm.config.limits import LimitError
from farm.model.wording import zone_named

_Name = Annotated[str, typer.Argument(metavar="NAME", help="A fellowship of the config.")]
_ForFlag = Annotated[
    str | None,
    flag("D", "End the override after this long. Default: at the schedule's next boundary.", "--for"),
]

app = typer.Typer(
    name="fellowship",
    help="Show fellowships, and override what the config wants of them.",
    epilog='Example: farm fellowship recruit red "My Main" --for 2h',
    no_args_is_help=True,
)

_MINUTE = 60
_MOST_DAYS = 366


@app.command(epilog="Example: farm fellowship status red")
def status(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Only this fellowship.")] = None,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Show fellowships with their members, guests, empty seats and overrides.

    It gives each member's level and vitals, and says who makes the sharing of XP uneven or stops it.
    """
    answer = ask(config, "fellowship.status", name=name)
    if as_json:
        print_json(answer)
    elif answer["fellowships"]:
        show(render_fellowships(answer["fellowships"], zone_named(answer.get("timezone"))))
    else:
        print_error("the farm has no fellowships; add a [fellowships.NAME] table to its config")


@app.command(epilog="Example: farm fellowship plan --next 2d")
def plan(
    ahead: Annotated[str, flag("D", "How far to look ahead.", "--next")] = "7d",
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Show who is online when, in which fellowship, and who waits. Needs no running farm or passwords."""
    # Imported here, so that the other commands of the group start without pydantic and the message layouts.
    from farm.cli.views.plan import has_timetable, plan_lines, plan_report  # noqa: PLC0415
    from farm.config.load import load_without_passwords  # noqa: PLC0415
    from farm.config.timeline import timeline  # noqa: PLC0415

    seconds = seconds_in(ahead, "--next")
    if not _MINUTE <= seconds <= timedelta(days=_MOST_DAYS).total_seconds():
        refuse(f"--next: must be from 1m to {_MOST_DAYS}d, such as 7d")
    loaded = load_without_passwords(config)
    print_error(*loaded.warnings)
    now = time()
    start = now - now % _MINUTE
    try:
        intervals = timeline(loaded, start, start + seconds)
    except LimitError as error:
        refuse(f"{config}: {error}")
    if as_json:
        print_json(plan_report(loaded, intervals))
    elif has_timetable(loaded):
        print_line(*plan_lines(loaded, intervals))
    else:
        print_error(f"{config} has no fellowships, populations or schedules; add a [fellowships.NAME] table")


@order(app, "fellowship.form", "farm fellowship form red")
def form(name: _Name, duration: _ForFlag = None) -> None:
    """Form a fellowship and keep it formed, whatever its schedule says."""


@order(app, "fellowship.disband", "farm fellowship disband red --for 30m")
def disband(name: _Name, duration: _ForFlag = None) -> None:
    """Disband a fellowship and keep it apart."""


@order(app, "fellowship.auto", "farm fellowship auto red")
def auto(name: _Name) -> None:
    """End a fellowship's overrides, so that it follows the config again."""


@order(app, "fellowship.recruit", 'farm fellowship recruit red "My Main"')
def recruit(name: _Name, who: Who, duration: _ForFlag = None) -> None:
    """Give someone a seat in a fellowship."""


@order(app, "fellowship.dismiss", "farm fellowship dismiss red hand03 --for 1h")
def dismiss(name: _Name, who: Who, duration: _ForFlag = None) -> None:
    """Dismiss someone from a fellowship, and keep them out."""


@order(app, "fellowship.leader", "farm fellowship leader red pell")
def leader(name: _Name, who: Who, duration: _ForFlag = None) -> None:
    """Hand the lead to a member."""


@order(app, "fellowship.quit", "farm fellowship quit hand01..hand03")
def quit_fellowship(target: Target, duration: _ForFlag = None) -> None:
    """Have accounts leave their fellowships and stay out."""
