"""The commands that ask about the world and the server, and change nothing."""

from farm.model.commands.verb import Command, verb


@verb("look", example="farm look orla", staggered=False)
class Look(Command):
    """Show level, XP, vitals and place, and for a single account what is nearby.

    It sends nothing.
    """


@verb("ping")
class Ping(Command):
    """Send a game action that does nothing, and wait for the server's answer.

    It unsettles nothing.
    """
