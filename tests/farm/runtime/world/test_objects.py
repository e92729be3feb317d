"""The table of objects, and looking round."""

import json
from dataclasses import replace
from math import nan
from random import Random
from unittest.mock import Mock

import pytest

from farm.model.commands.world import Look
from farm.runtime.world import objects
from farm.runtime.world.objects import NearbyState, PlayerSeen
from farm.wire.message import encode
from farm.wire.movement import UpdatePosition
from farm.wire.objects import DeleteObject, HoldObject, PickUpObject, UpdateObject
from farm.wire.properties import PublicInstanceId
from tests.sessions import ME, ORLA, PELL, state_set
from tests.surroundings import HOME, at_home, east, moved, player, teleport, thing

TURNIP = 0x80000001
FAR = east(1000)


def guids(bot):
    return set(bot[NearbyState].objects)


def test_create_and_update_both_insert_or_replace():
    leek = thing(TURNIP, HOME, "Leek")
    update = UpdateObject(guid=TURNIP, physics=leek.physics, description=leek.description)
    assert at_home(update)[NearbyState].objects[TURNIP].name == "Leek"
    assert at_home(update, thing(TURNIP, HOME))[NearbyState].objects[TURNIP].name == "Turnip"


@pytest.mark.parametrize(
    "taken",
    [
        thing(TURNIP, HOME, container=ME),
        thing(TURNIP, HOME, wielder=ORLA),
        thing(TURNIP, None),
        PickUpObject(guid=TURNIP, instance=1, stamp=1),
        HoldObject(guid=ORLA, item=TURNIP, attachment=1, placement=1, instance=1, item_position_stamp=1),
    ],
)
def test_possessions_have_no_place_in_the_world(taken):
    assert guids(at_home(thing(TURNIP, HOME), taken)) == set()


def test_updates_for_unknown_guids_are_ignored():
    assert guids(at_home(moved(ORLA, HOME), DeleteObject(guid=PELL, instance=1))) == set()


@pytest.mark.parametrize(
    ("instance", "stamp", "taken"), [(2, 4, False), (1, 9, False), (2, 6, True), (3, 0, True)]
)
def test_an_update_with_an_older_instance_or_stamp_is_dropped(instance, stamp, taken):
    bot = at_home(
        player(ORLA, HOME, instance=2, position=5), moved(ORLA, east(3), instance=instance, stamp=stamp)
    )
    assert bot[NearbyState].objects[ORLA].position == (east(3) if taken else HOME)


def test_the_delete_of_an_earlier_login_is_dropped():
    bot = at_home(player(ORLA, HOME, instance=2), DeleteObject(guid=ORLA, instance=1))
    assert guids(bot) == {ORLA}
    assert guids(bot.feed(DeleteObject(guid=ORLA, instance=2))) == set()


def test_an_object_is_forgotten_after_25_seconds_out_of_range():
    bot = at_home(player(ORLA, HOME), player(PELL, east(200)), moved(ORLA, FAR))
    assert guids(bot.wait(24).feed(moved(ORLA, east(1001), stamp=2))) == {ORLA, PELL}
    assert guids(bot.wait(1)) == {PELL}


def test_one_that_comes_back_in_time_stays():
    bot = at_home(player(ORLA, HOME), moved(ORLA, FAR)).wait(24).feed(moved(ORLA, HOME, stamp=2))
    assert guids(bot.wait(30)) == {ORLA}


def test_a_teleport_does_not_empty_the_table_at_once():
    bot = at_home(player(ORLA, HOME), *teleport(FAR), state_set(), player(PELL, FAR))
    assert guids(bot.wait(24)) == {ORLA, PELL}
    assert guids(bot.wait(1)) == {PELL}


def test_a_full_table_drops_what_is_out_of_range_and_then_the_oldest(monkeypatch):
    monkeypatch.setattr(objects, "MAX_OBJECTS", 2)
    bot = at_home(thing(1, HOME), thing(2, FAR), thing(3, HOME))
    assert guids(bot) == {1, 3}
    assert guids(bot.feed(thing(4, HOME))) == {3, 4}


def test_a_snapshot_is_copied_only_after_a_change_and_never_changes():
    bot = at_home(player(ORLA, HOME))
    before = bot[NearbyState]
    assert bot[NearbyState] is before
    assert bot.feed(moved(ORLA, east(1)))[NearbyState] != before
    assert before.objects[ORLA].position == HOME


