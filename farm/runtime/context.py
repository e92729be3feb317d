"""What the parts of a session share: the time, the character, and the ways to send and to publish."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, TypeVar

from farm.model.commands.verb import Command
from farm.model.events import Event
from farm.model.game_data import GameData
from farm.model.phase import Phase
from farm.model.plain import to_json
from farm.model.spells import SpellTable, shipped_spells
from farm.runtime.counters import SessionCounters
from farm.runtime.notices import Replies
from farm.runtime.signals import Fault, Finished, Outcome, Signal, Stamped
from farm.transport.connection import Connection
from farm.transport.patience import Patience
from farm.wire.buffer import UnencodableError
from farm.wire.message import ClientMessage, GameAction, encode
from farm.wire.option_table import OPTIONS_BY_ID
from farm.wire.options import SetSingleOption

S = TypeVar("S")

TOO_LATE = "not run: its turn came after the request's deadline"


class Context:
    """Shared by all parts. Only the lifecycle writes `generation`, `phase`, `connection` and who plays."""

    def __init__(self, generation: int, counters: SessionCounters) -> None:  # noqa: PLR0915
        self.generation = generation
        self.counters = counters
        self.now = 0.0
        self.unix_offset = 0.0
        self.phase = Phase.OFFLINE
        self.connection: Connection | None = None
        self.patience = Patience()
        self.on_send: Callable[[ClientMessage], None] | None = None
        """A load test's, which times the answers."""
        self.guid = 0
        """The own character, from the moment it is asked into the world; otherwise 0."""
        self.name: str | None = None
        self.chat_wanted = True
        """Whether anybody listens for chat and server text. If not, a crowd's lines need not be built."""
        self.events: deque[Stamped] = deque()
        self.issued: deque[tuple[Command, int]] = deque()
        """Commands from listeners, each with its generation."""
        self.awaiting_server: list[Callable[[Replies], None]] = []
        self.ping_under_way = False
        self.action_hurried = False
        self.held_until = -inf
        """No datagram leaves before this, unless the deed that is in doubt has been stored."""
        self.times_arrivals = False
        """Whether a leader's trail is rebuilt from the times at which messages arrive."""
        self.provoked: set[int] = set()
        """The error codes that an action is drawing on purpose, to learn something. They are no news."""
        self.watched: set[int] = set()
        """The objects whose messages go to handlers with `watched`. Whoever adds one takes it out again."""
        self.watches_all = False
        """Whether every object counts as watched, as a hunter needs."""
        self.put_off_step: Callable[[int, bytes], bool] = lambda _guid, _data: False
        """Is offered an unwatched object's `UpdatePosition`, undecoded. No handler gets what it takes."""
        self.ticket: int | None = None
        """That of the command being executed, until its handler defers it."""
        self.expires_at = inf
        """After this, the command being executed must not be begun. For an owner that queues it."""
        self.deferred: set[int] = set()
        self.states: dict[type, Callable[[], Any]] = {}
        self.planner_revision = 0
        self.quiet_revision = 0
        """The owners' changes that the planner must see at once, and their others."""
        self.timers_at = inf
        """No part's deadline is earlier. -inf means that they all have to be asked again."""
        self.changes_due_at = inf
        """When the arbiter next chooses if any owner has changed. Without a duty or a command, never."""
        self.allow_combat = False
        """Whether the server's rules let a bot fight."""
        self.appraises_unasked = True
        self.game_data: GameData | None = None
        """The user's own tables, if the role has them."""
        self._actions = 0

    @property
    def revision(self) -> int:
        """Rises with every change of any owner."""
        return self.planner_revision + self.quiet_revision

    @property
    def spells(self) -> SpellTable:
        return self.game_data.spells if self.game_data else shipped_spells()

    @property
    def unix_time(self) -> float:
        return self.now + self.unix_offset

    def send(self, message: ClientMessage) -> None:
        """Send a message, or raise `UnencodableError` having sent nothing."""
        if self.connection is None:
            raise RuntimeError("there is no connection")
        # ACE takes 0x35 and 0x36 to mean every default bit of a word at once.
        if isinstance(message, SetSingleOption) and message.option not in OPTIONS_BY_ID:
            raise UnencodableError(f"there is no option 0x{message.option:02X}")
        self.connection.send(encode(message, sequence=self._actions + 1), message.queue)
        self._actions += isinstance(message, GameAction)
        if self.on_send:
            self.on_send(message)

    def publish(self, event: Event | Signal) -> None:
        """Hand it to the listeners once the current handler has returned, so that all see one order."""
        self.events.append(Stamped(self.generation, self.name, event))

    def issue(self, command: Command) -> None:
        """Queue a listener's or timer's command. It runs once all have had the events so far."""
        self.issued.append((command, self.generation))

    def guarded(self, part: object, action: Callable[[], object]) -> bool:
        """Run the action and return whether it got through. An exception becomes the part's `Fault`."""
        self.timers_at = -inf
        try:
            action()
        except Exception as error:  # noqa: BLE001 - reported, and it must not harm the other owners
            self.publish(Fault(type(part).__name__, error))
            return False
        return True

    def settle(self, then: Callable[[Replies], None] = lambda _: None) -> None:
        """Count as unsettled until the server has taken up all actions sent so far; see `Barrier`."""
        self.awaiting_server.append(then)
        self.timers_at = -inf

    def defer(self) -> "Reply":
        """Put off the command's outcome, which is otherwise "sent". It is a handler's last step."""
        ticket, self.ticket = self.ticket, None
        if ticket is not None:
            self.deferred.add(ticket)
        return Reply(self, ticket)

    def confirm(self, detail: str, happened: Callable[[], object]) -> None:
        """Let `happened` decide the command's outcome, once the server has caught up."""
        reply = self.defer()
        self.settle(lambda replies: reply.done(detail) if happened() else reply.fail(replies.explanation))

    def state(self, kind: type[S]) -> S:
        """Another owner's current state."""
        state: S = self.states[kind]()
        return state


@dataclass(frozen=True)
class Reply:
    """Gives a command's outcome, whose `data` may hold views.

    Only the first outcome counts, and the end of a generation gives one itself.
    """

    _context: Context = field(compare=False, repr=False)
    _ticket: int | None

    def done(self, detail: str, **data: object) -> None:
        self.finish(Outcome(ok=True, detail=detail, data=data))

    def fail(self, detail: str, **data: object) -> None:
        self.finish(Outcome(ok=False, detail=detail, data=data))

    def finish(self, outcome: Outcome) -> None:
        if self._ticket is not None and self._ticket in self._context.deferred:
            self._context.deferred.remove(self._ticket)
            self._context.publish(Finished(self._ticket, replace(outcome, data=to_json(outcome.data))))
