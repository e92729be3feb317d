"""Orders the entries of one moment so that a cause comes before its effect."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeVar

from farm.model.events import FellowshipChanged, FellowshipStateChanged, OverrideChanged


class Logged(Protocol):
    """An entry, new or stored."""

    @property
    def time(self) -> float: ...
    @property
    def kind(self) -> str: ...
    @property
    def fellowship(self) -> str | None: ...
    @property
    def data(self) -> Mapping[str, Any]: ...


L = TypeVar("L", bound=Logged)


def causes_first(entries: Iterable[L]) -> list[L]:
    """Move each cause to just before its effect of the same moment, and leave the rest in order."""
    effects: dict[object, int] = {}
    placed: list[tuple[float, L]] = []
    for place, entry in enumerate(entries):
        moment = entry.time, entry.fellowship
        if effect := _effect(entry):
            effects.setdefault((moment, effect), place)
        first = effects.get((moment, _brings_about(entry)))
        placed.append((place if first is None else first - 0.5, entry))
    return [entry for _, entry in sorted(placed, key=lambda each: each[0])]


def _effect(entry: Logged) -> str | None:
    if entry.kind == FellowshipChanged.kind and entry.data.get("left"):
        return "loss"
    return entry.data.get("what") if entry.kind == OverrideChanged.kind else None


def _brings_about(entry: Logged) -> str | None:
    # A fellowship's state names the empty seats with their reasons, or says that it is to disband.
    if entry.kind == FellowshipStateChanged.kind:
        return "loss" if entry.data.get("missing") or entry.data.get("to") == "disbanding" else None
    if entry.kind == OverrideChanged.kind:
        command, _, who = str(entry.data.get("what")).partition(" ")
        return f"end of leader {who}" if command in {"dismiss", "quit"} else None
    return None
