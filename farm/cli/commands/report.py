"""`farm report`: what each character and fellowship did in a stretch of time."""

import time
from datetime import tzinfo
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.commands.events import SinceFlag, UntilFlag, config_if_sound, window_of, zone_of
from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag, flag, refuse
from farm.cli.output import print_error, print_json, print_line, show_table
from farm.cli.pages import write_page
from farm.control.finding import find_state_dir
from farm.control.lock import is_locked
from farm.history.database import HistoryError, NoHistoryError, reading
from farm.model.wording import counted
from farm.report import text
from farm.report.building import build_report, window_from
from farm.report.model import Report
from farm.report.page import FRAME, render_page

_MOST_CONVERSATIONS = 20
_MOST_LINES = 10
_MOST_SPOILS = 12

app = typer.Typer()


@app.command(epilog="Example: farm report --since 20:00 --html evening.html")
def report(
    *,
    config: ConfigFlag = DEFAULT_CONFIG,
    since: SinceFlag = None,
    until: UntilFlag = None,
    html: Annotated[Path | None, flag("FILE", "Also write a page with a timeline for each account.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Sum up what each character and fellowship did in the last day, or as asked. Needs no running farm."""
    state_dir, declared, now = find_state_dir(config, print_error), config_if_sound(config), time.time()
    zone = zone_of(declared)
    start, end = window_from(*window_of(since, until, now, zone), now)
    if start > end:
        refuse(f"--since: {text.clock(start, zone, '%Y-%m-%d %H:%M %Z')} is in the future")
    running = is_locked(state_dir)
    try:
        with reading(state_dir) as engine:
            accounts = declared.accounts if declared else ()
            built = build_report(engine, start, end, running=running, accounts=accounts)
    except NoHistoryError as error:
        print_error(str(error))
        built = Report(start, end)
    except HistoryError as error:
        refuse(str(error))
    if html:
        write_page(html, FRAME, render_page(built, zone))
    if as_json:
        print_json(built.as_json())
    else:
        _print(built, zone)
        if running and built.killed and end == now:
            print_error("XP, kills and loot of the last 5 minutes may not be in yet; `farm top` has them")
    if html:
        print_error(f"wrote {html}")


def _print(built: Report, zone: tzinfo | None) -> None:
    print_line(text.period(built, zone), text.totals(built))
    if built.characters:
        print_line("")
        show_table(text.CHARACTER_HEADINGS, map(text.character_cells, built.characters))
    if troubles := list(text.troubles(built)):
        print_line("", *troubles)
    if built.fellowships:
        print_line("")
        show_table(text.FELLOWSHIP_HEADINGS, map(text.fellowship_cells, built.fellowships))
    if hunters := text.hunt_rows(built):
        print_line("")
        show_table(text.HUNT_HEADINGS, hunters)
        print_line("", *text.spoils(built, _MOST_SPOILS))
    latest = built.conversations[-_MOST_CONVERSATIONS:]
    for each in latest:
        print_line("", f"{each.other} with {each.character} ({counted(len(each.lines), 'tell')})")
        for line in each.lines[-_MOST_LINES:]:
            print_line(f"  {text.clock(line.time, zone)}  {each.speaker(line)}: {line.text}")
    shown = sum(min(len(each.lines), _MOST_LINES) for each in latest)
    if earlier := sum(len(each.lines) for each in built.conversations) - shown:
        print_line("", f"Not shown: {counted(earlier, 'earlier tell')}. --html and --json have them all.")