@pytest.mark.parametrize("seed", range(5))
def test_steps_that_are_put_off_come_to_the_same_as_steps_that_are_decoded_at_once(seed):
    lazy, eager, chance = at_home(), at_home(), Random(seed)
    eager.session.context.put_off_step = lambda *_: False
    snapshots = []
    for stamp in range(1, 200):
        guid, place = (
            chance.choice([ORLA, PELL]),
            east(chance.choice([0, 0, 0, 200, 1000]) + chance.randrange(9)),
        )
        news = [player(guid, place, position=stamp), DeleteObject(guid=guid, instance=1)]
        (message,) = chance.choices([*news, moved(guid, place, stamp=stamp)], [2, 1, 12])
        seconds, looks = chance.choice([0, 0, 9]), chance.random() < 0.1
        snapshots.append([bot.feed(message).wait(seconds)[NearbyState] for bot in (lazy, eager)])
        assert not looks or lazy.ask(Look()) == eager.ask(Look())
    assert all(dict(first.objects) == dict(second.objects) for first, second in snapshots)


def test_a_step_is_decoded_only_when_its_object_is_looked_at(monkeypatch):
    bot = at_home(player(ORLA, HOME), player(PELL, HOME))
    monkeypatch.setattr(UpdatePosition, "read", read := Mock(wraps=UpdatePosition.read))
    state = bot.feed(*(moved(guid, east(n), stamp=n) for n in range(1, 9) for guid in (ORLA, PELL)))[
        NearbyState
    ]
    assert read.call_count == 0
    assert (state.objects[ORLA].position, read.call_count) == (east(8), 1)


def test_a_passer_by_whom_nobody_looks_at_for_hours_is_still_followed_as_its_stamps_go_round():
    bot = at_home(player(ORLA, HOME))
    for stamp in range(100, 70_000, 100):
        place = east(stamp // 100 % 9)
        assert bot.feed(moved(ORLA, place, stamp=stamp % 2**16))[NearbyState].objects[ORLA].position == place


def test_a_step_that_is_cut_short_moves_nothing():
    bot = at_home(player(ORLA, HOME))
    whole = encode(moved(ORLA, east(1)))
    # With its cell and its stamps in place, it is put off.
    bot.receive(*bot.peer.message(whole[:16] + whole[-8:]))
    assert bot[NearbyState].objects[ORLA].position == HOME
    assert bot.feed(moved(ORLA, east(2), stamp=2))[NearbyState].objects[ORLA].position == east(2)


def test_a_player_is_seen_once_for_each_login():
    bot = at_home().feed(thing(TURNIP, HOME), player(ME, HOME), player(ORLA, HOME), player(ORLA, east(1)))
    assert bot.events(PlayerSeen) == [PlayerSeen(ORLA, "Orla")]
    assert bot.feed(player(ORLA, HOME, instance=2)).events(PlayerSeen) == [PlayerSeen(ORLA, "Orla")]


def test_a_player_is_allied_while_it_has_the_characters_monarch():
    def allies(*monarchs):
        bot.feed(*(PublicInstanceId(guid=guid, key=26, value=monarch) for guid, monarch in monarchs))
        return {each["guid"] for each in bot.ask(Look())[0].data["nearby"] if each["allied"]}

    bot = at_home(player(ORLA, east(8)), thing(PELL, east(3), "Pell", behaviour=0x8, monarch=PELL))
    assert allies() == set()
    assert allies((ME, PELL)) == {PELL}
    assert allies((ORLA, PELL)) == {PELL, ORLA}
    assert allies((ME, 0), (ORLA, 0)) == set()


def test_a_look_lists_the_nearest_first_in_plain_json():
    nowhere = replace(HOME, origin=(nan, 0, 0))
    bot = at_home(player(ORLA, east(8)), thing(TURNIP, east(-3)), thing(2, nowhere), moved(ORLA, nowhere))
    (outcome,) = bot.ask(Look())
    assert json.loads(json.dumps(outcome.data, allow_nan=False)) == {
        "level": 20,
        "xp": 0,
        "deaths": 0,
        "vitals": {vital: {"current": 0, "maximum": 1} for vital in ("health", "stamina", "mana")},
        "place": {"cell": 0xA9B4001C, "x": 84, "y": 84, "z": 0, "coordinates": "42.3N, 33.5E"},
        "nearby": [
            {"guid": TURNIP, "name": "Turnip", "kind": "item", "distance": 3, "allied": False},
            {"guid": ORLA, "name": "Orla", "kind": "player", "distance": 8, "allied": False},
        ],
    }
    assert bot.sent() == []
