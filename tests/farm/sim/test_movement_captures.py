"""ACE's recordings 40 to 48 judge the practice server's movement.

Five of them had a second player whose packets were not recorded. A scripted client plays that one.
"""

import re
from dataclasses import replace
from functools import cache, partial
from itertools import chain, pairwise

import pytest

from farm.sim.world.fixtures import Door, Lifestone, Portal
from farm.sim.world.sheets import Vitals, with_run_skill
from farm.sim.world.terrain import Floor
from farm.wire.chat import SystemChat
from farm.wire.login import LoginComplete
from farm.wire.message import Queue
from farm.wire.movement import (
    AutonomousPosition,
    MotionState,
    MoveToState,
    ReportStamps,
    UpdateMotion,
    UpdatePosition,
    UpdateVelocity,
)
from farm.wire.objects import CreateObject, Use
from farm.wire.player import PlayerDescription
from farm.wire.position import Position
from farm.wire.properties import PrivateCurrentVital, PrivateInt
from farm.wire.recalls import RecallToLifestone
from tests.farm.sim.comparing import comparable, is_modelled
from tests.farm.sim.replay import INDEX, recording, replay, replies
from tests.farm.sim.script import PASSWORD

RECORDINGS = [name[:2] for name in INDEX if "40" <= name < "49"]
HEALTH, BURDEN = 2, 5
WOUND = re.compile(r"You suffer (\d+) points")
TICK = 0.02
"""From a report to its relay, at most."""

# The ground on which ACE ran, as far as it matters.
DUNGEON = 0x01C70000
CORRIDOR = {
    0x100: (10, -10), 0x105: (20, -10), 0x108: (30, -10), 0x10D: (40, -10), 0x10C: (40, -20),
    0x10B: (40, -30), 0x113: (50, -30), 0x116: (60, -30), 0x117: (60, -20), 0x118: (60, -10),
    0x11B: (70, -10), 0x11F: (80, -10), 0x124: (90, -10), 0x123: (90, -20), 0x122: (90, -30),
    0x121: (90, -40), 0x120: (90, -50),
}  # fmt: skip
SLOPES = (
    Floor(cell=0x6A910023, west=96, south=48, east=120, north=72, z=41, rise_east=1 / 6),
    Floor(cell=0x6A910022, west=96, south=24, east=120, north=48, z=45.07),
)


def floors():
    """Each cell is the half of the corridor, 3.33 m wide, from its middle to each of its neighbours."""
    yield from SLOPES
    for pair in pairwise(CORRIDOR.items()):
        for (cell, (x, y)), (_, (to_x, to_y)) in (pair, pair[::-1]):
            xs = (x - 5 / 3, x + 5 / 3, (x + to_x) / 2)
            ys = (y - 5 / 3, y + 5 / 3, (y + to_y) / 2)
            yield Floor(cell=DUNGEON | cell, west=min(xs), south=min(ys), east=max(xs), north=max(ys))


def indoors(cell, north=0.0):
    x, y = CORRIDOR[cell]
    return Position(cell=DUNGEON | cell, origin=(x, y + north, 0.005))


FIXTURES = {
    "Oak Door": partial(Door, closes_after=4),
    "Barred Door": partial(Door, locked=True),
    "Life Stone": Lifestone,
    "Short Cut": partial(Portal, destination=indoors(0x100)),
    "Mossy Cellar": partial(Portal, destination=indoors(0x100)),
    "Wrong Way": partial(Portal, destination=indoors(0x120)),
    "Way Out": partial(
        Portal, destination=Position(cell=0x6A910016, origin=(60, 140, 41.01)), by_touch=False
    ),
    "High Arch": partial(Portal, destination=indoors(0x120), min_level=100),
    "Low Arch": partial(Portal, destination=Position(cell=0x6A910015, origin=(60, 100, 37.68))),
}


