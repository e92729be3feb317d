"""`farm import`: accounts and servers from the files of other programs."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag, can_ask, fail, flag, refuse
from farm.cli.output import console, print_error, print_json, print_line, printable, show_table, table
from farm.config.model import Online
from farm.config.problems import quoted
from farm.model.wording import counted
from farm.tools.importing.destination import Destination
from farm.tools.importing.merge import NewAccount, Plan, plan_accounts, plan_server
from farm.tools.importing.placement import Answers
from farm.tools.importing.saving import draft, save
from farm.tools.importing.sources import READERS, FoundServer, RefusedError, read_source

app = typer.Typer()

_WIDEST_CELL = 200  # since it sets the width of every row
_ADVICE = {
    Online.MANUAL: "`farm up LABEL` logs one in until `farm down`. "
    'For a fellowship or its schedule to log them in and off, change that to "on-demand"',
    Online.ON_DEMAND: "each is logged in while a fellowship wants it",
    Online.ALWAYS: "all are logged in, which kicks anybody who is playing one",
}


@app.command("import")
def import_(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"One of {', '.join(READERS)}.")],
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The file or folder. It is only read.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be added.")] = False,
    server: Annotated[
        str | None, flag("HOST:PORT", "The server, where the source lacks one. A name does too.")
    ] = None,
    max_sessions: Annotated[
        int | None, flag("N", "How many sessions each new server's rules allow you.", min=1)
    ] = None,
    online: Annotated[
        Online,
        flag("WHEN", "When the new accounts log in: manual, on-demand or always.", case_sensitive=False),
    ] = Online.MANUAL,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Add accounts or a server from another program's files to the config.

    Reads ThwargLauncher's folder or Accounts.txt (thwarg), OpenAC's bot.json or launcher profiles (openac),
    the community's Servers.xml (servers) or a spreadsheet (csv). Passwords go to an owner-only secrets file.

    Example: farm import thwarg Accounts.txt --server play.example.org:9000 --max-sessions 3
    """
    kind = kind.lower()
    if kind not in READERS:
        refuse(f"unknown kind {quoted(kind)}; the kinds are {', '.join(READERS)}")
    planner = plan_server if kind == "servers" else plan_accounts
    try:
        found = read_source(kind, path)
        destination = Destination(config)
        plan = planner(found, destination, Answers(server, max_sessions, _Terminal(), online))
        if plan.changes:
            result = draft(plan, destination)
            if not dry_run:
                save(result, destination)
    except RefusedError as error:
        refuse(*error.args)
    except OSError as error:
        fail(f"{error.filename or config}: {error.strerror}; nothing was changed")
    if as_json:
        print_json(_report(plan, destination, dry_run=dry_run))
    else:
        _show(plan, destination, dry_run=dry_run)
    if plan.skipped and not (plan.changes or plan.kept or kind == "servers"):
        refuse(f"{path}: no account could be imported")


class _Terminal:
    """Asks on a terminal. Anywhere else, it names the flag that gives the answer."""

    def server(self, why: str, choices: Sequence[FoundServer]) -> str:
        if choices:
            rows = (
                (each.name, f"{each.host}:{each.port}", each.emulator, each.description) for each in choices
            )
            console(stderr=True).print(table(("Server", "Address", "Emulator", "Description"), rows))
        if not can_ask():
            raise RefusedError(f"{why}; give {'--server NAME or ' if choices else ''}--server HOST:PORT")
        print_error(why)
        return str(typer.prompt("Which server (a name, or HOST:PORT)", err=True))

    def max_sessions(self, server: FoundServer) -> int:
        if server.description:
            print_error(f"{server.name} says of itself: {server.description}")
        question = f"how many sessions the rules of {server.name} allow you"
        if not can_ask():
            raise RefusedError(f"the source does not say {question}; give --max-sessions N")
        while (cap := int(typer.prompt(printable(f"Say {question}"), type=int, err=True))) < 1:
            print_error("It must be 1 or more.")
        return cap


def _account_report(account: NewAccount) -> dict[str, object]:
    keys = account.entry.keys
    return {
        "account": account.label,
        "login": keys["login"],
        "server": account.server,
        "character": keys.get("character"),
        "tags": account.entry.items("tags"),
    }


def _report(plan: Plan, destination: Destination, *, dry_run: bool) -> dict[str, object]:
    return {
        "config": str(destination.path),
        "secrets": str(destination.secrets_path) if plan.passwords else None,
        "written": plan.changes and not dry_run,
        "servers": [asdict(server) for server in plan.servers],
        "accounts": [_account_report(account) for account in plan.accounts],
        "online": plan.online.value,
        "kept": plan.kept,
        "skipped": [asdict(skipped) for skipped in plan.skipped],
        "notes": plan.notes,
    }


def _row(account: NewAccount) -> tuple[object, ...]:
    character = account.entry.keys.get("character")
    if isinstance(character, dict):
        character = "".join(f"({kind} {value})" for kind, value in character.items())
    tags = ", ".join(account.entry.items("tags"))
    tags = tags if len(tags) <= _WIDEST_CELL else f"{tags[:_WIDEST_CELL]}..."
    return account.label, account.entry.keys["login"], account.server, character, tags


def _show(plan: Plan, destination: Destination, *, dry_run: bool) -> None:
    if plan.servers:
        rows = ((each.name, f"{each.host}:{each.port}", each.max_sessions) for each in plan.servers)
        show_table(("Server", "Address", "Max sessions"), rows)
        print_line("")
    if plan.accounts:
        show_table(("Account", "Login", "Server", "Character", "Tags"), map(_row, plan.accounts))
        print_line("")
    print_line(*(f"Skipped {skipped}" for skipped in plan.skipped))
    print_line(*(f"Note: {note}" for note in plan.notes))
    if plan.kept:
        print_line(f"Already in the config: {counted(len(plan.kept), 'account')}")
    if not plan.changes:
        print_line(f"Nothing to add to {destination.path}")
        return
    verb = "Would add" if dry_run else "Added"
    added = {"server": len(plan.servers), "account": len(plan.accounts)}
    if counts := [counted(number, noun) for noun, number in added.items() if number]:
        print_line(f"{verb} {' and '.join(counts)} to {destination.path}")
    if plan.passwords:
        print_line(f"{verb} {counted(len(plan.passwords), 'password')} to {destination.secrets_path}")
    if plan.accounts and not dry_run:
        print_line(
            f'They are online = "{plan.online}": after `farm check` and `farm run`, {_ADVICE[plan.online]}'
        )
