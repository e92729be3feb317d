"""`farm check`: everything that is wrong with a config, and with `--online` each account's roster."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Annotated, Any

import typer

from farm.behaviours.loading import load_behaviours
from farm.cli.any_farm import UNTIL_IT_GIVES_UP, any_farm
from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, refuse
from farm.cli.output import print_error, print_json, print_line, progress, show_table
from farm.config.load import check_config
from farm.config.model import Config, Selector
from farm.config.problems import ConfigError, Problem, listed
from farm.model.wording import counted
from farm.notify.destinations import check_destinations
from farm.routes.checking import check_routes

app = typer.Typer()

Verdicts = Mapping[str, Mapping[str, Any]]
"""By label, in the file's order."""

_MOST_IN_A_CELL = 12
_NOT_LOADED: Mapping[str, object] = {
    "verdict": "skipped",
    "detail": "the running farm does not have it; `farm reload` adds it",
    "characters": None,
    "picks": [],
    "warning": None,
}


@app.command()
def check(
    config: ConfigFlag = DEFAULT_CONFIG,
    online: Annotated[
        bool,
        typer.Option(
            "--online",
            help="Log in as far as the roster, and show each account's characters. "
            "This kicks anyone who is playing one of the accounts.",
        ),
    ] = False,
    retry_failed: Annotated[
        bool,
        typer.Option(
            "--retry-failed",
            help="With --online, try again the accounts that a wrong password, a ban or a boot stopped.",
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check the config and its passwords, and list its accounts. Only --online connects to anything.

    Exits 2 if the config has an error, 1 if an account fails online, and 0 if there are only warnings.

    Example: farm check --online -c farm.toml
    """
    if retry_failed and not online:
        refuse("--retry-failed has no effect without --online")
    try:
        loaded, warnings = check_config(config, os.environ, load_behaviours, check_destinations, check_routes)
    except ConfigError as error:
        if not as_json:
            raise
        _print_report(error.problems, None, {})
        raise typer.Exit(Exit.BAD_INPUT) from None
    verdicts = _survey(loaded, retry_failed=retry_failed) if online else {}
    if as_json:
        _print_report(warnings, loaded, verdicts)
    elif online:
        _show_verdicts(loaded, verdicts)
    else:
        _show_summary(loaded)
    if _failed_in(verdicts):
        raise typer.Exit(Exit.FAILED)


def _print_report(problems: Sequence[Problem], config: Config | None, verdicts: Verdicts) -> None:
    accounts = [
        {
            "account": label,
            "login": account.login,
            "server": account.server,
            "character": _as_written(account.character),
        }
        | ({"online": verdicts[label]} if verdicts else {})
        for label, account in (config.accounts.items() if config else ())
    ]
    print_json(
        {
            "ok": config is not None and not _failed_in(verdicts),
            "problems": [asdict(problem) for problem in problems],
            "accounts": accounts,
        }
    )


def _as_written(selector: Selector) -> object:
    match selector.kind:
        case "default" | "name":
            return selector.value
        case "ask":
            return selector.kind
    return {selector.kind: selector.value}


def _show_summary(config: Config) -> None:
    seats: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
    for name, each in config.fellowships.items():
        for member in each.members:
            seats[member.label].append((name, member.character))
    rows = []
    for account in config.accounts.values():
        fellowship = listed([name for name, _ in seats[account.label]], _MOST_IN_A_CELL) or None
        asked = listed([*dict.fromkeys(name for _, name in seats[account.label] if name)], _MOST_IN_A_CELL)
        selector = Selector("name", asked) if asked else account.character
        character = selector.value if selector.kind == "name" else f"({selector})"
        rows.append((account.label, account.login, account.server, character, fellowship))
    show_table(("Account", "Login", "Server", "Character", "Fellowship"), rows)
    print_error(*config.warnings)
    counts = (
        counted(len(config.servers), "server"),
        counted(len(config.accounts), "account"),
        counted(len(config.fellowships), "fellowship"),
    )
    if data := config.game_data:
        found = counted(len(data.spell_names), "spell"), counted(len(data.component_names), "component")
        print_line(f"the game data has {', '.join(found)} and the XP tables")
    print_line(f"{config.path} is valid: {', '.join(counts)}")


def _survey(config: Config, *, retry_failed: bool) -> Verdicts:
    """Ask a farm to look at each account's roster, and return the verdicts."""
    with any_farm(config, retry_failed=retry_failed) as client, progress("logging in"):
        answer = client.request("characters.check", timeout=UNTIL_IT_GIVES_UP)
    found = {result["account"]: {key: result[key] for key in _NOT_LOADED} for result in answer["results"]}
    return {label: found.get(label, _NOT_LOADED) for label in config.accounts}


def _failed_in(verdicts: Verdicts) -> bool:
    """Whether any account failed."""
    return any(each["verdict"] == "failed" for each in verdicts.values())


def _show_verdicts(config: Config, verdicts: Verdicts) -> None:
    """Print a row for each account, the warnings, and the totals."""
    rows = [
        (label, config.accounts[label].login, each["verdict"], _names(each["characters"]), each["detail"])
        for label, each in verdicts.items()
    ]
    show_table(("Account", "Login", "Result", "Characters", "Detail"), rows)
    print_error(*config.warnings)
    for label, each in verdicts.items():
        if each["warning"]:
            print_error(f"{label}: warning: {each['warning']}")
    totals = Counter(each["verdict"] for each in verdicts.values())
    print_line(", ".join(f"{totals[verdict]} {verdict}" for verdict in ("passed", "failed", "skipped")))


def _names(characters: list[Mapping[str, Any]] | None) -> str | None:
    if characters is None:
        return None
    names = (each["name"] + (" (being deleted)" if each["deleting"] else "") for each in characters)
    return ", ".join(names) or "(none)"
