"""`farm route` imports, lists, draws, records and runs routes."""

from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag, flag, refusing, wait_seconds
from farm.cli.orders import Arguments, Label, Target, Who, order
from farm.cli.output import print_error, print_json, print_line, show_table
from farm.cli.pages import write_page
from farm.config.load import load_without_passwords
from farm.model.commands.travel import RouteKind
from farm.model.wording import counted
from farm.play.steps import Point
from farm.routes.folder import RouteError, RouteFolder
from farm.routes.importing import import_route
from farm.routes.page import FRAME, describe, render_route
from farm.routes.summary import details_of, in_words, listing_of

DEFAULT_WAIT = "1h"

app = typer.Typer(
    name="route",
    help="Record, import, draw and run routes.",
    epilog="Example: farm route run fellowship:red meadow",
    no_args_is_help=True,
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The route's name.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Replace a route of that name.")]


def _folder_of(config: Path) -> RouteFolder:
    return RouteFolder.of(load_without_passwords(config, needs_accounts=False))


@order(app, "route.record", 'farm route record orla "My Main" meadow')
def record(account: Label, who: Who, name: Name) -> None:
    """Keep somebody's trail as the account hears it, until `route save`. Have the account follow, too."""


@order(app, "route.save", "farm route save meadow --kind circular")
def save(
    name: Name,
    kind: Annotated[RouteKind, typer.Option(help="How it is run.", case_sensitive=False)] = "once",
    force: ForceFlag = False,
    discard: Annotated[bool, typer.Option("--discard", help="End the recording, and write nothing.")] = False,
) -> None:
    """End a recording, and write the route's file. If that fails, the recording goes on."""


@order(app, "route.run", "farm route run fellowship:red to-town --wait")
def run(
    target: Target,
    name: Name,
    wait: Annotated[
        bool, typer.Option("--wait", help="Return at the route's end, or once something holds it up.")
    ] = False,
    timeout: Annotated[
        str | None, flag("S", f"How long --wait waits. The order stays in force. Default: {DEFAULT_WAIT}.")
    ] = None,
) -> Arguments:
    """Run a saved route, in place of any other route or leader."""
    return {"target": target, "name": name, "wait": wait_seconds(timeout, DEFAULT_WAIT, wait=wait)}


@app.command("import", epilog='Example: farm route import "Old Meadow.nav" --name meadow')
def import_nav(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A `.nav` file.", readable=False)],
    *,
    name: Annotated[str | None, flag("N", "The route's name. Default: the file's.", "--name")] = None,
    skip_commands: Annotated[
        bool, typer.Option("--skip-commands", help="Run on past plugins' commands, instead of stopping.")
    ] = False,
    force: ForceFlag = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report. This needs no config.")] = False,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Read a Virindi Tank route, and save it as one of the farm's. Its chat is never sent."""
    folder = None if dry_run else _folder_of(config)
    with refusing(RouteError):
        imported = import_route(file, folder, name=name, skip_commands=skip_commands, force=force)
    if as_json:
        print_json(imported.as_json())
        return
    print_line(f"{imported.name}: {imported.kind}, {counted(imported.waypoints, 'waypoint')}")
    print_error(*(f"warning: {warning}" for warning in imported.warnings))
    if imported.written:
        print_line(f"wrote {imported.file}")
    else:
        print_line(f"{imported.file} has it already" if imported.file else "nothing was written")


@app.command("list", epilog="Example: farm route list")
def list_routes(config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """List the saved routes, and name any file that is damaged. Needs no running farm."""
    with refusing(RouteError):
        listing = listing_of(_folder_of(config))
    if as_json:
        print_json(listing)
        return
    rows = [
        (
            *(each["name"], each["kind"], f"{each['metres']:,.0f} m", each["steps"], each["stops"] or None),
            "yes" if each["verified"] else "no: outdoors only",
        )
        for each in listing["routes"]
    ]
    if rows:
        show_table(("Route", "Kind", "Length", "Steps", "Stops", "Verified"), rows)
    else:
        print_line(f"no routes in {listing['folder']}")
    print_error(*(f"warning: {problem}" for problem in listing["problems"]))


@app.command(epilog="Example: farm route show meadow --html meadow.html")
def show(
    name: Name,
    html: Annotated[Path | None, flag("FILE", "Also write a page with its map.")] = None,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Show a route's length, and what happens along it. Needs no running farm."""
    with refusing(RouteError):
        route = _folder_of(config).load(name)
    if html:
        write_page(html, FRAME, render_route(route))
    if as_json:
        print_json(details_of(route))
    else:
        print_line(f"{route.name}: {in_words(route)}")
        steps = enumerate(route.steps, 1)
        if rows := [(number, describe(step)) for number, step in steps if not isinstance(step, Point)]:
            show_table(("Step", "What happens"), rows)
    if html:
        print_error(f"wrote {html}")
