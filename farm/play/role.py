"""What the planner tells a character to do, for as long as it plays."""

from farm.model.commands.verb import Command
from farm.model.frozen import Frozen


class Role(Frozen):
    """One character's duties, with their settings. With no arguments it has none."""


class AssignRole(Command):
    """Take this role in place of the present one."""

    role: Role


class StopPlaying(Command):
    """End every action that can be ended, and every command that waits. A role's duties then start again."""
