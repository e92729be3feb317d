import math
from collections import Counter

import pytest

from farm.sim.world.fixtures import Door
from farm.sim.world.geography import MARKETPLACE, START, distance, landblock
from farm.sim.world.sheets import Vitals
from farm.sim.world.terrain import Floor, Wall
from farm.wire.login import LoginComplete
from farm.wire.movement import (
    AutonomousPosition,
    Jump,
    MotionKind,
    MoveToState,
    ReportStamps,
    UpdateMotion,
    UpdatePosition,
)
from farm.wire.objects import CreateObject, DeleteObject, Use, UseDone
from farm.wire.position import Position
from tests.farm.sim.script import Stage, east, kinds, only


def keys(place, **fields):
    return MoveToState(position=place, stamps=ReportStamps(), **fields)


def test_characters_start_in_groups_that_stand_close_and_apart_from_other_groups():
    stage = Stage(group_size=9)
    account = stage.account("many", *(f"Name {number}" for number in range(1000)))
    places = [character.position for character in account.characters]
    assert set(Counter(map(landblock, places)).values()) == {9, 1}
    assert max(distance(places[0], other) for other in places[:9]) < 3
    assert min(distance(places[500], other) for other in places[:495] + places[504:]) > 300


def test_a_player_is_announced_once_it_is_within_112_5_metres(stage):
    orla, pell = stage.gathering(0, 113)
    assert kinds(pell.walk_to(east(112.75))) == [UpdatePosition]
    assert only(CreateObject, pell.walk_to(east(112.5))).guid == orla.guid
    assert only(CreateObject, orla.take()).guid == pell.guid


@pytest.mark.parametrize(("seconds", "announced"), [(24, False), (26, True)])
def test_a_player_out_of_view_is_forgotten_after_25_seconds_without_a_word(stage, seconds, announced):
    orla, _ = stage.gathering(0, 1)
    stage.operator.teleport("Pell", east(5000))
    stage.wait(seconds)
    stage.operator.teleport("Pell", east(1))
    heard = kinds(orla.ask())
    assert (CreateObject in heard, DeleteObject in heard) == (announced, False)


def test_announcements_wait_a_second_after_a_teleport(stage):
    orla, _ = stage.gathering(0, 5000)
    stage.operator.teleport("Orla", east(5001))
    assert CreateObject not in kinds(orla.ask(LoginComplete()))
    stage.wait(1)
    assert kinds(orla.take()) == [CreateObject]


def test_a_spawned_object_is_announced_and_its_removal_too(stage):
    (orla,) = stage.gathering(0)
    guard = stage.operator.spawn("Guard", east(5))
    assert only(CreateObject, orla.ask()).description.name == "Guard"
    stage.operator.remove(guard.guid)
    assert (orla.ask(), stage.world.things) == ([DeleteObject(guid=guard.guid, instance=0)], {})


@pytest.mark.parametrize(("start", "report"), [
    (east(0), east(400)),
    (east(0), east(1, height=math.nan)),
    (MARKETPLACE, Position(cell=0x016D0100)),
])  # fmt: skip
def test_a_report_from_too_far_or_from_another_dungeon_is_dropped(stage, start, report):
    orla = stage.player(at=start)
    assert (orla.walk_to(report), orla.character.position) == ([], start)


def test_only_the_last_report_in_a_tick_counts(stage):
    (orla,) = stage.gathering(0)
    replies = orla.ask(*(AutonomousPosition(position=east(x), stamps=ReportStamps()) for x in (1, 200)))
    assert only(UpdatePosition, replies).position == orla.character.position == east(200)


def test_keys_are_relayed_always_and_their_position_once_a_second(stage):
    orla, pell = stage.gathering(0, 1)
    orla.ask(keys(east(2), hold_key=2, forward=0x45000005))
    assert only(UpdateMotion, pell.take()).state.forward == 0x07
    assert kinds(orla.ask(keys(east(3)))) == [UpdateMotion, UpdatePosition]
    assert kinds(pell.take()) == [UpdateMotion]


