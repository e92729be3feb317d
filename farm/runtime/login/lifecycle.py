"""From a login attempt into the world and out again. See docs/internals/protocol/login.md."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from math import inf
from typing import NamedTuple

from farm.model.commands.verb import Command
from farm.model.phase import CONNECTED, MOVES, PLAYING, Phase
from farm.runtime.context import Context
from farm.runtime.login import refusals
from farm.runtime.login.refusals import Refusal, Retry
from farm.runtime.login.selection import EntryBegun, EntryRefused, EntrySent
from farm.runtime.owner import Part, handles
from farm.runtime.signals import LeavingWorld, LoggedOffUnasked, LoginCompleted, Note, Signal
from farm.transport.connection import Connection
from farm.transport.handshake import Credentials
from farm.transport.stream import Outgoing
from farm.wire import login
from farm.wire.movement import LOG_OFF_GESTURE, PlayerTeleport, UpdateMotion, UpdatePosition
from farm.wire.object_parts import HIDDEN
from farm.wire.objects import CreateObject, PlayerCreate, SetState

# How long each phase may last, since the server drops a request without a word.
PHASE_TIMEOUTS = {
    Phase.CONNECTING: (15.0, Refusal("handshake", Retry.SOON, "the server sent no roster")),
    Phase.ENTERING: (60.0, Refusal("stuck", Retry.SOON, "the server did not let the character in")),
    Phase.PORTAL: (120.0, Refusal("stuck", Retry.SOON, "stuck in portal space")),
    Phase.LOGGING_OFF: (40.0, Refusal("stuck", Retry.SOON, "the server did not confirm the logoff")),
}
_UNASKED = "the server logged the character off"
_LOOK_UP_HANGS = Refusal("no_address", Retry.WHOLE_SERVER, "looking up the server's name takes too long")
# LoginComplete waits for the character's own object or position, but not for ever.
LOGIN_COMPLETE_GRACE = 5.0


class Leftover(Enum):
    """What the server may still hold of a connection that has ended."""

    NOTHING = auto()
    """The attempt never left this machine."""
    TERMINATING = auto()
    """The server ended the session, and frees it within seconds."""
    DISCONNECTED = auto()
    """The same, unless every copy of our Disconnect was lost on a link that had seemed sound."""
    HALF_OPEN = auto()
    """A login that may have arrived, and that cannot be called off without a client id."""
    SESSION = auto()
    """A whole session, until it times out: the link was too bad to trust a Disconnect."""


@dataclass(frozen=True)
class Ending:
    """How the latest connection ended."""

    refusal: Refusal
    at: float
    phase: Phase
    leftover: Leftover
    heard_at: float | None = None
    """When anything last came from the server, if it did."""
    stranded: bool = False
    """Whether a character was in the world, and the server did not confirm its logoff."""

    @property
    def unanswered_but_heard(self) -> bool:
        """Whether the server talked to the port anyway: to an earlier session, or after a lost answer."""
        return self.leftover is Leftover.HALF_OPEN and self.heard_at is not None


class Origin(NamedTuple):
    """Where a login went, and the local port by which the server knows it."""

    server: str
    port: int


class Connect(Command):
    """Begin a login attempt. It waits for `Session.socket_opened`."""

    phases = frozenset({Phase.OFFLINE})
    local_port: int = 0
    """0 is any new one."""
    allow_combat: bool = False
    appraises_unasked: bool = True


class AllowCombat(Command):
    """Take a change of the server's rule on bots that fight."""

    phases = frozenset(Phase)
    allowed: bool


class LogOff(Command):
    """Leave the world for the roster."""


class Disconnect(Command):
    """Leave the server, logging off first if a character plays."""

    phases = CONNECTED
    because: Refusal = refusals.LEFT


class PhaseChanged(Note):
    """The session moved on."""

    phase: Phase
    reason: str | None = None


class _OwnersWarned(Signal):
    """Follows `LeavingWorld` in the queue, so whatever that causes is sent ahead of the logoff."""


