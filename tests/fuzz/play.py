"""Targets in which a farm plays on the practice server, while the messages of one side are damaged.

A script could not name the monster or the item of the moment, so the damage is done to the real traffic. The
first step picks the duties. Of the others, a single byte picks an act, and any other seeds 3 s of damage.
"""

import json
import struct
from collections import deque
from functools import cache, partial
from random import Random
from unittest.mock import patch

from farm.sim import server
from farm.sim.net.outbound import Outbound
from farm.wire.buffer import Direction
from farm.wire.message import read_header
from tests.following.course import SHORT
from tests.following.outing import Outing
from tests.fuzz.formats import sample_messages
from tests.fuzz.meadow import DUTIES, ORDERS, PAIR, addressed, running_farm, watched
from tests.fuzz.mutations import mutated
from tests.fuzz.peers import script, steps_of
from tests.fuzz.targets import Target

SCENES = (*DUTIES, PAIR)
STRETCH = 3.0
MOST_STEPS = 24

_SHARES = (0.02, 0.1, 0.3)
_GUID_TOPS = (0x50, 0x76, 0x80)
_VIEWS = ("snapshot", "look", "items.list", "skills", "spells", "buffs", "map")
_MISHAPS = (
    lambda operator, name: operator.hurt(name, 60),
    lambda operator, name: operator.grant_xp(name, 10**6),
    lambda operator, name: operator.kill(name),
    lambda operator, name: operator.log_off(name),
)
_ACTS = len(ORDERS) + len(_MISHAPS)
_samples = cache(sample_messages)


class Damage:
    """Changes, loses, repeats and adds messages: a share of them, or all of a share of their types."""

    def __init__(self, direction):
        self.count = 0
        self._direction = direction
        self._random, self._share, self._salt = Random(0), 0.0, None
        self._recent, self._guids = deque(maxlen=30), deque([b"\x01\0\0\x50"], maxlen=60)

    def seed(self, step):
        self._random, self._share = Random(step), _SHARES[step[0] % len(_SHARES)]
        self._salt = step if step[0] % 2 else None

    def __call__(self, message):
        self._recent.append(message)
        self._guids += (message[at : at + 4] for at in _guid_offsets(message))
        if self._draw(message) >= self._share:
            return [message]
        self.count += 1
        match self._random.randrange(8):
            case 0:
                return []
            case 1:
                return [message, self._random.choice(self._recent)]
            case 2 | 3:
                return [
                    message,
                    self._changed(self._localised(self._random.choice(_samples(self._direction)))),
                ]
        return [self._changed(message)]

    def _draw(self, message):
        if self._salt is None:
            return self._random.random()
        return Random(self._salt + repr(read_header(message, self._direction).message_type).encode()).random()

    def _localised(self, message):
        """With the guids of this world."""
        for at in _guid_offsets(message):
            message = message[:at] + self._random.choice(self._guids) + message[at + 4 :]
        return message

    def _changed(self, message):
        if self._random.random() < 0.2:
            return self._localised(message)
        start = read_header(message, self._direction).body_offset
        return message[:start] + mutated(message[start:], self._random, text=False)


def _guid_offsets(message):
    words = struct.unpack_from(f"<{len(message) // 4}I", message)
    return [4 * index for index, word in enumerate(words) if word >> 24 in _GUID_TOPS]


def _in_the_way(direction, damage, only=None):
    """A patch that has every message pass through `damage`, or `only` those to one character."""
    enqueue, dispatch = Outbound.enqueue, server.dispatch

    def send(outbound, message, queue):
        struck = only is None or (only.player and outbound is only.player.session.outbound)
        for each in damage(message) if struck else [message]:
            enqueue(outbound, each, queue)

    def receive(shard, session, message):
        for each in damage(message):
            dispatch(shard, session, each)

    if direction is Direction.TO_CLIENT:
        return patch.object(Outbound, "enqueue", send)
    return patch.object(server, "dispatch", receive)


def _act(rig, number):
    """On the config's first account. Returns a list for the reply, if there is to be one."""
    label = next(iter(rig.planner.bots))
    if number < len(ORDERS):
        command, arguments = addressed(ORDERS[number], label)
        return rig.submit(command, **arguments)
    if rig.world.character(label.title()).online:
        _MISHAPS[number - len(ORDERS)](rig.server.operator, label.title())
    return []


def _play(direction, data):
    start, steps = steps_of(data)
    damage, replies = Damage(direction), []
    with _in_the_way(direction, damage), running_farm(SCENES[start % len(SCENES)]) as rig:
        for step in steps[:MOST_STEPS]:
            if len(step) == 1:
                replies.append(_act(rig, step[0] % _ACTS))
            else:
                damage.seed(step)
                rig.run_for(STRETCH)
        replies += [rig.submit(view, target="all") for view in _VIEWS]
    json.dumps(replies, allow_nan=False)
    return damage.count > 0


def _seeds():
    for scene in range(len(DUTIES)):
        stretches = [bytes([number, scene]) for number in range(10)]
        yield script(scene, *stretches)
        for mishap in range(len(ORDERS), _ACTS):
            yield script(scene, *stretches[:2], bytes([mishap]), *stretches[2:8])
    for first in range(0, len(ORDERS), 3):
        steps = (step for act in range(first, first + 4) for step in (bytes([act]), bytes([act, first])))
        yield script(SCENES.index(PAIR), *steps)


def _trail(data):
    """A follower's view of a person, whose turns have to be worked out from the relayed keys."""
    start, steps = steps_of(data)
    damage = Damage(Direction.TO_CLIENT)
    with watched(Outing(plan=SHORT, followers=1, by_mouse=start % 2)) as outing:
        outing.network.wiretap = None  # it takes every message to be sound
        outing.gather().line.take(outing.course.way)
        with _in_the_way(Direction.TO_CLIENT, damage, only=outing.followers[0]):
            for step in steps[:MOST_STEPS]:
                damage.seed(step)
                outing.run_for(STRETCH)
    return damage.count > 0


def _trail_seeds():
    return [script(start, *(bytes([number, start]) for number in range(12))) for start in range(2)]


PLAY = Target(partial(_play, Direction.TO_CLIENT), _seeds)
RULES = Target(partial(_play, Direction.TO_SERVER), _seeds)
TRAIL = Target(_trail, _trail_seeds)
