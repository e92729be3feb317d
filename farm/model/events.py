"""The events that a session publishes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    """Something that happened in a session. Owners may listen, and the coordinator gets every one."""


@dataclass(frozen=True)
class ChatHeard(Event):
    """Speech, an emote, or a line on a channel or in a room."""

    channel: str
    """A `Channel`, or the name of a place where the farm only listens, such as "society"."""
    sender: str
    guid: int
    """0 where the server does not vouch for it: for others' lines on channels and in rooms."""
    text: str
    own: bool


@dataclass(frozen=True)
class TellReceived(Event):
    """A tell from a player or an NPC. `sender` is a name that a `Tell` can answer."""

    sender: str
    guid: int
    text: str
    from_player: bool


@dataclass(frozen=True)
class ServerSaid(Event):
    """System text, or an error code as a sentence."""

    text: str
    failure: bool
