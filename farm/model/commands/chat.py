"""The commands that make a character speak."""

from dataclasses import dataclass
from enum import StrEnum

from farm.model.commands.verb import Command
from farm.model.passwords import without_password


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
