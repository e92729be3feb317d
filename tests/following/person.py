"""A modelled person, who steers by keys or mouse and reports as the retail client is said to.

See docs/internals/protocol/movement.md, section 2. Only logging in is left to the farm's own code.
"""

import math
from random import Random
from typing import NamedTuple

from farm.model.phase import Phase
from farm.runtime.barrier import Barrier
from farm.runtime.counters import SessionCounters
from farm.runtime.login.lifecycle import Connect
from farm.runtime.login.selection import EnterWorld, Selection, SelectionState
from farm.runtime.owner import Owner, State, handles
from farm.runtime.session import Session
from farm.runtime.signals import Fault
from farm.runtime.world.position import OwnPosition, PositionState
from farm.wire.movement import AutonomousPosition, MoveToState, UpdateMotion
from farm.wire.objects import CreateObject, Use
from tests.following.ground import Spot, heading_of

FRAME = 1 / 30
TURN_RATE = 1.5
"""Radians a second at a turning speed of 1."""
FULL_TURN = 1.5
"""The turning speed of a key, with the run key held."""
SHOULDER = 0.3
"""How far the body keeps from a wall. It slides along one that it runs into."""

_RUN_KEY, _FORWARD, _RIGHT, _LEFT = 2, 0x45000005, 0x6500000D, 0x6500000E
_DOOR_OPENS = 0x0B
_MOUSE_REPORTS, _POSITION_REPORTS = 0.5, 1.0
_USES_AGAIN = 4.0
_LOOKS_AHEAD = 7.0


class Go(NamedTuple):
    spot: Spot


class Rest(NamedTuple):
    seconds: float


class Open(NamedTuple):
    door: object


class Enter(NamedTuple):
    portal: object


class Footprint(NamedTuple):
    at: float
    spot: Spot


class Nothing(State):
    pass


class Body(Owner[Nothing]):
    """Moves as the keys say, a frame at a time. A script, which is a generator, works the keys."""

    wakes_planner = False

    def clear(self):
        self.script, self.spot = None, None
        self.running, self.turn = False, 0.0
        self.things, self.open_doors = {}, set()
        self._next_frame = self._reported_at = self._keys_sent_at = -math.inf
        self._keys_sent = self._reported = self._teleport = None

    def equip(self, ground, speed, by_mouse, path):
        self.ground, self.speed, self.by_mouse, self.path = ground, speed, by_mouse, path

    def begin(self, script):
        self.script, self._next_frame, self._keys_sent = script, self.context.now, (False, 0.0)
        self.context.timers_at = -math.inf

    @property
    def owes_a_report(self):
        return self.spot != self._reported[0]

    @property
    def deadline(self):
        return self._next_frame if self.script else math.inf

    def on_deadline(self):
        now, known = self.context.now, self.context.state(PositionState)
        seconds, self._next_frame = now - self._next_frame + FRAME, now + FRAME
        if self.context.phase is not Phase.IN_WORLD:
            return
        if known.stamps.teleport != self._teleport:
            self._land(known)
        elif self.running or self.turn:
            self._move(seconds)
        if next(self.script, "over") == "over":
            self.script, self.running, self.turn = None, False, 0.0
        self._report(known.stamps)

    def _land(self, known):
        self._teleport, self.running, self.turn = known.stamps.teleport, False, 0.0
        self.spot, self.heading = Spot.of(known.position), heading_of(known.position)
        self._reported, self._reported_at = (self.spot, self.ground.under(self.spot)[1:]), self.context.now
        self.path.append([Footprint(self.context.now, self.spot)])

    def _move(self, seconds):
        turned = self.turn * TURN_RATE * seconds
        midway, self.heading = self.heading + turned / 2, self.heading + turned
        if not self.running:
            return
        metres = self.speed * seconds
        east, north = metres * math.sin(midway), metres * math.cos(midway)
        level = metres / self.spot.metres_to(self._moved(east, north))
        ways = ((east, north), (east, 0), (0, north))
        free = (spot for spot in (self._moved(x * level, y * level) for x, y in ways) if self._is_free(spot))
        self.spot = next(free, self.spot)
        self.path[-1].append(Footprint(self.context.now, self.spot))

    def _moved(self, east, north):
        spot = self.spot._replace(x=self.spot.x + east, y=self.spot.y + north)
        return spot._replace(z=self.ground.under(spot)[0])

    def _is_free(self, spot):
        sides = (-SHOULDER, SHOULDER)
        corners = (spot._replace(x=spot.x + east, y=spot.y + north) for east in sides for north in sides)
        return not spot.area or not any(map(self.ground.depth_in_wall, corners))

    def _report(self, stamps):
        now, keys, footing = self.context.now, (self.running, self.turn), self.ground.under(self.spot)[1:]
        (was_running, turned), (_, footing_before) = self._keys_sent, self._reported
        pressed = was_running != self.running or _sign(turned) != _sign(self.turn)
        if pressed or (keys != self._keys_sent and now >= self._keys_sent_at + _MOUSE_REPORTS):
            self._keys_sent, self._keys_sent_at, self._reported_at = keys, now, now
            self.context.send(self._keys(stamps))
        if footing != footing_before or (self.owes_a_report and now >= self._reported_at + _POSITION_REPORTS):
            self._reported, self._reported_at = (self.spot, footing), now
            position = self.ground.position(self.spot, self.heading)
            self.context.send(AutonomousPosition(position=position, stamps=stamps))

    def _keys(self, stamps):
        return MoveToState(
            hold_key=_RUN_KEY,
            forward=_FORWARD if self.running else None,
            turn={1: _RIGHT, 0: None, -1: _LEFT}[_sign(self.turn)],
            turn_speed=abs(self.turn) if self.turn and self.by_mouse else None,
            position=self.ground.position(self.spot, self.heading),
            stamps=stamps,
        )

    @handles(CreateObject)
    def _sees(self, message):
        if message.physics.position:
            self.things[message.guid] = message.description.name, Spot.of(message.physics.position)
            (self.open_doors.add if message.physics.state & 0x4 else self.open_doors.discard)(message.guid)

    @handles(UpdateMotion)
    def _sees_move(self, message):
        opens = message.state and message.state.forward == _DOOR_OPENS
        (self.open_doors.add if opens else self.open_doors.discard)(message.guid)


