"""The commands that make a character speak."""

from typing import Annotated, Literal, get_args

from farm.model.commands.verb import Command, HelpTopic, verb
from farm.model.passwords import without_password

Channel = Literal[
    "local",
    "emote",
    "fellowship",
    "allegiance",
    "patron",
    "vassals",
    "monarch",
    "general",
    "trade",
    "lfg",
    "roleplay",
]
CHANNELS: tuple[Channel, ...] = get_args(Channel)

_Text = Annotated[str, "In quotes. If it begins with a dash, put -- before it."]


@verb("say", example='farm say tag:mages "ready" --channel fellowship', topic=HelpTopic.CHAT)
class Say(Command):
    """Speak, aloud or on a channel.

    It is done when the server returns the line. The text can never run as a command.
    """

    text: _Text
    channel: Annotated[Channel, "Where to say it."] = "local"


@verb("tell", example='farm tell orla "My Main" "on my way"', topic=HelpTopic.CHAT)
class SendTell(Command):
    """Send a tell to a character, at any distance."""

    name: Annotated[str, "The character who gets it."]
    text: _Text


@verb("cmd")
class ServerCommand(Command):
    """Send a server command, and collect the answer.

    The outcome's `lines` are what the server said until it had caught up.
    """

    text: Annotated[str, "It begins with @."]


class RunOnLogin(Command):
    """Give each as a `ServerCommand`, half a second apart. Once for each stay in the world."""

    commands: tuple[str, ...]

    def __repr__(self) -> str:
        return f"RunOnLogin({tuple(map(without_password, self.commands))!r})"
