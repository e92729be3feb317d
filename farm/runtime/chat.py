"""The commands, events and state of chat. Their owner is `Voice`. See docs/internals/protocol/chat.md."""

from dataclasses import dataclass
from enum import StrEnum

from farm.runtime.signals import Command, Event
from farm.wire.passwords import without_password
from farm.wire.turbine_chat import SetRooms


class Channel(StrEnum):
    """Where a character can speak."""

    LOCAL = "local"
    EMOTE = "emote"
    FELLOWSHIP = "fellowship"
    ALLEGIANCE = "allegiance"
    PATRON = "patron"
    VASSALS = "vassals"
    MONARCH = "monarch"
    GENERAL = "general"
    TRADE = "trade"
    LFG = "lfg"
    ROLEPLAY = "roleplay"


@dataclass(frozen=True)
class ChatState:
    """`rooms` is None until the server has named them, which it never does with every room off."""

    rooms: SetRooms | None = None
    on_login_begun: bool = False


@dataclass(frozen=True)
class Say(Command):
    """Done when the server returns the line. The text can never run as a command."""

    text: str
    channel: Channel = Channel.LOCAL

    def __repr__(self) -> str:
        return f"Say({without_password(self.text)!r}, {self.channel!r})"


@dataclass(frozen=True)
class Tell(Command):
    """By name, so at any distance."""

    name: str
    text: str

    def __repr__(self) -> str:
        return f"Tell({self.name!r}, {without_password(self.text)!r})"


@dataclass(frozen=True)
class ServerCommand(Command):
    """Text that begins with `@`. The outcome's `lines` are what the server said until it had caught up."""

    text: str

    def __repr__(self) -> str:
        return f"ServerCommand({without_password(self.text)!r})"


@dataclass(frozen=True)
class RunOnLogin(Command):
    """Give each as a `ServerCommand`, half a second apart. Once for each stay in the world."""

    commands: tuple[str, ...]

    def __repr__(self) -> str:
        return f"RunOnLogin({tuple(map(without_password, self.commands))!r})"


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