def prepared_world(recorded):
    """The world with its ground, its fixtures and the player whose packets were not recorded."""
    world = recorded.world()
    world.terrain.add(*floors())
    for character in world.characters.values():
        character.max_vitals = character.vitals
    for seen in (reply.message for reply in recorded.all(CreateObject)):
        name, place = seen.description.name, seen.physics.position
        if name in FIXTURES:
            world.fixtures[seen.guid] = FIXTURES[name](name=name, position=place)
        elif name.endswith("Reedwalker") and seen.guid not in world.characters:
            other = world.add_character(world.add_account("other", PASSWORD), name, level=40, guid=seen.guid)
            other.position, other.sheet = place, with_run_skill(other.sheet, 305)
            other.lifestone = Position(cell=0x6C910023, origin=(116, 60, 41.01))
    return world


def sends(*messages):
    """An event in which the unrecorded player sends something."""

    def send(stage):
        (client,) = (each for each in stage.clients.values() if each.account == "other")
        client.send(*(each(client.character) if callable(each) else each for each in messages))

    return send


def logs_in(stage):
    client = stage.client("other")
    client.connect()
    client.enter(stage.world.accounts["other"].characters[0])
    client.ask(LoginComplete())


def reports(place):
    return sends(AutonomousPosition(position=place, stamps=ReportStamps()))


def holds(state, place=None):
    """The keys that bring a relayed motion about."""
    turn = state.turn and (0x6500000D if state.turn_speed > 0 else 0x6500000E)
    keys = partial(MoveToState, hold_key=2, forward=state.forward and 0x45000005, turn=turn)
    return sends(lambda character: keys(position=place or character.position, stamps=ReportStamps()))


def leader_as_relayed(recorded):
    """A MoveToState for each of the leader's relayed motions, and a report for each relayed position."""
    events, keys_at = [], 0.0
    for time, _, _, message in recorded.all(UpdateMotion | UpdatePosition):
        if message.guid != recorded.about["leader"]:
            continue
        if isinstance(message, UpdateMotion) and message.autonomous:
            events.append((keys_at := time, holds(message.state)))
        elif isinstance(message, UpdatePosition) and not message.teleport_stamp:
            with_the_keys = time - keys_at < 1.1 * TICK
            sent_at = keys_at if with_the_keys else max(time - TICK, keys_at + TICK)
            events.append((sent_at, reports(message.position)))
    return events


def operates(method, *arguments):
    def operate(stage):
        getattr(stage.operator, method)(next(iter(stage.world.characters.values())).name, *arguments)

    return operate


def events_of(number, recorded):  # noqa: PLR0911
    """What ACE's operator, its regeneration and the unrecorded player did."""
    step = recorded.time_of
    match number:
        case "40":
            return [
                (
                    step("run rate, overloaded (the burden is set on the server, unannounced)"),
                    operates("set_burden", 12375),
                ),
                (11.2, operates("set_burden", 100)),
                (11.7, operates("set_vitals", Vitals(28, 0, 55))),
                (step("run rate at Run 800 or more"), operates("set_run_skill", 805)),
                (step("run rate at Run 800 or more"), operates("set_vitals", Vitals(28, 40, 55))),
            ]
        case "42" | "43":
            return leader_as_relayed(recorded)
        case "45":
            use = sends(Use(guid=recorded.about["doors"]["plain"]))
            return [(3.95, use), (5.765, use)]
        case "46":
            (began_at, _), *on_the_way, (stopped_at, _) = leader_as_relayed(recorded)
            portal = Position(cell=0x6A91001D, origin=(84, 103, 41.17))
            return [
                # ACE never took the position of the first keys. One that must be dropped stands in for it.
                (began_at, holds(MotionState(forward=7), Position())),
                *on_the_way,
                (stopped_at, holds(MotionState(), portal)),
                (4.2, sends(LoginComplete())),
            ]
        case "47":
            unheard = [
                *(indoors(0x116, north) for north in (0.5, 1, 0.5, 1)),
                *map(indoors, (0x113, 0x10B, 0x10C)),
            ]
            return [
                *leader_as_relayed(recorded),
                *zip((33, 35, 37, 39, 41, 42, 43), map(reports, unheard), strict=True),
                (47.6, sends(RecallToLifestone())),
                (52.62, sends(LoginComplete())),
            ]
        case "48":
            return [
                (time, operates("set_vitals", Vitals(100, stamina, 55)))
                for time, stamina in ((7.74, 98), (12.74, 101))
            ]
    return []