def test_using_what_is_not_there_is_done_at_once(stage):
    assert stage.player().ask(Use(guid=0x80000001)) == [UseDone()]


def test_using_something_distant_orders_a_walk_and_is_done_on_arrival(stage):
    orla, pell = stage.gathering(0, 8)
    assert only(UpdateMotion, orla.ask(Use(guid=pell.guid))).kind == MotionKind.GO_TO_OBJECT
    assert UseDone() in orla.walk_to(east(7)) + orla.ask()


def test_an_approach_that_fails_after_15_seconds_is_done_too(stage):
    orla, pell = stage.gathering(0, 8)
    orla.ask(Use(guid=pell.guid))
    stage.wait(14.8)
    assert orla.take() == []
    stage.wait(0.3)
    assert orla.take() == [UseDone()]


def test_keys_or_another_use_end_an_approach(stage):
    orla, pell = stage.gathering(0, 8)
    assert orla.ask(Use(guid=pell.guid), Use(guid=pell.guid), keys(east(0))).count(UseDone()) == 2


def relayed(client, **fields):
    return only(UpdateMotion, client.ask(keys(client.character.position, **fields)))


def test_a_sidestep_is_relayed_at_a_speed_of_at_most_3(stage):
    orla = stage.player()
    stage.operator.set_run_skill("Orla", 500)
    assert relayed(orla, hold_key=2, sidestep=0x65000010).state.sidestep_speed == -3


def test_a_combat_stance_is_relayed_with_the_keys(stage):
    motion = relayed(stage.player(), hold_key=2, stance=0x80000049)
    assert (motion.stance, motion.state.stance) == (0x49, 0x49)


def test_vitae_slows_a_run(stage):
    orla = stage.player()
    stage.operator.set_run_skill("Orla", 200)
    stage.operator.kill("Orla")
    orla.ask()
    speed = relayed(orla, hold_key=2, forward=0x45000005).state.forward_speed
    assert speed == pytest.approx(1 + 2.75 * 190 / 390)


def test_a_height_without_contact_is_accepted_if_no_jump_came_before(stage):
    (orla,) = stage.gathering(0)
    orla.walk_to(east(1))
    echo = only(UpdatePosition, orla.walk_to(east(1, height=15), on_the_ground=0))
    assert (echo.position, echo.force_stamp) == (east(1, height=15), 0)


def test_a_wall_and_a_closed_door_stop_no_report(stage):
    (orla,) = stage.gathering(0)
    stage.operator.build(Wall(cell=START.cell, start=(86, 0), end=(86, 20)))
    stage.operator.place(Door(position=east(4)))
    orla.walk_to(east(8))
    assert orla.character.position == east(8)


@pytest.mark.parametrize(("height", "health", "deaths"), [(12, 28, 0), (14, 19, 0), (30, 0, 1)])
def test_a_jump_from_a_cliff_hurts_from_12_6_metres_and_can_kill(stage, height, health, deaths):
    orla = stage.player(at=east(0, height))
    stage.world.terrain.hills = lambda *_: 0.0
    stage.operator.set_vitals("Orla", Vitals(28, 50, 50))
    orla.send(Jump(power=0, velocity=(0, 5, 0), position=east(0, height), stamps=ReportStamps()))
    stage.wait(3)
    assert (orla.character.vitals.health, orla.character.deaths) == (pytest.approx(health, abs=2), deaths)


@pytest.mark.parametrize("velocity", [(0, 0, math.nan), (math.inf, 0, 1), (3e38, 3e38, 3e38)])
def test_a_jump_at_no_possible_velocity_leaves_the_server_running(stage, velocity):
    orla = stage.player()
    orla.send(Jump(power=1, velocity=velocity, position=START, stamps=ReportStamps()))
    stage.wait(10)
    assert orla.character.player.flight is None


def test_a_login_on_no_floor_of_a_dungeon_ends_at_the_lifestone(stage):
    stage.operator.build(Floor(cell=0x01C70100, west=5, south=-15, east=15, north=-5))
    orla = stage.player(at=Position(cell=0x01C70100, origin=(50, -10, 0)))
    assert orla.character.position == orla.character.lifestone == START
