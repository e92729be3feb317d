"""The fellowships table."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from farm.cli.top.accounts import state_cell
from farm.cli.top.grid import Cell, Row
from farm.cli.views.status import guest_note, seats_filled

HEADING = Cell("Name"), Cell("State"), Cell("Seats", flush_right=True), Cell("Notes")
_MOST_NAMED = 2
"""More names would push the reason off the screen."""

_Fellowship = Mapping[str, Any]


def rows(fellowships: Iterable[_Fellowship]) -> dict[str, Row]:
    """A row for each note on each fellowship. Those that need attention come first."""
    result: dict[str, Row] = {}
    for each in sorted(fellowships, key=lambda each: (each["state"] == "idle", each["state"] == "formed")):
        first, *others = list(_notes(each)) or [Cell()]
        result[each["name"]] = (
            Cell(each["name"]),
            state_cell(each["state"]),
            Cell(seats_filled(each), flush_right=True),
            first,
        )
        for number, note in enumerate(others):
            result[f"{each['name']}/{number}"] = Cell(), Cell(), Cell(), note
    return result


def _notes(fellowship: _Fellowship) -> Iterator[Cell]:
    if fellowship["reason"]:
        yield Cell(fellowship["reason"], "yellow")
    by_reason: dict[str, list[str]] = {}
    for seat in fellowship["missing"]:
        by_reason.setdefault(seat["reason"], []).append(seat["who"])
    for reason, who in by_reason.items():
        more = f" +{len(who) - _MOST_NAMED}" if len(who) > _MOST_NAMED else ""
        yield Cell(f"{', '.join(who[:_MOST_NAMED])}{more}: {reason}", "yellow")
    if fellowship["leader"]:
        sharing = f", sharing {fellowship['sharing']}" if fellowship["sharing"] else ""
        yield Cell(f"led by {fellowship['leader']}{sharing}")
    if fellowship["sharing_reason"]:
        yield Cell(f"sharing: {fellowship['sharing_reason']}")
    for guest in fellowship["guests"]:
        yield Cell(guest_note(guest))
    for override in fellowship.get("overrides", ()):
        yield Cell(f"override: {override['what']}")