class Lifecycle(Part):
    """Moves the phase, and raises the generation when a connection or a stay in the world ends."""

    needs_character = False

    def __init__(self, context: Context, credentials: Credentials, clear_owners: Callable[[], bool]) -> None:
        super().__init__(context)
        self.since = 0.0
        """When the phase began."""
        self.reason: str | None = None
        self.ending: Ending | None = None
        self.wanted_port = 0
        self.origin: Origin | None = None
        self.farewell: list[Outgoing] = []
        self._credentials = credentials
        self._clear_owners = clear_owners
        self._leaving: Refusal | None = None
        self._complete_login_by = inf

    @property
    def deadline(self) -> float:
        if self._leaving and self._can_leave():
            return self.context.now
        return min(self._give_up_at, self._complete_login_by)

    @property
    def _give_up_at(self) -> float:
        timeout = PHASE_TIMEOUTS.get(self.context.phase)
        return self.since + timeout[0] + self.context.patience.extra if timeout else inf

    def on_deadline(self) -> None:
        context = self.context
        if self._leaving and self._can_leave():
            if context.phase in PLAYING:
                self._log_off(LogOff())
            else:
                self.end(self._leaving, Leftover.DISCONNECTED)
        elif context.now >= self._give_up_at:
            refusal = PHASE_TIMEOUTS[context.phase][1] if context.connection else _LOOK_UP_HANGS
            self.end(refusal, Leftover.DISCONNECTED)
        else:
            self._complete_login()

    def _can_leave(self) -> bool:
        """Whether leaving now strands nothing: no login without a client id, no character on its way."""
        context = self.context
        if context.phase is Phase.CONNECTING:
            return context.connection is None or context.connection.answered
        return context.phase in PLAYING or not context.guid

    def open(self, origin: Origin | None) -> None:
        context, self.origin = self.context, origin
        context.connection = Connection(
            self._credentials, context.counters.link, context.now, context.patience
        )
        self.since = context.now

    def end(self, refusal: Refusal, leftover: Leftover, *, logged_off: bool = False) -> None:
        context = self.context
        by_server = leftover is Leftover.TERMINATING
        if context.connection is None:
            leftover = Leftover.NOTHING
        elif not by_server:
            self.farewell += context.connection.disconnect()
            if not context.connection.answered:
                leftover = Leftover.HALF_OPEN
            elif not context.connection.is_sound(context.now):
                leftover = Leftover.SESSION
        # The reason for leaving outranks a mishap on the way out. It does not outrank the server's own
        # verdict, nor its silence at a login, which may be the only sign of a stall.
        if self._leaving and not by_server and leftover is not Leftover.HALF_OPEN:
            refusal = self._leaving
        stranded = bool(context.guid) and not logged_off and not by_server
        heard_at = context.counters.link.heard_at
        self.ending = Ending(refusal, context.now, context.phase, leftover, heard_at, stranded)
        context.counters.disconnects[refusal.cause] += 1
        context.counters.link.heard_at = None
        context.connection = self._leaving = None
        self._move(Phase.OFFLINE, refusal.text)
        self._next_generation()

    def _move(self, phase: Phase, reason: str | None = None) -> None:
        context = self.context
        if phase not in MOVES[context.phase]:
            raise RuntimeError(f"a session cannot go from {context.phase} to {phase}")
        context.phase, self.since, self._complete_login_by = phase, context.now, inf
        self.reason, context.timers_at = reason, -inf
        context.publish(PhaseChanged(phase, reason))

    def _next_generation(self) -> None:
        context = self.context
        context.generation += 1
        context.guid = 0
        self._start_clear()
        # Only now, so that what an owner publishes as it is reset bears the character's name.
        context.name = None

    def _start_clear(self) -> None:
        """Reset the owners, so that nothing of one character is there when the next comes."""
        if not self._clear_owners() and self.context.phase is not Phase.OFFLINE:
            self.end(
                Refusal("internal_error", Retry.LATER, "the session could not be reset"),
                Leftover.DISCONNECTED,
            )

    @handles(Connect)
    def _connect(self, command: Connect) -> None:
        self.wanted_port, self.origin = command.local_port, None
        self.context.allow_combat = command.allow_combat
        self.context.appraises_unasked = command.appraises_unasked
        self._move(Phase.CONNECTING)
        self._start_clear()

    @handles(AllowCombat)
    def _allow_combat(self, command: AllowCombat) -> None:
        self.context.allow_combat = command.allowed

    @handles(Disconnect)
    def _disconnect(self, command: Disconnect) -> None:
        self._leaving = self._leaving or command.because

    @handles(login.DatInterrogation)
    def _interrogated(self, _: login.DatInterrogation) -> None:
        self.context.send(login.DatInterrogationResponse())

    @handles(login.CharacterList)
    def _roster(self, _: login.CharacterList) -> None:
        if self.context.phase is Phase.CONNECTING:
            self._move(Phase.SELECTING)

    @handles(login.CharacterError)
    def _error(self, message: login.CharacterError) -> None:
        at_login = self.context.phase is Phase.CONNECTING and message.error != login.ErrorCode.NOT_AN_ERROR
        if at_login or message.error in refusals.FATAL_ERRORS:
            self.end(refusals.for_error(message.error), Leftover.TERMINATING)

    @handles(login.AccountBoot)
    def _booted(self, boot: login.AccountBoot) -> None:
        self.end(refusals.for_boot(boot), Leftover.TERMINATING)

    @handles(login.AccountBanned)
    def _banned(self, ban: login.AccountBanned) -> None:
        self.end(refusals.for_ban(ban), Leftover.TERMINATING)

    @handles(EntryBegun)
    def _entry_begun(self, _: EntryBegun) -> None:
        self._move(Phase.ENTERING)

    @handles(EntrySent)
    def _entry_sent(self, event: EntrySent) -> None:
        self.context.guid, self.context.name = event.character.guid, event.character.name

    @handles(EntryRefused)
    def _entry_refused(self, event: EntryRefused) -> None:
        if self.context.phase is Phase.ENTERING:
            self._move(Phase.SELECTING, event.refusal.text)
            self.context.guid, self.context.name = 0, None

    @handles(PlayerCreate)
    def _player_created(self, _: PlayerCreate) -> None:
        if self.context.phase is Phase.ENTERING and self.context.guid:
            self._complete_login_by = self.context.now + LOGIN_COMPLETE_GRACE

    @handles(PlayerTeleport)
    def _teleported(self, _: PlayerTeleport) -> None:
        if self.context.phase is Phase.IN_WORLD:
            self._move(Phase.PORTAL)
        if self.context.phase is Phase.PORTAL:
            self._complete_login_by = self.context.now + LOGIN_COMPLETE_GRACE

    @handles(CreateObject, UpdatePosition, own=True)
    def _placed(self, _: CreateObject | UpdatePosition) -> None:
        if self._complete_login_by < inf:
            self._complete_login()

    def _complete_login(self) -> None:
        self._complete_login_by = inf
        self.context.send(login.LoginComplete())
        if self.context.phase is Phase.ENTERING:
            self.context.counters.logins += 1
            self._move(Phase.PORTAL)
        self.context.publish(LoginCompleted())

    @handles(SetState, own=True)
    def _state_set(self, message: SetState) -> None:
        arrived = not message.state & HIDDEN
        if arrived and self.context.phase is Phase.PORTAL and self._complete_login_by == inf:
            self._move(Phase.IN_WORLD)

    @handles(LogOff)
    def _log_off(self, _: LogOff) -> None:
        self.context.publish(LeavingWorld())
        self.context.publish(_OwnersWarned())

    @handles(_OwnersWarned)
    def _send_logoff(self, _: _OwnersWarned) -> None:
        self.context.send(login.LogOffRequest(guid=self.context.guid))
        self._move(Phase.LOGGING_OFF)

    @handles(UpdateMotion, own=True)
    def _gesture_made(self, message: UpdateMotion) -> None:
        """Notice a logoff that the server began. For six seconds the gesture is its only sign."""
        gestures = message.state.gestures if message.state else ()
        if self.context.phase in PLAYING and any(each.command == LOG_OFF_GESTURE for each in gestures):
            self.context.publish(LeavingWorld())
            self.context.publish(LoggedOffUnasked())
            self._move(Phase.LOGGING_OFF, _UNASKED)

    @handles(login.LoggedOff)
    def _logged_off(self, _: login.LoggedOff) -> None:
        if self._leaving:
            self.end(self._leaving, Leftover.DISCONNECTED, logged_off=True)
        elif self.context.guid:
            self._move(Phase.SELECTING, None if self.context.phase is Phase.LOGGING_OFF else _UNASKED)
            self._next_generation()
