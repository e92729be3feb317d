import math
from collections import Counter

import pytest

from farm.sim.world.geography import MARKETPLACE, distance, landblock
from farm.wire.login import LoginComplete
from farm.wire.movement import (
    AutonomousPosition,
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