def approximate(message):
    """Without rounding errors, the game's data, a wound's size, or a velocity from ACE's physics."""

    def rounded(record, *names):
        return replace(
            record, **{name: round(value, 3) for name in names if (value := getattr(record, name))}
        )

    match message:
        case UpdateMotion() if message.state:
            message = replace(message, state=rounded(message.state, "forward_speed", "sidestep_speed"))
        case UpdateMotion() if message.walk:
            message = replace(message, walk=rounded(message.walk, "run_rate"))
        case UpdatePosition():
            message = replace(message, flags=message.flags & ~0x1, velocity=None)
        case UpdateVelocity():
            message = replace(message, velocity=tuple(round(each, 4) for each in message.velocity))
        case CreateObject():
            message = replace(message, description=replace(message.description, icon=0))
        case PlayerDescription():
            message = replace(message, int64s=None)
        case PrivateCurrentVital() if message.key == HEALTH:
            message = replace(message, value=0)
        case SystemChat():
            message = replace(message, text=WOUND.sub("You suffer", message.text))
    return message


def transcript(number, received, queue, fixtures):
    """A queue's modelled messages from the first step on, object by object, and their times.

    The order between queues, and between players who act in one tick, depends on ACE's threads.
    """
    recorded = recording(number)
    start = recorded.time_of(recorded.about["steps"][0]["step"]) - 0.1
    kept = [
        each
        for each in received
        if each.queue == queue and each.time >= start
        if is_modelled(each.message, fixtures)
    ]
    if number == "40":  # ACE's operator set the burden unannounced
        kept = [
            each for each in kept if not isinstance(each.message, PrivateInt) or each.message.key != BURDEN
        ]
    if number == "47":  # ACE forgets what is out of view up to 5 s later than the practice server
        kept = [each for each in kept if not 30 < each.time < 35]
    kept.sort(key=lambda each: getattr(each.message, "guid", 0))
    return [approximate(comparable(each.message)) for each in kept], [each.time for each in kept]


@cache
def played(number):
    recorded = recording(number)
    world = prepared_world(recorded)
    # The order of the logins decides the sessions' ids.
    login = [(0.6 if number == "45" else -1, logs_in)] if "other" in world.accounts else []
    arrivals = replay(
        recorded, world, login + events_of(number, recorded), database_seconds=0, password_check_seconds=0
    )
    return world, {client: replies(each) for client, each in arrivals.items()}


@pytest.mark.parametrize("number", ["45", "46", "48"])
def test_fixtures_are_announced_as_ace_announced_them(number):
    def announced(answers):
        creations = (
            each.message for each in chain(*answers.values()) if isinstance(each.message, CreateObject)
        )
        return {each.guid: comparable(each) for each in creations if each.guid in world.fixtures}

    world, answers = played(number)
    assert announced(answers) == announced(recording(number).replies) != {}


@pytest.mark.parametrize("number", RECORDINGS)
def test_recorded_movement_draws_the_messages_that_ace_sent(number):
    world, answers = played(number)
    for client, received in answers.items():
        for queue in (Queue.UI, Queue.SMARTBOX):
            ours, our_times = transcript(number, received, queue, world.fixtures)
            theirs, their_times = transcript(number, recording(number).replies[client], queue, world.fixtures)
            assert theirs or queue == Queue.UI
            assert ours == theirs
            assert our_times == pytest.approx(their_times, abs=0.2)


@pytest.mark.parametrize(("number", "recorded"), [("41", 13), ("48", 63)])
def test_a_recorded_fall_does_aces_damage_to_within_2_points(number, recorded):
    _, answers = played(number)
    lines = [
        each.message.text
        for client in answers.values()
        for each in client
        if isinstance(each.message, SystemChat)
    ]
    assert [int(points) for points in WOUND.findall("\n".join(lines))] == [pytest.approx(recorded, abs=2)]


@pytest.mark.parametrize(("number", "logged"), [
    ("41", ["MOVEMENT SPEED", "z-pos hacking"]),
    ("43", []),
    ("44", ["failed transition"]),
])  # fmt: skip
def test_the_reports_that_ace_logs_are_warned_of(number, logged):
    world, _ = played(number)
    assert [each.partition(":")[0] for each in world.warnings] == logged
