"""The commands that swear and break oaths, and ask about an allegiance."""

from dataclasses import dataclass

from farm.model.commands.verb import Command


@dataclass(frozen=True)
class Swear(Command):
    """Walk up to a player in view and swear to it."""

    name: str


@dataclass(frozen=True)
class BreakOath(Command):
    """Break with the own patron or an own vassal, who may be anywhere or offline."""

    name: str


@dataclass(frozen=True)
class RequestInfo(Command):
    """Ask about a member. The server answers seneschals and above."""

    name: str
