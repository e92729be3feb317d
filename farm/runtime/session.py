"""One account's session. Give it commands, datagrams and the time; ask it for datagrams and events."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from operator import attrgetter
from struct import Struct
from typing import Any

from farm.model.commands.verb import Command
from farm.model.phase import Phase
from farm.runtime.actions.slot import Slot
from farm.runtime.barrier import Barrier
from farm.runtime.context import Context, Reply
from farm.runtime.counters import SessionCounters
from farm.runtime.login import refusals
from farm.runtime.login.lifecycle import Disconnect, Ending, Leftover, Lifecycle, Origin
from farm.runtime.login.refusals import Refusal
from farm.runtime.login.selection import Selection
from farm.runtime.owner import Owner, Part
from farm.runtime.routes import Route, routes_of
from farm.runtime.signals import CommandRefused, Fault, RefusedError, Stamped
from farm.runtime.snapshot import Snapshot
from farm.runtime.social.allegiance import Allegiances
from farm.runtime.social.chat import Chat
from farm.runtime.social.confirmations import Confirmations
from farm.runtime.social.fellowship import Fellowships
from farm.runtime.social.friends import Friends
from farm.runtime.social.invitations import Invitations
from farm.runtime.social.options import Options
from farm.runtime.world.appraisals import Appraisals
from farm.runtime.world.character import OwnCharacter
from farm.runtime.world.combat import Combat
from farm.runtime.world.enchantments import Enchantments
from farm.runtime.world.fights import Fights
from farm.runtime.world.inventory import Inventory
from farm.runtime.world.mobility import Mobility
from farm.runtime.world.objects import Nearby
from farm.runtime.world.position import OwnPosition
from farm.runtime.world.skills import Skills
from farm.runtime.world.spellbook import Spellbook
from farm.runtime.world.vitals import OwnVitals
from farm.transport.handshake import Credentials
from farm.transport.stream import Outgoing
from farm.wire.buffer import Direction, MalformedError, Reader, UnencodableError
from farm.wire.message import Message, identify
from farm.wire.movement import UpdatePosition

# In the order in which they get a message, fire their timers and are reset. The barrier
# is last, so that its ping follows everything that the others send in the same tick.
OWNERS: tuple[type[Owner[Any]], ...] = (
    Selection,
    OwnCharacter,
    OwnPosition,
    Enchantments,
    Skills,
    OwnVitals,
    Mobility,
    Nearby,
    Inventory,
    Spellbook,
    Combat,
    Fights,
    Appraisals,
    Allegiances,
    Slot,
    Options,
    Fellowships,
    Invitations,
    Friends,
    Confirmations,
    Chat,
    Barrier,
)
# Looking up a member of an enum is slow enough to count for every packet.
_TO_CLIENT, _CONNECTING, _IN_WORLD = Direction.TO_CLIENT, Phase.CONNECTING, Phase.IN_WORLD
_HEAD, _OPCODE_SIZE = Struct("<II"), 4
"""An `ObjectMessage` begins with its opcode and a guid."""
_DEADLINE = attrgetter("deadline")


def offline_snapshot(generation: int, ending: Ending | None = None) -> Snapshot:
    """What a session looks like before it has done anything."""
    states = {type(owner.empty): owner.empty for owner in OWNERS}
    return Snapshot(generation=generation, since=ending.at if ending else 0.0, ending=ending, owners=states)


class Session:
    """Routes everything to the lifecycle and the owners. After any input, call `poll`."""

    def __init__(
        self,
        credentials: Credentials,
        counters: SessionCounters,
        generation: int = 1,
        owners: Sequence[Callable[[Context], Owner[Any]]] = OWNERS,
    ) -> None:
        self.context = context = Context(generation, counters)
        self.owners = [owner(context) for owner in owners]
        self._lifecycle = Lifecycle(context, credentials, self._clear_owners)
        self._parts: list[Part] = [self._lifecycle, *self.owners]
        self._routes, self._about_others = routes_of(tuple(map(type, self._parts)))
        context.states = {type(owner.empty): owner.snapshot for owner in self.owners}
        self._events: list[Stamped] = []
        self.retired = False

    @property
    def wants_socket(self) -> bool:
        """Whether a login attempt waits for `socket_opened`."""
        return self.context.phase is Phase.CONNECTING and self.context.connection is None

    @property
    def wanted_port(self) -> int:
        """The local port for that socket, or 0 for any new one."""
        return self._lifecycle.wanted_port

    @property
    def awaits_answer(self) -> bool:
        """Whether datagrams must be read at once. If not, the server sends only news, which can wait."""
        context = self.context
        awaited = context.ping_under_way or context.action_hurried or context.times_arrivals
        return awaited or context.phase is not _IN_WORLD

    @property
    def deadline(self) -> float:
        context = self.context
        if context.timers_at == -inf:
            # Asking every part costs more than a packet does, so the answer is kept.
            context.timers_at = min(map(_DEADLINE, self._parts))
        return (
            min(context.connection.deadline, context.timers_at) if context.connection else context.timers_at
        )

    @property
    def revision(self) -> tuple[object, ...]:
        """A value that changes whenever `snapshot` does in anything that wakes the planner."""
        context = self.context
        return (
            context.generation,
            context.phase,
            self._lifecycle.since,
            context.guid,
            context.allow_combat,
            context.planner_revision,
        )

    def snapshot(self) -> Snapshot:
        context = self.context
        return Snapshot(
            generation=context.generation,
            phase=context.phase,
            since=self._lifecycle.since,
            reason=self._lifecycle.reason,
            guid=context.guid,
            name=context.name,
            ending=self._lifecycle.ending,
            origin=self._lifecycle.origin,
            allow_combat=context.allow_combat,
            owners={kind: state() for kind, state in context.states.items()},
        )

    def take_events(self) -> list[Stamped]:
        """Everything that happened since the last call, in order."""
        events, self._events = self._events, []
        return events

    def execute(
        self,
        command: Command,
        generation: int,
        now: float,
        ticket: int | None = None,
        expires_at: float = inf,
    ) -> None:
        """Run a command. With a ticket, it ends in a `Finished` event."""
        self.context.now = now
        self._carry_out(command, generation, ticket, expires_at)
        self._deliver_events()
        if ticket is not None:
            # A ping of its own behind each such command keeps their replies apart.
            self._fire_timers()

    def _carry_out(
        self, command: Command, generation: int, ticket: int | None = None, expires_at: float = inf
    ) -> None:
        context = self.context
        context.ticket, context.expires_at, context.timers_at = ticket, expires_at, -inf
        try:
            self._check(command, generation)
            ((place, handler),) = self._routes[type(command)]
            handler(self._parts[place], command)
        except (RefusedError, UnencodableError) as refusal:
            context.publish(CommandRefused(command, str(refusal)))
            context.defer().fail(str(refusal), **(refusal.data if isinstance(refusal, RefusedError) else {}))
        else:
            context.defer().done("sent")

    def refuse(self, ticket: int, reason: str) -> None:
        """End a ticket whose command is not to run."""
        self.context.ticket = ticket
        self.context.defer().fail(reason)
        self._deliver_events()

    def _check(self, command: Command, generation: int) -> None:
        context = self.context
        if self.retired:
            raise RefusedError("the farm is stopping")
        if generation != context.generation:
            raise RefusedError(f"it was meant for generation {generation}, and this is {context.generation}")
        if context.phase not in command.phases:
            raise RefusedError(f"not possible while {context.phase}")

    def retire(self, now: float) -> None:
        """Leave the server in good order, and refuse every later command."""
        if self.context.phase is not Phase.OFFLINE and not self.retired:
            self.execute(Disconnect(), self.context.generation, now)
        self.retired = True

    def socket_opened(self, now: float, origin: Origin | None = None) -> None:
        self.context.now, self.context.timers_at = now, -inf
        self._lifecycle.open(origin)

    def abandon(self, because: Refusal, now: float) -> None:
        """End any connection at once, with no logoff."""
        self.context.now = now
        if self.context.phase is not Phase.OFFLINE:
            self._lifecycle.end(because, Leftover.DISCONNECTED)
            self._deliver_events()

    def receive(self, datagram: bytes, now: float) -> None:
        context = self.context
        context.now = now
        if (connection := context.connection) is not None:
            if context.phase is _CONNECTING:
                # The server's answer can make it possible to leave.
                context.timers_at = -inf
            for data in connection.receive(datagram, now):
                if context.connection is connection:
                    self._dispatch(data)

    def poll(self, now: float) -> list[Outgoing]:
        """Fire the timers that are due, and return the datagrams to send."""
        context = self.context
        context.now = now
        if now >= context.timers_at:
            self._fire_timers()
        outgoing = []
        if (connection := context.connection) is not None:
            outgoing = connection.poll(now)
            if connection.failure:
                self._lifecycle.end(refusals.FAILURES[connection.failure], Leftover.SESSION)
                self._deliver_events()
        if farewell := self._lifecycle.farewell:
            outgoing += farewell
            farewell.clear()
        return outgoing

    def _fire_timers(self) -> None:
        context = self.context
        for part in self._parts:
            if context.now >= part.deadline:
                part.on_deadline()
                self._deliver_events()
        context.timers_at = -inf

    def _dispatch(self, data: bytes) -> None:
        context = self.context
        opcode, about = _HEAD.unpack_from(data) if len(data) >= _HEAD.size else (0, 0)
        kind: type[Message] | None
        route: Route | None
        try:
            if about != context.guid and (others := self._about_others.get(opcode)):
                (kind, if_watched, route), offset = others, _OPCODE_SIZE
                if context.watches_all or about in context.watched:
                    route = if_watched
                elif kind is UpdatePosition and context.put_off_step(about, data):
                    return
            else:
                kind, offset = identify(data)
                route = self._routes.get(kind) if kind else None
            if not (kind and route):
                context.counters.unhandled_messages += 1
                return
            message = kind.read(Reader(data, _TO_CLIENT, offset))
        except MalformedError:
            context.counters.malformed_messages += 1
            return
        self._notify(route, message, context.generation)
        if context.events or context.issued:
            self._deliver_events()

    def _deliver_events(self) -> None:
        context = self.context
        while context.events or context.issued:
            if context.events:
                stamped = context.events.popleft()
                self._events.append(stamped)
                self._notify(self._routes.get(type(stamped.event), []), stamped.event, stamped.generation)
            else:
                command, generation = context.issued.popleft()
                context.guarded(command, partial(self._carry_out, command, generation))

    def _notify(self, route: Route, subject: object, generation: int) -> None:
        context = self.context
        for place, handler in route:
            part = self._parts[place]
            # An earlier listener may have ended the generation, and nothing of it may reach the next.
            if generation == context.generation and (context.guid or not part.needs_character):
                try:
                    handler(part, subject)
                except Exception as error:  # noqa: BLE001 - reported, and it must not harm the other owners
                    context.publish(Fault(type(part).__name__, error))
                if (deadline := part.deadline) < context.timers_at:
                    context.timers_at = deadline

    def _clear_owners(self) -> bool:
        for ticket in sorted(self.context.deferred):
            Reply(self.context, ticket).fail("the session ended before the server had answered")
        self.context.watched.clear()
        cleared = [self.context.guarded(owner, owner.reset) for owner in self.owners]
        return all(cleared)
