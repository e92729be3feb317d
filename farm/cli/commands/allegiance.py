"""`farm allegiance`."""

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag
from farm.cli.orders import Label, Target, Who, ask, report
from farm.cli.views.results import render_allegiance_info, render_allegiances

app = typer.Typer(
    name="allegiance",
    help="Show allegiances, swear and break.",
    epilog="Example: farm allegiance swear pell orla",
    no_args_is_help=True,
)


@app.command(epilog="Example: farm allegiance show all")
def show(target: Target, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Show each character's monarch, patron and vassals."""
    report(ask(config, "allegiance.show", target=target), as_json=as_json, view=render_allegiances)


@app.command(epilog="Example: farm allegiance info orla 'Pell Packs'")
def info(label: Label, who: Who, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Ask the server about another member of the account's allegiance."""
    report(
        ask(config, "allegiance.info", account=label, who=who), as_json=as_json, view=render_allegiance_info
    )


@app.command(epilog="Example: farm allegiance swear pell orla")
def swear(label: Label, who: Who, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Swear allegiance to a patron who is nearby."""
    report(ask(config, "allegiance.swear", account=label, who=who), as_json=as_json)


@app.command("break", epilog="Example: farm allegiance break pell orla")
def break_with(
    label: Label, who: Who, config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False
) -> None:
    """Break with the patron or with a vassal."""
    report(ask(config, "allegiance.break", account=label, who=who), as_json=as_json)
