"""Playing sessions with a scripted server, and a leader whose messages a test sends them."""

import math
from dataclasses import replace
from itertools import count

from farm.play.arbiter import PlayState
from farm.play.owners import PLAYING_OWNERS
from farm.play.role import AssignRole, Following, Role
from farm.runtime.world import geography
from farm.runtime.world.position import PositionState
from farm.wire.movement import (
    AutonomousPosition,
    Gesture,
    MotionKind,
    MotionState,
    Turn,
    UpdateMotion,
    UpdatePosition,
    UpdateVelocity,
)
from farm.wire.player import Attribute, Skill, Vital
from farm.wire.position import Position
from farm.wire.properties import PrivateAttribute, PrivateSkill, PrivateVital
from tests.sessions import ME, ORLA, at_roster
from tests.steps import ANSWER
from tests.surroundings import HOME, NO_ALLEGIANCE, player

RATE, SPEED = 2.5, 10.0


def at(east, north=0.0, up=0.0):
    """Metres from `HOME`, outdoors."""
    return geography.moved(HOME, (east, north, up))


def room(cell, x, y, z=0.0):
    return Position(cell=0x01D90100 + cell, origin=(x, y, z))


def motion(guid, stamp=1, **state):
    return UpdateMotion(
        guid=guid,
        instance=1,
        stamp=stamp,
        server_control_stamp=0,
        kind=MotionKind.STATE,
        stance=0,
        state=MotionState(**state),
    )


def runs(guid, stamp=1, rate=RATE, **state):
    return motion(guid, stamp, forward=0x07, forward_speed=rate, **state)


def standing_at(position=HOME, *messages, jump=100, stamina=50, owners=PLAYING_OWNERS):
    """A character that has run before, so that it knows its rate."""
    bot = at_roster(owners=owners).enter()
    body = (
        *(PrivateAttribute(key=key, value=Attribute(start=50)) for key in (1, 2, 4)),
        PrivateVital(key=3, value=Vital(current=stamina)),
        PrivateSkill(key=22, value=Skill(state=2, ranks=jump - 50)),
    )
    return bot.feed(player(ME, position), NO_ALLEGIANCE, runs(ME), *body, *messages).forget()


def following(trail, position=HOME, *messages, role=None, rank=0, run_hops=False, **body):
    role = replace(role or Role(), follow=Following(trail, rank, run_hops))
    return standing_at(position, *messages, **body).execute(AssignRole(role))


def place(bot):
    return bot[PositionState].position


def problem(bot):
    return bot[PlayState].problem


def is_at(bot, position, within=0.05):
    here = place(bot)
    return geography.same_ground(here, position) and geography.distance(here, position) <= within


def wait(seconds, *bots):
    """Move the bots' clocks together, since what they share has one."""
    for _ in range(ticks := math.ceil(seconds / 0.1)):
        for bot in bots:
            bot.wait(seconds / ticks)


def settle(seconds, *bots):
    """Wait, with a server that answers pings."""
    for _ in range(int(seconds * 4)):
        wait(0.25, *bots)
        for bot in bots:
            if bot.session.context.ping_under_way:
                bot.feed(ANSWER)
    return bots[0]


def positions(bot):
    return [each.position for each in bot.sent(AutonomousPosition)]


class Leader:
    """Orla. Her messages go to `hearers`, and time passes for all `bots`."""

    def __init__(self, position, *bots):
        self.position, self.bots, self.hearers = position, bots, bots
        self.teleports = 0
        self._stamps = count(1)
        self.appear(position)

    def send(self, *messages):
        for bot in self.hearers:
            bot.feed(*messages)
        return self

    def wait(self, seconds):
        wait(seconds, *self.bots)
        return self

    def appear(self, position):
        self.position = position
        return self.send(player(ORLA, position, position=next(self._stamps), teleport=self.teleports))

    def report(self, position):
        self.position, (w, _, _, z) = position, position.facing
        stamps = {"stamp": next(self._stamps), "teleport_stamp": self.teleports, "force_stamp": 0}
        return self.send(
            UpdatePosition(
                guid=ORLA, cell=position.cell, origin=position.origin, w=w, z=z, instance=1, **stamps
            )
        )

    def set_off(self, goal):
        self.send(runs(ORLA, next(self._stamps)))
        return self.report(geography.turned_towards(self.position, goal))

    def stand(self, **state):
        return self.send(motion(ORLA, next(self._stamps), **state))

    def run(self, *goals, stop=True):
        """In straight lines, reporting at each goal and every second."""
        for goal in goals:
            self.set_off(goal)
            while (metres := geography.distance(self.position, goal)) > SPEED + 0.01:
                self.wait(1).report(geography.along(self.position, goal, SPEED))
            self.wait(metres / SPEED).report(replace(goal, facing=self.position.facing))
        return self.stand() if stop else self

    def jump(self, landing, upward):
        """From a run."""
        east, north, _ = (
            b - a for a, b in zip(*map(geography.global_metres, (self.position, landing)), strict=True)
        )
        metres = math.hypot(east, north)
        velocity = (SPEED * east / (metres or 1), SPEED * north / (metres or 1), upward)
        self.stand().send(
            UpdateVelocity(guid=ORLA, velocity=velocity, spin=(0, 0, 0), instance=1, stamp=next(self._stamps))
        )
        return self.wait(2 * upward / 9.8).report(replace(landing, facing=self.position.facing))

    def gesture(self, command):
        return self.stand(flags=1 << 7, forward=0x03, gestures=(Gesture(command=command, stamp=1),))

    def use(self, guid):
        order = replace(motion(ORLA, next(self._stamps)), kind=MotionKind.TURN_TO_OBJECT, state=None)
        return self.send(replace(order, target=guid, target_heading=0.0, turn=Turn()))

    def teleport(self, position):
        self.teleports += 1
        return self.stand().report(position)
