"""What the parts of a session publish besides events. Each owner's module adds its own signals."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Self

from farm.model.commands.verb import Command
from farm.model.events import Event
from farm.model.frozen import Frozen


class RefusedError(Exception):
    """Raised by a command's handler, before it has sent anything, with the reason in plain words."""

    def __init__(self, reason: str, **data: object) -> None:
        super().__init__(reason)
        self.data = data
        """For the outcome of an action or a goal that is refused."""


class Signal(Frozen):
    """News from one part of a session for the others. Unlike an `Event`, it stays in the session."""


class Note(Signal):
    """A signal that also goes to the coordinator, and that users do not see."""

    @property
    def subject(self) -> Hashable | None:
        """What the note is about, if the coordinator must not miss it.

        However far behind the coordinator is, it gets one note for each subject. So they must be few.
        """
        return None

    def replacing(self, older: Self) -> Self:  # noqa: ARG002
        """Return the one note that stands for this and an older one on its subject."""
        return self


@dataclass(frozen=True)
class Stamped:
    """An event or a signal, and whose it was at the time."""

    generation: int
    character: str | None
    event: Event | Signal


class Tally(Note):
    """A note of something frequent. History stores the sum of each kind now and then, and not each one."""

    @property
    def subject(self) -> type:
        return type(self)

    def replacing(self, older: Self) -> Self:
        """Return the sum of the two."""
        raise NotImplementedError

    @property
    def event(self) -> Event:
        """What history stores."""
        raise NotImplementedError


class LoginCompleted(Signal):
    """LoginComplete has been sent, after entering the world or after a teleport."""


class LeavingWorld(Signal):
    """The last chance to send something before the logoff."""


class LoggedOffUnasked(Signal):
    """The server has begun a logoff. Actions that were on their way still have their effect."""


class CommandRefused(Note):
    """A command was not carried out, and sent nothing."""

    command: Command
    reason: str


@dataclass(frozen=True)
class Outcome:
    """What came of a command, for the person who gave it. `data` holds plain JSON values."""

    ok: bool
    detail: str
    data: Mapping[str, object] = field(default_factory=dict)


class Finished(Note):
    """A command's outcome. Every command that came with a ticket ends in exactly one of these."""

    ticket: int
    outcome: Outcome

    @property
    def subject(self) -> int:
        return self.ticket


class Fault(Note):
    """A bug: an owner raised. The session goes on."""

    where: str
    error: Exception

    @property
    def subject(self) -> tuple[str, type]:
        return self.where, type(self.error)
