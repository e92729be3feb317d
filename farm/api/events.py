"""What happens in a farm. A kind that has no class of its own comes as a plain `Event`."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from farm.api.errors import UsageError
from farm.model.entry import Kind


@dataclass(frozen=True, kw_only=True)
class Event:
    """The fields of `farm events --json`."""

    kind: str
    time: datetime
    account: str | None = None
    generation: int | None = None
    character: str | None = None
    """The bot's own character."""
    fellowship: str | None = None
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, kw_only=True)
class Tell(Event):
    """`tell`: from a player or an NPC. A tell to `sender` answers it."""

    sender: str
    guid: int
    text: str
    from_player: bool


@dataclass(frozen=True, kw_only=True)
class Chat(Event):
    """`chat`: speech, an emote, or a line on a channel."""

    channel: str
    sender: str
    guid: int
    """0 where the server does not vouch for it."""
    text: str
    own: bool


@dataclass(frozen=True, kw_only=True)
class ServerText(Event):
    """`server_text`: system text, or an error as a sentence."""

    text: str
    failure: bool


@dataclass(frozen=True, kw_only=True)
class StateChanged(Event):
    """`state_changed`: the account's state, as in `farm status`."""

    before: str
    state: str
    reason: str | None


@dataclass(frozen=True, kw_only=True)
class FellowshipChanged(Event):
    """`fellowship_changed`: members, leader or flags. Once it is gone, `members` is empty."""

    leader: str | None
    members: tuple[str, ...]
    joined: tuple[str, ...]
    left: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Level(Event):
    """`level`: the character's level has changed."""

    before: int
    level: int


@dataclass(frozen=True, kw_only=True)
class Death(Event):
    """`death`. The text is empty if the server gave none."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Missed(Event):
    """`missed`: the reader was too slow, and events were lost at this point."""

    count: int


@dataclass(frozen=True, kw_only=True)
class BehaviourProblem(Event):
    """`behaviour_problem`: one raised, hung, exited, overflowed or was caught in a loop."""

    behaviour: str
    problem: str
    detail: str


_CLASSES: dict[str, type[Event]] = {
    "tell": Tell,
    "chat": Chat,
    "server_text": ServerText,
    "state_changed": StateChanged,
    "fellowship_changed": FellowshipChanged,
    "level": Level,
    "death": Death,
    "missed": Missed,
    "behaviour_problem": BehaviourProblem,
}
_KINDS = {cls: kind for kind, cls in _CLASSES.items()}
_COMMON = tuple(each.name for each in fields(Event))
# `from` cannot name an attribute.
_KEYS = {"before": "from", "state": "to", "level": "to"}


def kind_of(kind: str | type[Event]) -> str:
    """The name of a kind that is given by its name or its class. Raises `UsageError`."""
    name = kind if isinstance(kind, str) else _KINDS.get(kind)
    known = sorted({*_CLASSES, *Kind})
    if name is None or name not in known:
        raise UsageError(f"unknown kind of event {kind!r}; the kinds are {', '.join(known)}")
    return name


def event_from(published: Mapping[str, Any]) -> Event:
    """From an event as the farm publishes it. Nothing is shared with that, as others read it too."""
    cls, data = _CLASSES.get(published["kind"], Event), deepcopy(published["data"])
    values: dict[str, Any] = {name: published[name] for name in _COMMON}
    values.update(data=data, time=datetime.fromisoformat(published["time"]))
    for each in fields(cls)[len(_COMMON) :]:
        value = data[_KEYS.get(each.name, each.name)]
        values[each.name] = tuple(value) if isinstance(value, list) else value
    return cls(**values)