class Hands:
    """The scripts. The seed decides how early each turn is begun, and how well it is judged."""

    def __init__(self, body, random):
        self.body, self.random = body, random
        self._last_goal = None

    def take(self, way):
        """It gives up when it is teleported to somewhere that is not on the way."""
        self._last_goal = None
        for step, following in zip(way, [*way[1:], None], strict=False):
            stretches = len(self.body.path)
            for _ in self._do(step, following):
                yield
                if len(self.body.path) > stretches and not self._came_through(step):
                    return
        yield from self._rest(2 * _POSITION_REPORTS, until=lambda: not self.body.owes_a_report)

    def _do(self, step, following):
        match step:
            case Go(spot):
                return self._run_to(spot, self._turns_early(spot, following))
            case Rest(seconds):
                return self._rest(seconds)
            case Open(door):
                return self._open(door)
        return self._enter(step.portal)

    def _came_through(self, step):
        return isinstance(step, Enter) and self.body.spot.metres_to(Spot.of(step.portal.destination)) < 1

    def _turns_early(self, corner, following):
        """The metres before a corner at which to make for what follows."""
        match following:
            case Go(after):
                pass
            case Open(fixture) | Enter(fixture):
                after = Spot.of(fixture.position)
            case _:
                return 1.0
        bend = abs(_wrapped(_bearing(corner, after) - _bearing(self.body.spot, corner)))
        radius = self.body.speed / (TURN_RATE * FULL_TURN)
        takes_it_running = bend < math.radians(100) and self.random.random() < 0.7
        return max(0.6, takes_it_running * radius * math.tan(bend / 2) * self.random.uniform(0.8, 1.0))

    def _run_to(self, goal, within):
        """Along the line from the last goal."""
        body, random = self.body, self.random
        start, self._last_goal = self._last_goal or body.spot, goal
        length = math.dist(start[1:3], goal[1:3])
        stretches, tolerance = len(body.path), random.uniform(0.08, 0.2)
        while (metres := math.dist(body.spot[1:3], goal[1:3])) > within and len(body.path) == stretches:
            aim = goal.towards(start, max(0, metres - _LOOKS_AHEAD) / length)
            error = _wrapped(_bearing(body.spot, aim) - body.heading)
            if not body.turn and abs(error) > (tolerance if body.running else 0.05):
                body.turn, tolerance = math.copysign(FULL_TURN, error), random.uniform(0.08, 0.2)
            elif _sign(body.turn) != _sign(error) or abs(error) < 0.04:
                body.turn = 0.0
            if body.turn and body.by_mouse:
                body.turn = math.copysign(min(FULL_TURN, 0.3 + 3 * abs(error)), error)
            # Whoever cannot make the turn at a run lets go, and turns on the spot.
            tightest = 2 * math.sin(min(abs(error), math.pi / 2)) * body.speed / (TURN_RATE * FULL_TURN)
            body.running = abs(error) < (1.2 if body.running else 0.3) and tightest < metres + within
            yield

    def _rest(self, seconds, until=lambda: False):
        self.body.running, self.body.turn = False, 0.0
        end = self.body.context.now + seconds
        while self.body.context.now < end and not until():
            yield

    def _open(self, door):
        body = self.body
        yield from self._run_to(Spot.of(door.position), 1.6)
        yield from self._rest(0.3)
        while self._find(door) not in body.open_doors:
            body.context.send(Use(guid=self._find(door)))
            yield from self._rest(_USES_AGAIN, until=lambda: self._find(door) in body.open_doors)
        yield from self._rest(self.random.uniform(0.4, 0.9))

    def _enter(self, portal):
        body, stretches = self.body, len(self.body.path)
        yield from self._run_to(Spot.of(portal.position), 0.4 if portal.by_touch else 0.8)
        while len(body.path) == stretches:
            yield from self._rest(0.5, until=lambda: len(body.path) > stretches)
            if len(body.path) == stretches:
                body.context.send(Use(guid=self._find(portal)))
                yield from self._rest(_USES_AGAIN, until=lambda: len(body.path) > stretches)
        self._last_goal = None
        yield from self._rest(self.random.uniform(0.5, 1.5))

    def _find(self, fixture):
        spot, things = Spot.of(fixture.position), self.body.things.items()
        found = (guid for guid, (name, at) in things if name == fixture.name and at.metres_to(spot) < 2)
        return next(found, 0)


