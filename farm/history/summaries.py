"""An event's data in a few words, for people."""

import json
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from farm.history.queries import Event
from farm.model.entry import Kind
from farm.model.wording import counted


def summarize(event: Event) -> str:
    """The kind's own wording, or else the data as `key=value`."""
    try:
        return _WORDINGS[event.kind](event)
    except (KeyError, TypeError, ValueError):
        return " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in event.data.items())


def _state_changed(event: Event) -> str:
    before, after = event.data["from"], event.data["to"]
    change = after if before == after else f"{before} -> {after}"
    return f"{change}: {event.data['reason']}" if event.data["reason"] else change


def _selector_assigned(event: Event) -> str:
    return "plays {name} (0x{guid:08X}), chosen by: {selector}".format_map(event.data)


def _roster_changed(event: Event) -> str:
    characters = event.data["characters"]
    changes = _clauses(
        _named("added", event.data["added"]),
        _named("removed", event.data["removed"]),
        _named("restored", event.data.get("restored", ())),
        _named("being deleted", [character["name"] for character in characters if character["deleting"]]),
    )
    return _clauses(counted(len(characters), "character"), changes or "none being deleted")


def _fellowship_changed(event: Event) -> str:
    name = event.fellowship or "fellowship"
    if not event.data["members"]:
        return f"{name}: the last bot has left it"
    return _clauses(
        f"{name}: {counted(len(event.data['members']), 'member')}, led by {event.data['leader']}",
        ", ".join([f"sharing {_sharing(event.data)}", *filter(event.data.get, ("open", "locked"))]),
        _named("joined", event.data["joined"]),
        _named("left", event.data["left"]),
    )


def _sharing(flags: Mapping[str, Any]) -> str:
    if not flags["share_xp"]:
        return "off"
    return "even" if flags["even_split"] else "proportional"


def _fellowship_state_changed(event: Event) -> str:
    by_reason: dict[str, list[str]] = {}
    for seat in event.data["missing"]:
        by_reason.setdefault(seat["reason"], []).append(seat["who"])
    return _clauses(
        f"{event.fellowship or 'fellowship'}: {_state_changed(event)}",
        _named("missing", [f"{', '.join(who)} ({reason})" for reason, who in by_reason.items()]),
    )


def _option_set(event: Event) -> str:
    return _settings({event.data["option"]: event.data["value"]})


def _option_flush(event: Event) -> str:
    return f"{_settings(event.data['changed']) or 'no option changed'} ({event.data['trigger']})"


def _tell(event: Event) -> str:
    return "{sender} tells: {text}".format_map(event.data)


def _level(event: Event) -> str:
    return "level {from} -> {to}".format_map(event.data)


def _behaviour_problem(event: Event) -> str:
    return "{behaviour}: {problem}: {detail}".format_map(event.data)


def _death(event: Event) -> str:
    return str(event.data["text"] or "died")


def _allegiance_changed(event: Event) -> str:
    patron, monarch, vassals = (event.data[key] for key in ("patron", "monarch", "vassals"))
    if not (patron or vassals):
        return "in no allegiance"
    return _clauses(
        f"rank {event.data['rank']}",
        patron and f"patron: {patron}",
        monarch and f"monarch: {monarch}",
        _named("vassals", vassals),
    )


def _override_changed(event: Event) -> str:
    change = f"{event.fellowship or 'fellowship'}: {event.data['what']}"
    if not (until := event.data["until"]):
        return change
    return f"{change}, until {datetime.fromisoformat(until).astimezone():%Y-%m-%d %H:%M:%S}"


def _settings(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{option}={'on' if value else 'off'}" for option, value in options.items())


def _named(what: str, names: Iterable[str]) -> str:
    return f"{what}: {', '.join(names)}" if names else ""


def _clauses(*clauses: str) -> str:
    return "; ".join(filter(None, clauses))


_WORDINGS: dict[str, Callable[[Event], str]] = {
    Kind.STATE_CHANGED: _state_changed,
    Kind.SELECTOR_ASSIGNED: _selector_assigned,
    Kind.ROSTER_CHANGED: _roster_changed,
    Kind.FELLOWSHIP_CHANGED: _fellowship_changed,
    Kind.FELLOWSHIP_STATE_CHANGED: _fellowship_state_changed,
    Kind.OPTION_SET: _option_set,
    Kind.OPTION_FLUSH: _option_flush,
    Kind.TELL: _tell,
    Kind.LEVEL: _level,
    Kind.DEATH: _death,
    Kind.BEHAVIOUR_PROBLEM: _behaviour_problem,
    Kind.ALLEGIANCE_CHANGED: _allegiance_changed,
    Kind.OVERRIDE_CHANGED: _override_changed,
}
