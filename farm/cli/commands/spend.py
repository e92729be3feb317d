"""`farm spend` spends unspent XP, or shows how it would."""

import math
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer
from rich.console import Group, RenderableType

from farm.cli.conventions import refuse
from farm.cli.orders import Arguments, Result, Target, order
from farm.cli.output import cell, table
from farm.config.problems import quoted

app = typer.Typer()


def _render(results: Sequence[Result]) -> RenderableType:
    rows = [
        (each["account"], one["name"], f"{one['xp']:,}", one["ranks"], f"{one['total']:,}")
        for each in results
        for one in each["raised"]
    ]
    lines = [cell(f"{each['account']}: {each['detail']}") for each in results]
    return Group(*([table(("Account", "Raised", "XP", "Ranks", "XP in all"), rows)] if rows else []), *lines)


@order(app, "spend", "farm spend orla Focus=3 Self=3 LifeMagic=5 --dry-run", _render)
def spend(
    target: Target,
    weights: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=WEIGHT]", help="Attributes, vitals and skills; or auto. Default: the config's."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be spent.")] = False,
) -> Arguments:
    """Spend all unspent XP by weights. This cannot be undone."""
    words = [word for each in weights or () for word in each.split(", ") if word.strip(", ")]
    auto = [word.strip().lower() for word in words] == ["auto"]
    return {
        "target": target,
        "weights": "auto" if auto else _weights_in(words) if weights else None,
        "dry_run": dry_run,
    }


def _weights_in(words: Iterable[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for word in words:
        name, _, number = (part.strip() for part in word.rstrip(",").partition("="))
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not (name and math.isfinite(weight)):
            refuse(f"{quoted(word)}: write NAME=WEIGHT, as in Focus=3 or Health=0.5; or auto by itself")
        if name in weights:
            refuse(f"{quoted(name)} is given twice; keep one")
        weights[name] = weight
    return weights
