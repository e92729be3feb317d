"""The answers of `farm skills` and `farm spells`, put into tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from farm.cli.orders import Result
from farm.cli.output import cell, table
from farm.model.wording import length

_SURE = 0.9

_LIST_WIDTH = 60


def render_skills(results: Sequence[Result]) -> RenderableType:
    """A row for each attribute and skill. Untrained skills are listed only for a single account."""
    rows = [
        (result["account"], each["name"], each.get("training", "attribute"), each["base"], each["value"])
        for result in results
        for each in (*result["attributes"], *result["skills"])
        if len(results) == 1 or each.get("training") != "untrained"
    ]
    return table(("Account", "Name", "Kind", "Base", "Now"), rows)


def render_spells(results: Sequence[Result]) -> RenderableType:
    """A row for each account, and for a single one also a row for each line that it knows."""
    accounts = table(
        ("Account", "Spells", "Components"),
        (
            (
                each["account"],
                len(each["spells"]),
                ", ".join(f"{n:,} {name}" for name, n in each["supplies"].items()),
            )
            for each in results
        ),
    )
    if len(results) > 1 or not results[0]["spells"]:
        return accounts
    lines = defaultdict[tuple[str, str], list[Mapping[str, Any]]](list)
    for spell in results[0]["spells"]:
        lines[spell["line"] or spell["name"], spell["target"] or ""].append(spell)
    rows = [(line, target, *_best(spells)) for (line, target), spells in sorted(lines.items())]
    return Group(accounts, "", table(("Line", "On", "Levels", "Best", "Chance", "Lacks"), rows))


def _best(spells: Sequence[Mapping[str, Any]]) -> tuple[object, ...]:
    """The strongest that is likely to work, or else the likeliest."""
    best = max(
        spells, key=lambda each: (min(each["chance"] or 0, _SURE), not each["lacks"], each["level"] or 0)
    )
    levels = " ".join(map(str, sorted({each["level"] for each in spells if each["level"]})))
    return levels, best["name"], None if best["chance"] is None else f"{best['chance']:.0%}", best["lacks"]


def render_buffs(results: Sequence[Result]) -> RenderableType:
    """A row for each character, and then what is missing. A single one's enchantments are listed."""
    missing: dict[tuple[str, str], list[str]] = {}
    for result in results:
        for each in result["missing"]:
            missing.setdefault((result["account"], each["reason"]), []).append(each["line"])
    counts = [
        (each["account"], len(each["active"]), len(each["missing"]), _first_end(each["active"]))
        for each in results
    ]
    active = [
        (each["spell"], each["line"], _first_end([each]))
        for each in (results[0]["active"] if len(results) == 1 else ())
    ]
    rounds = [
        (result["account"], each["on"], f"{each['done']}/{each['total']}", length(each["seconds_left"]))
        for result in results
        for each in result["rounds"]
    ]
    tables: dict[tuple[str, ...], Sequence[Sequence[object]]] = {
        ("Spell", "Line", "Time left"): active,
        ("Account", "Missing", "Reason"): [
            (who, _listed(lines), why) for (who, why), lines in missing.items()
        ],
        ("Account", "Round on", "Cast", "Time left"): rounds,
    }
    details = (part for headings, rows in tables.items() if rows for part in ("", table(headings, rows)))
    return Group(table(("Account", "Active", "Missing", "First ends in"), counts), *details)


def _listed(lines: Sequence[str]) -> Text:
    return Text("\n").join(map(cell, wrap(", ".join(lines), _LIST_WIDTH)))


def _first_end(active: Sequence[Mapping[str, Any]]) -> str | None:
    timed = [each["seconds_left"] for each in active if each["seconds_left"] is not None]
    return length(min(timed)) if timed else None
