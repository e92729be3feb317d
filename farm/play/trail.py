"""The ground that one leader has walked. See docs/internals/protocol/movement.md, sections 5, 6 and 8."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

from farm.model.commands.travel import RecallPlace
from farm.play.reckoning import (
    FASTEST,
    Pace,
    Span,
    can_explain,
    is_at_an_edge,
    rebuild,
    reckon,
    shows_a_stall,
    with_cells,
)
from farm.play.steps import Leap, Point, RecallTo, Step, Stop, Visit, VisitKind, Way
from farm.runtime.actions.run import SAFE_FALL
from farm.runtime.world import geography
from farm.runtime.world.geography import distance, level_distance, nearest_on_leg
from farm.runtime.world.mobility import DEAD, GRAVITY
from farm.runtime.world.objects import NearbyObject
from farm.runtime.world.position import is_newer
from farm.transport import stream
from farm.wire.movement import ON_THE_GROUND, UpdateMotion, UpdatePosition, UpdateVelocity
from farm.wire.position import Position

MAX_STEPS = 20_000
"""Beyond this the oldest steps are forgotten. It is about two hours of running."""
SILENCE = 3.0
"""A leader that moves is heard more often than every so many seconds."""
LONGEST_STALL = 6.0
"""The seconds for which lost packets may hold a leader's reports back without breaking the trail."""
LONGEST_LEG = 2.5
"""The seconds that one leg takes at most."""
PORTAL_REACH = 3.0
"""The metres from the leader's path within which a portal can be the one that it took."""
SHORT_OF_A_PORTAL = 0.3
"""A use from the portal's very spot would have the server turn the character to a facing of NaN."""
LOOP_GAP = 0.5
"""Where the trail comes within these metres of itself, what lies in between can be left out."""

_SHORTEST_LEG = 0.05
# The metres a second that are allowed for a leader whom the server sends somewhere, which no command shows.
_SENT_AT = 8.0
_SHORTEST_LOOP = 4.0
_LOOP_SEARCH = 100
_MAX_COMMANDS = 256
_MAX_UNEXPLAINED = 8
# The seconds by which one bot can hear of a teleport later than another. A slower link is given up.
_HEARD_BY_ALL = stream.SILENCE
_VISIT_REACH = 4.0
_VISIT_TIMEOUT = 15.0
_PORTAL_HEIGHT = 2.0
# The seconds from the start of a recall or a death to its teleport, and how far a recall lets one stray.
_CAUSE_TIMEOUT = 25.0
_RECALL_RADIUS = 8.0
# The server's stamps can begin again, for instance after it has crashed.
_STAMPS_LAST = 30.0
_RECALLS: dict[int, RecallPlace] = {
    0x13A: "house",
    0x153: "lifestone",
    0x166: "marketplace",
    0x171: "hometown",
}
_VISITS: dict[str, VisitKind] = {
    "door": "door",
    "portal": "portal",
    "lifestone": "lifestone",
    "creature": "npc",
}


class Stamps(NamedTuple):
    """The latest of the leader's stamps, by which a message that another bot has brought is told apart."""

    instance: int
    position: int
    teleport: int
    movement: int | None = None
    vector: int | None = None


class _Teleport(NamedTuple):
    """One that no portal explains yet. A bot far behind may hear of it before it is told of the portal."""

    numbers: range
    """The steps that are kept free for the way to the portal."""
    path: list[Position]
    """The leg before the last position, and the reckoning from there."""
    arrival: Position


