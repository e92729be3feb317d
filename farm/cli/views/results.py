"""The answers of the commands that look at something, put into tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from farm.cli.orders import Result
from farm.cli.output import cell, table
from farm.cli.views.status import fellowship_table, place_name

_VITALS = ("health", "stamina", "mana")
_VITAL_HEADINGS = tuple(map(str.title, _VITALS))
_TIE_HEADINGS = ("Monarch", "Patron", "Vassals")
_SWITCH = {True: "on", False: "off"}
_ROSTER_MARKS = {"playing": "playing", "selected": "selected", "deleting": "being deleted"}


def render_look(results: Sequence[Result]) -> RenderableType:
    """A row for each character. What is nearby is listed for a single one, and else only counted."""
    characters = table(
        ("Account", "Level", "XP", "Deaths", *_VITAL_HEADINGS, "Place", "Nearby"),
        (
            (
                each["account"],
                each["level"],
                _known("{:,}", each["xp"]),
                each["deaths"],
                *_vitals(each["vitals"]),
                place_name(each["place"]),
                len(each["nearby"]),
            )
            for each in results
        ),
    )
    if len(results) > 1 or not results[0]["nearby"]:
        return characters
    rows = [
        (each["name"], each["kind"], _known("{:.1f} m", each["distance"]), _guid(each["guid"]))
        for each in results[0]["nearby"]
    ]
    return Group(characters, "", table(("Nearby", "Kind", "Distance", "Guid"), rows))


def render_options(results: Sequence[Result]) -> RenderableType:
    """A row for each option, however many accounts there are: the usual value, and who differs from it."""
    rows = []
    for title in sorted(results[0]["options"]):
        [(usual, _)] = Counter(each["options"][title] for each in results).most_common(1)
        differing = [each["account"] for each in results if each["options"][title] != usual]
        unsaved = [each["account"] for each in results if title in each["unsaved"]]
        exception = f"; {_SWITCH[not usual]} for {', '.join(differing)}" if differing else ""
        rows.append((title, _SWITCH[usual] + exception, ", ".join(unsaved)))
    return table(("Option", "Value", "Unsaved on"), rows)


def render_rosters(results: Sequence[Result]) -> RenderableType:
    """A row for each character. An account's first row says how full its roster is, or that it is old."""
    headings = ("Account", "Character", "Level", "Slot", "Guid", "State", "Actions", "Roster")
    rows: list[Sequence[object]] = []
    for result in results:
        first, *others = [*map(_character, result["characters"])] or [("(none)", *[None] * 5)]
        rows.append((result["account"], *first, result["detail"]))
        rows += [(result["account"], *other) for other in others]
    return table(headings, rows)


def render_fellowships(
    fellowships: Sequence[Mapping[str, Any]], zone: tzinfo | None = None
) -> RenderableType:
    """The fellowships as `farm status` has them, then their members."""
    rows = [
        (
            fellowship["name"],
            fellow["name"],
            "leader" if fellow["leader"] else None,
            fellow["level"],
            *_vitals(fellow["vitals"]),
            "yes" if fellow["share_loot"] else "no",
        )
        for fellowship in fellowships
        for fellow in fellowship["fellows"]
    ]
    members = table(("Fellowship", "Member", "Role", "Level", *_VITAL_HEADINGS, "Shares loot"), rows)
    summary = fellowship_table(fellowships, zone)
    return Group(summary, "", members) if rows else summary


def render_allegiances(results: Sequence[Result]) -> RenderableType:
    """A row for each account's own character."""
    return table(
        ("Account", "Character", "Allegiance", "Members", "Rank", *_TIE_HEADINGS),
        (
            (each["account"], each["detail"], each["name"], each["total_members"], each["rank"], *_ties(each))
            if each["monarch"]
            else (each["account"], each["detail"], "(none)")
            for each in results
        ),
    )


def render_allegiance_info(results: Sequence[Result]) -> RenderableType:
    """A row for the member that was asked about."""
    return table(
        ("Character", "Rank", *_TIE_HEADINGS),
        ((_member(each["subject"]), each["subject"]["rank"], *_ties(each)) for each in results),
    )


def _character(character: Mapping[str, Any]) -> tuple[object, ...]:
    return (
        character["name"],
        character["level"],
        character["slot"],
        _guid(character["guid"]),
        next((words for mark, words in _ROSTER_MARKS.items() if character[mark]), None),
        ", ".join(character["actions"]),
    )


def _ties(result: Result) -> tuple[Text, Text, Text]:
    vassals = Text("\n").join(map(_member, result["vassals"]))
    return _member(result["monarch"]), _member(result["patron"]), vassals


def _member(member: Mapping[str, Any] | None) -> Text:
    """A member's name and level, but not whether it is online: the server's word can be hours old."""
    if member is None:
        return cell(None)
    return cell(member["name"] if member["level"] is None else f"{member['name']} ({member['level']})")


def _vitals(vitals: Mapping[str, Any] | None) -> list[str | None]:
    known = vitals or {}
    return [known.get(name) and "{current}/{maximum}".format_map(known[name]) for name in _VITALS]


def _known(form: str, number: float | None) -> str | None:
    return None if number is None else form.format(number)


def _guid(guid: int) -> str:
    return f"0x{guid:08X}"
