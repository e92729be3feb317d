"""The commands that swear and break oaths, and ask about an allegiance."""

from farm.model.commands.verb import Command


class Swear(Command):
    """Walk up to a player in view and swear to it."""

    name: str


class BreakOath(Command):
    """Break with the own patron or an own vassal, who may be anywhere or offline."""

    name: str


class RequestInfo(Command):
    """Ask about a member. The server answers seneschals and above."""

    name: str