class Trail(Way):
    """One leader's steps, fed by every bot that hears the leader. The first to bring a message counts.

    To record a route, note `end`, and later take `since` that number. `head` is where the route begins.
    """

    def __init__(self, leader: str) -> None:
        super().__init__()
        self.leader = leader
        self.head: Position | None = None
        """Where the leader was last heard of."""
        self.heard_at = -math.inf
        self.exact = False
        """Whether the leader is a bot that gives its own steps. What others hear of it is then left out."""
        self.logged_off = False
        self._stamps: Stamps | None = None
        self._commands: deque[tuple[float, Pace]] = deque([(0.0, Pace())], maxlen=_MAX_COMMANDS)
        """Each with its arrival. The first is that in force at `head`."""
        self._fell_silent = False
        self._on_the_grid = False
        """Whether the last change of cell was at a square's edge. Some cells keep to no square."""
        self._before: Position | None = None
        self._take_off: tuple[float, float, float] | None = None
        """When, and the speeds along the ground and up."""
        self._visit: tuple[float, Visit] | None = None
        self._cause: tuple[float, Position, RecallTo | Stop] | None = None
        """When and where something began that ends in a teleport."""
        self._unexplained: deque[_Teleport] = deque(maxlen=_MAX_UNEXPLAINED)
        self._teleported_at = -math.inf

    @property
    def moving(self) -> bool:
        """Whether the leader's commands say that it moves."""
        return bool(self._commands[-1][1].velocity)

    def is_silent(self, now: float) -> bool:
        """Whether the leader has run out of every bot's hearing."""
        return self._fell_silent or (self.moving and not self.exact and now - self.heard_at > SILENCE)

    def since(self, number: int) -> tuple[Step, ...]:
        return tuple(step for step, _ in groupby(super().since(number)))

    def is_news(self, stamps: Stamps) -> bool:
        known = self._stamps
        return known is None or known.instance != stamps.instance or is_newer(stamps.position, known.position)

    def sighted(self, position: Position, stamps: Stamps, now: float) -> None:
        """The server has announced the leader to a bot."""
        known, quiet = self._stamps, now - self.heard_at
        same_stay = known and known.instance == stamps.instance and not self.logged_off
        # While other bots hear the leader, they bring the way to this position.
        if same_stay and (quiet <= SILENCE or not (self.is_news(stamps) or quiet > _STAMPS_LAST)):
            return
        spans, lost = self._spans(now), self.is_silent(now)
        self._stamps, self.heard_at, self.logged_off = stamps, now, False
        if self.head and not lost and _leads_to(self.head, spans, position):
            # The spot where a leader stops is seldom relayed.
            self._extend(self.head, position, spans)
        else:
            self._begin_at(position, f"{self.leader} went out of sight")
        self._restart(now, Pace())

    def moved(
        self, update: UpdatePosition, now: float, around: Callable[[], Collection[NearbyObject]]
    ) -> None:
        """A bot has been told the leader's position. `around` gives what that bot has in view."""
        known, head, position = self._stamps, self.head, update.position
        if self._unexplained and now < self._teleported_at + _HEARD_BY_ALL:
            # The first to bring a teleport may be at its far end, with the portal out of view.
            self.explain(around())
        if not (known and head and self._is_new(update.instance, update.stamp, known.position)):
            return
        flying = self._take_off and now < self._take_off[0] + 2 * self._take_off[2] / GRAVITY
        if not geography.is_finite(position) or (flying and not update.flags & ON_THE_GROUND):
            return
        pace, far = self._commands[-1][1], self._is_beyond_a_leg(head, position)
        if is_newer(update.teleport_stamp, known.teleport):
            self._teleported(position, now, around())
        elif (far or self.is_silent(now)) and not self._is_merely_late(head, position, now):
            self._begin_at(position, f"{self.leader} went out of sight")
        elif self._take_off:
            self._leap(head, position, *self._take_off)
        else:
            self._extend(head, position, self._spans(now))
        self._stamps, self.heard_at = (
            known._replace(position=update.stamp, teleport=update.teleport_stamp),
            now,
        )
        self._restart(now, pace)
        self._place_visit(now)

    def commanded(self, motion: UpdateMotion, now: float, target: NearbyObject | None) -> None:
        """A bot has been told the leader's commands, or that the server sends the leader to `target`."""
        known, state = self._stamps, motion.state
        if not (known and self.head and self._is_new(motion.instance, motion.stamp, known.movement)):
            return
        self._fell_silent |= self.is_silent(now)
        self._stamps, self.heard_at = known._replace(movement=motion.stamp), now
        self._commands.append((now, Pace.of(state)))
        if state:
            for command in (state.forward, *(gesture.command for gesture in state.gestures)):
                if command == DEAD:
                    self._cause = now, self.head, Stop(f"{self.leader} died")
                elif command in _RECALLS and not (self._cause and self._cause[0] > now - 1):
                    self.recalls(_RECALLS[command], now)
        elif target and (kind := _VISITS.get(target.kind)) and not (kind == "npc" and target.is_attackable):
            self._visit = now, Visit(kind, target.name, target.position)
            self._place_visit(now)

    def recalls(self, place: RecallPlace, now: float) -> None:
        """The leader has begun a recall."""
        if self.head:
            self._cause = now, self.head, RecallTo(place)

    def jumped(self, update: UpdateVelocity, now: float) -> None:
        """A bot has been told that the leader took off."""
        known, (east, north, up) = self._stamps, update.velocity
        if not (known and self._is_new(update.instance, update.stamp, known.vector)):
            return
        self._stamps = known._replace(vector=update.stamp)
        if self._take_off is None and math.isfinite(east + north + up) and up > 0:
            self._take_off = now, math.hypot(east, north), up
        if len(self._commands) > 1 and self._commands[-1][1] == Pace():
            # The server relays a stop with every jump, although the keys are still held.
            self._commands.pop()

    def left(self, instance: int, now: float) -> None:
        """The leader has logged off."""
        if self._stamps and self._stamps.instance == instance:
            self.logged_off = True
            self._commands.append((now, Pace()))

    def placed(
        self, position: Position, stamps: Stamps, now: float, around: Collection[NearbyObject]
    ) -> None:
        """The server has put a leader that is a bot somewhere. It gives its own steps from here on."""
        known, head = self._stamps, self.head
        if self.exact and known and known.teleport != stamps.teleport:
            self._teleported(position, now, around)
        elif not (head and geography.same_ground(head, position) and distance(head, position) <= LOOP_GAP):
            self._begin_at(position, f"{self.leader} went out of sight")
        self.exact, self.logged_off, self._stamps = True, False, stamps
        self._restart(now, Pace())

    def released(self, now: float, *, logged_off: bool) -> None:
        """A leader that is a bot gives no more steps."""
        self.exact, self.logged_off, self._stamps = False, logged_off, None
        self._restart(now, Pace())

    def stepped(self, position: Position, now: float) -> None:
        """A leader that is a bot has run to this position, in a straight line."""
        if self.head and (distance(self.head, position) >= _SHORTEST_LEG or self.head.cell != position.cell):
            self._add_point(position)
        self._before, self.head, self.heard_at = self.head, position, now
        self._restart(now, self._commands[-1][1])
        self._place_visit(now)

    def landed(self, leap: Leap) -> None:
        """A leader that is a bot has jumped."""
        self._add(leap)

    def _teleported(self, arrival: Position, now: float, around: Collection[NearbyObject]) -> None:
        """Add what caused the leader's teleport, and go on from the arrival."""
        head, cause, visit = self.head or arrival, self._cause, self._visit
        if cause and now - cause[0] < _CAUSE_TIMEOUT and distance(cause[1], head) <= _RECALL_RADIUS:
            self._add(replace(cause[2], arrival=arrival) if isinstance(cause[2], RecallTo) else cause[2])
        else:
            path = [self._before or head, *reckon(head, _first(LONGEST_LEG, self._spans(now)))]
            teleport = _Teleport(range(self.end, self.end + len(path)), path, arrival)
            self._add(*[Stop(f"{self.leader} was teleported, by no portal that is in view")] * len(path))
            if visit and visit[1].kind == "portal" and now - visit[0] < _VISIT_TIMEOUT:
                self._lead_into(visit[1].name, visit[1].position, teleport)
            else:
                self._unexplained.append(teleport)
                self.explain(around)
        self._begin_at(arrival, None)
        self._teleported_at = now
        self._cause = self._visit = None

    def explain(self, around: Collection[NearbyObject]) -> None:
        """Look among these objects for the portals of teleports that have none yet."""
        for teleport in tuple(self._unexplained):
            gaps = (
                (min(_passes(teleport.path, each.position))[0], each)
                for each in around
                if each.kind == "portal" and geography.are_connected(teleport.path[1], each.position)
            )
            gap, portal = min(gaps, key=lambda pair: pair[0], default=(math.inf, None))
            if portal and gap <= PORTAL_REACH and teleport.numbers.start >= self.start:
                self._unexplained.remove(teleport)
                self._lead_into(portal.name, portal.position, teleport)

    def _lead_into(self, name: str, portal: Position, teleport: _Teleport) -> None:
        """Fill the steps that were kept free: along the reckoning, to just short of the portal, and in."""
        _, leg = min(_passes(teleport.path, portal))
        head, *turns = teleport.path[1 : max(2, leg + 1)]
        whole, points = level_distance(head, portal) or 1.0, [head]
        for turn in turns:
            share = min(1.0, level_distance(head, turn) / whole)
            points.append(geography.moved(turn, (0, 0, (portal.origin[2] - head.origin[2]) * share)))
        if distance(points[-1], portal) > SHORT_OF_A_PORTAL:
            points.append(geography.along(portal, points[-1], SHORT_OF_A_PORTAL))
        steps: list[Step] = [*map(Point, points), Visit("portal", name, portal, teleport.arrival)]
        spare = len(teleport.numbers) - len(steps)
        first = teleport.numbers.start - self.start
        self._steps[first : first + len(teleport.numbers)] = steps[:1] * spare + steps
        self.rewrites += 1

    def _is_new(self, instance: int, stamp: int, latest: int | None) -> bool:
        same_stay = self._stamps is not None and self._stamps.instance == instance
        return same_stay and (latest is None or is_newer(stamp, latest))

    def _is_beyond_a_leg(self, head: Position, position: Position) -> bool:
        """After a stall of the server, the commands of many legs come at once, with the last position."""
        speed = max(abs(pace.velocity) for _, pace in self._commands)
        speed = max(speed, _SENT_AT) if speed and not self._take_off else FASTEST
        return not geography.is_within(head, position, LONGEST_LEG * speed)

    def _is_merely_late(self, head: Position, position: Position, now: float) -> bool:
        """Whether a silence was only a stall of the leader's own link.

        The server announces the leader anew once it has stopped relaying it. Without that no command is
        missing, so the way is known if they lead to this position.
        """
        spans = self._spans(now)
        brief = sum(seconds for pace, seconds in spans if pace.velocity) < LONGEST_STALL
        return brief and geography.are_connected(head, position) and can_explain(head, position, spans)

    def _spans(self, now: float) -> list[Span]:
        """The commands in force from `head` until now. Nobody moves for longer than a stall unheard."""
        spans = []
        for (since, pace), (until, _) in pairwise([*self._commands, (now, Pace())]):
            seconds = max(0.0, min(now, until) - since)
            spans.append(Span(pace, min(seconds, LONGEST_STALL) if pace.velocity else seconds))
        return spans

    def _restart(self, now: float, pace: Pace) -> None:
        self._commands.clear()
        self._commands.append((now, pace))
        self._take_off, self._fell_silent = None, False

    def _extend(self, head: Position, position: Position, spans: list[Span]) -> None:
        if (fall := head.origin[2] - position.origin[2]) > SAFE_FALL:
            self._begin_at(position, f"{self.leader} dropped {fall:.0f} m, which would harm the character")
        elif distance(head, position) < _SHORTEST_LEG and head.cell == position.cell:
            self.head = replace(head, facing=position.facing)
        else:
            points, doubted = rebuild(head, position, spans), self._on_the_grid or shows_a_stall(spans)
            for point in with_cells(head, points) if doubted else map(Point, points):
                self._add_point(point.position, blind=point.blind)
            if position.cell != head.cell:
                self._on_the_grid = is_at_an_edge(position)
            self._before, self.head = head, position

    def _leap(self, head: Position, landing: Position, moment: float, speed: float, upward: float) -> None:
        _, *run_up = reckon(head, _first(LONGEST_LEG, self._spans(moment)))
        whole, length = level_distance(head, run_up[-1]), level_distance(run_up[-1], landing)
        # No height is sent for the take-off. The flight gives it, between a ledge's and an even slope's.
        seconds, climb = length / speed if speed else 0.0, landing.origin[2] - head.origin[2]
        low, high = sorted((0.0, climb * whole / (whole + length or 1.0)))
        rise = max(low, min(high, climb - upward * seconds + GRAVITY * seconds**2 / 2))
        if whole >= _SHORTEST_LEG:
            for point in run_up:
                self._add_point(
                    geography.moved(point, (0, 0, rise * min(1, level_distance(head, point) / whole)))
                )
        if length > LOOP_GAP or abs(climb) > LOOP_GAP:
            # A hop on the spot leads nowhere.
            self._add(Leap(landing, speed, upward))
        self._add_point(landing)
        self._before, self.head = head, landing

    def _place_visit(self, now: float) -> None:
        """Add what the leader used, once it is heard to stand by that. A portal counts at the teleport."""
        if self._visit is None or self.head is None or self._visit[1].kind == "portal":
            return
        since, visit = self._visit
        if distance(self.head, visit.position) <= _VISIT_REACH:
            self._visit = None
            if self._steps[-1] != visit:
                self._add(visit)
        elif now - since > _VISIT_TIMEOUT:
            self._visit = None

    def _begin_at(self, position: Position, broken_because: str | None) -> None:
        if self.head and broken_because:
            self._add(Stop(broken_because))
        self._add(Point(position))
        self._before, self.head, self._on_the_grid = None, position, False

    def _add_point(self, position: Position, *, blind: bool = False) -> None:
        """Add it, and note each recent leg that it comes back to."""
        later, metres = position, 0.0
        for number in range(self.end - 1, max(self.start, self.end - _LOOP_SEARCH), -1):
            first, last = self[number - 1], self[number]
            if not (isinstance(first, Point) and isinstance(last, Point)):
                break
            metres, later = metres + distance(later, last.position), last.position
            spot = nearest_on_leg(first.position, later, position)
            is_loop = metres + distance(spot, later) > _SHORTEST_LOOP
            if is_loop and distance(spot, position) <= LOOP_GAP and geography.same_ground(spot, position):
                self.shortcuts[number] = [(spot, self.end), *self.shortcuts.get(number, ())][:4]
        self._add(Point(position, blind))

    def _add(self, *steps: Step) -> None:
        self._steps += steps
        if len(self._steps) > MAX_STEPS:
            dropped = MAX_STEPS // 10
            del self._steps[:dropped]
            self.start += dropped
            self.shortcuts = {number: each for number, each in self.shortcuts.items() if number > self.start}


