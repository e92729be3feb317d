"""What goes into a session and what comes out. Each owner's module adds its own commands and events."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from farm.model.commands.verb import Command
from farm.model.events import Event


class RefusedError(Exception):
    """Raised by a command's handler, before it has sent anything, with the reason in plain words."""


@dataclass(frozen=True)
class Stamped:
    """An event, and whose it was at the time."""

    generation: int
    character: str | None
    event: Event


@dataclass(frozen=True)
class LoginCompleted(Event):
    """LoginComplete has been sent, after entering the world or after a teleport."""


@dataclass(frozen=True)
class LeavingWorld(Event):
    """The last chance to send something before the logoff."""


@dataclass(frozen=True)
class LoggedOffUnasked(Event):
    """The server has begun a logoff. Actions that were on their way still have their effect."""


@dataclass(frozen=True)
class CommandRefused(Event):
    """A command was not carried out, and sent nothing."""

    command: Command
    reason: str


@dataclass(frozen=True)
class Outcome:
    """What came of a command, for the person who gave it. `data` holds plain JSON values."""

    ok: bool
    detail: str
    data: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Finished(Event):
    """Every command that came with a ticket ends in exactly one of these."""

    ticket: int
    outcome: Outcome


@dataclass(frozen=True)
class Fault(Event):
    """A bug: an owner raised. The session goes on."""

    where: str
    error: Exception
