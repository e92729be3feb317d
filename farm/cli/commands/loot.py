"""`farm loot check` reads a loot profile, and tries it on what characters carry."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag, fail, flag, refuse
from farm.cli.orders import Result, ask
from farm.cli.output import print_json, print_line, show_table
from farm.config.problems import listed, quoted
from farm.loot.profile import Profile
from farm.loot.reading import profile_at
from farm.model.wording import counted

app = typer.Typer(
    name="loot",
    help="Check Virindi Tank loot profiles.",
    epilog="Example: farm loot check hunter.utl",
    no_args_is_help=True,
)


@app.command(epilog="Example: farm loot check hunter.utl --account orla")
def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A `.utl` file.", readable=False)],
    account: Annotated[
        str | None, flag("TARGET", "Say which rule takes each item that these accounts carry.")
    ] = None,
    config: ConfigFlag = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Read a loot profile, and name the rules that cannot be judged. Without --account it needs no config."""
    if isinstance(profile := profile_at(file), str):
        refuse(profile)
    results = []
    if account is not None:
        results = ask(config, "loot.check", target=account, file=str(file.absolute()))["results"]
    items = [{"account": each["account"], **item} for each in results for item in each.get("items", ())]
    summary = _summary(profile)
    if as_json:
        print_json({**summary, "items": items})
    else:
        _print_summary(file, profile, summary)
        _print_items(items)
    if failures := [f"{each['account']}: failed: {each['detail']}" for each in results if not each["ok"]]:
        fail(*failures)


def _summary(profile: Profile) -> Result:
    reasons = {rule.number: rule.obstacle for rule in profile.enabled if rule.obstacle}
    return {
        "rules": len(profile.rules),
        "disabled": len(profile.rules) - len(profile.enabled),
        "cannot_judge": list(reasons),
        "reasons": reasons,
        "need_spell_names": [
            rule.number for rule in profile.enabled if any(each.names_spells for each in rule.requirements)
        ],
    }


def _print_summary(file: Path, profile: Profile, summary: Result) -> None:
    print_line(f"{file.name}: {counted(summary['rules'], 'rule')}, {summary['disabled']} switched off")
    for number, reason in summary["reasons"].items():
        print_line(f"rule {number} {quoted(profile.rules[number - 1].name)} cannot be judged: {reason}")
    if numbers := summary["need_spell_names"]:
        print_line(f"spells' names, most of which need farm.game_data, are tested by {_rules(numbers)}")


def _print_items(items: Sequence[Result]) -> None:
    rows = [
        (
            *(item["account"], item["name"], item["count"], _action(item)),
            item["rule"] and f"{item['rule']} {item['rule_name']}",
            _rules(item["cannot_judge"]) if item["cannot_judge"] else None,
        )
        for item in items
    ]
    if rows:
        show_table(("Account", "Item", "Count", "Action", "Rule", "Not judged"), rows)


def _action(item: Result) -> str:
    if item["up_to"] is not None:
        return f"keep up to {item['up_to']}"
    return f"{item['action']}, but protected" if item["protected"] else str(item["action"])


def _rules(numbers: Sequence[int]) -> str:
    return f"rule{'s' * (len(numbers) > 1)} {listed([*map(str, numbers)])}"