def _first(seconds: float, spans: list[Span]) -> list[Span]:
    """The spans, up to so many seconds of moving."""
    kept = []
    for span in spans:
        kept.append(Span(span.pace, min(span.seconds, seconds)) if span.pace.velocity else span)
        seconds -= kept[-1].seconds if span.pace.velocity else 0
    return kept


def _leads_to(head: Position, spans: list[Span], position: Position) -> bool:
    """Whether the commands that were heard end about there."""
    reckoned = reckon(head, spans)[-1]
    near = level_distance(reckoned, position) <= max(LOOP_GAP, level_distance(head, reckoned) / 4)
    rise = abs(position.origin[2] - head.origin[2])
    return (
        near
        and geography.same_ground(head, position)
        and rise <= max(LOOP_GAP, level_distance(head, position))
    )


def _passes(path: list[Position], portal: Position) -> Iterator[tuple[float, int]]:
    """For each leg: how near it comes to the portal seen from above, and its number.

    The reckoned legs are level, so the height that a portal may have grows with its distance.
    """
    head = path[1]
    too_steep = abs(portal.origin[2] - head.origin[2]) > _PORTAL_HEIGHT + level_distance(head, portal) / 2
    for number, (first, last) in enumerate(pairwise(path)):
        spot = nearest_on_leg(first, last, portal)
        yield math.inf if too_steep else level_distance(spot, portal), number
