"""`farm items find` searches the stored items, and `refresh` renews them. `list` is a declared verb."""

import time
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag, flag, refuse
from farm.cli.orders import Target, print_results
from farm.cli.output import print_csv, print_error, print_json, progress, show_table
from farm.cli.views import found_items
from farm.control.finding import find_state_dir
from farm.model.stored_items import FoundItem, StoredItem

ROWS_IN_A_TABLE = 100

app = typer.Typer(
    name="items",
    help="List a character's items, and search those of all characters.",
    epilog='Example: farm items find "prismatic taper"',
    no_args_is_help=True,
)


@app.command(epilog='Example: farm items find helm --where "armour >= 300 and wield_level <= 100"')
def find(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="Words of the name, the kind or a spell. Default: any item."),
    ] = None,
    *,
    config: ConfigFlag = DEFAULT_CONFIG,
    where: Annotated[str | None, flag("EXPR", "What must hold of its properties.")] = None,
    limit: Annotated[
        int | None, flag("N", f"At most N items. Default: {ROWS_IN_A_TABLE} in a table.", min=1, max=10**9)
    ] = None,
    as_json: JsonFlag = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for spreadsheets.")] = False,
) -> None:
    """Search the items of every character that the farm has played. Needs no running farm."""
    # SQLAlchemy is slow to import, and the group's other commands have no use for it.
    from farm.history.database import HistoryError, NoHistoryError  # noqa: PLC0415
    from farm.history.items.expression import QueryError  # noqa: PLC0415
    from farm.history.items.search import Found, find_items  # noqa: PLC0415

    if as_json and as_csv:
        refuse("give --json or --csv, not both")
    limit = limit or (None if as_json or as_csv else ROWS_IN_A_TABLE)
    try:
        found = find_items(
            find_state_dir(config, print_error), " ".join(text or ()), where, time.time(), limit
        )
    except NoHistoryError as error:
        print_error(str(error))
        found = Found([])
    except (HistoryError, QueryError) as error:
        refuse(str(error))
    if as_json:
        print_json(found.as_json())
        return
    if as_csv:
        columns = [*FoundItem.__annotations__, *StoredItem.__annotations__]
        print_csv(columns, ([getattr(item, name) for name in columns] for item in found.items))
    elif found.items:
        show_table(found_items.HEADINGS, map(found_items.cells, found.items))
    print_error(found_items.totals(len(found.items), found.matches, found.unappraised))


@app.command(epilog='Example: farm items refresh "tag:mules"')
def refresh(target: Target, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Enter the world with each character of these accounts in turn, to store what it has.

    It needs no running farm, and leaves accounts alone that are released or down. As with any login, the
    server kicks a person who is playing an account that is not released.
    """
    from farm.cli.any_farm import UNTIL_IT_GIVES_UP, any_farm  # noqa: PLC0415

    with any_farm(config) as client, progress("visiting the characters"):
        answer = client.request("items.refresh", {"target": target}, UNTIL_IT_GIVES_UP)
    print_results(answer, None, as_json=as_json)
