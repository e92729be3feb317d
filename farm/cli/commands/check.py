"""`farm check`: everything that is wrong with a config, at once."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from farm.behaviours.loading import load_behaviours
from farm.cli.commands.online import Verdicts, failed_in, show_verdicts, survey
from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail
from farm.cli.output import print_error, print_json, print_line, show, table
from farm.config.load import check_config
from farm.config.model import AccountConfig, Config, Selector
from farm.config.problems import ConfigError, Problem
from farm.model.wording import counted

app = typer.Typer()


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
        fail(Exit.BAD_INPUT, "--retry-failed has no effect without --online")
    try:
        loaded, warnings = check_config(config, os.environ, load_behaviours)
    except ConfigError as error:
        if not as_json:
            fail(Exit.BAD_INPUT, *error.lines)
        _print_report(error.problems, None, {})
        raise typer.Exit(Exit.BAD_INPUT) from None
    verdicts = survey(loaded, retry_failed=retry_failed) if online else {}
    if as_json:
        _print_report(warnings, loaded, verdicts)
    elif online:
        show_verdicts(loaded, verdicts)
    else:
        _show_summary(loaded)
    if failed_in(verdicts):
        raise typer.Exit(Exit.FAILED)


def _print_report(problems: Sequence[Problem], config: Config | None, verdicts: Verdicts) -> None:
    accounts = [
        _account_report(account) | ({"online": verdicts[label]} if verdicts else {})
        for label, account in (config.accounts.items() if config else ())
    ]
    print_json(
        {
            "ok": config is not None and not failed_in(verdicts),
            "problems": [asdict(problem) for problem in problems],
            "accounts": accounts,
        }
    )


def _account_report(account: AccountConfig) -> dict[str, object]:
    return {
        "account": account.label,
        "login": account.login,
        "server": account.server,
        "character": _as_written(account.character),
    }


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
        fellowship = ", ".join(name for name, _ in seats[account.label]) or None
        asked = ", ".join(dict.fromkeys(name for _, name in seats[account.label] if name))
        selector = Selector("name", asked) if asked else account.character
        character = selector.value if selector.kind == "name" else f"({selector})"
        rows.append((account.label, account.login, account.server, character, fellowship))
    show(table(("Account", "Login", "Server", "Character", "Fellowship"), rows))
    for warning in config.warnings:
        print_error(warning)
    counts = (
        counted(len(config.servers), "server"),
        counted(len(config.accounts), "account"),
        counted(len(config.fellowships), "fellowship"),
    )
    print_line(f"{config.path} is valid: {', '.join(counts)}")