class Person:
    """Plays an account's first character, without I/O: give it datagrams and the time.

    `path` is where it really was: a list of footprints for each stretch between teleports.
    """

    def __init__(self, credentials, ground, speed, *, by_mouse=False, seed=0):
        self.path = []
        self._session = Session(
            credentials, SessionCounters(), owners=(Selection, OwnPosition, Body, Barrier)
        )
        self._body = self._session.owners[2]
        self._body.equip(ground, speed, by_mouse, self.path)
        self._hands = Hands(self._body, Random(f"person {seed}"))
        self.receive = self._session.receive

    @property
    def phase(self):
        return self._session.context.phase

    @property
    def idle(self):
        return self.phase is Phase.IN_WORLD and not self._body.script

    @property
    def deadline(self):
        return self._session.deadline

    def log_in(self, now):
        self.execute(Connect(), now)
        self._session.socket_opened(now)

    def execute(self, command, now):
        self._session.execute(command, self._session.context.generation, now)

    def take(self, way, now):
        self._session.context.now = now
        self._body.begin(self._hands.take(way))

    def poll(self, now):
        """The datagrams to send, each with 0 or 1 for the server's first or second port."""
        session = self._session
        if self.phase is Phase.SELECTING and (roster := session.context.state(SelectionState).characters):
            self.execute(EnterWorld(roster[0].guid), now)
        outgoing = session.poll(now)
        for stamped in session.take_events():
            if isinstance(stamped.event, Fault):
                raise stamped.event.error
        return outgoing


def _sign(number):
    return (number > 0) - (number < 0)


def _bearing(start, end):
    return math.atan2(end.x - start.x, end.y - start.y)


def _wrapped(angle):
    return math.remainder(angle, math.tau)
