"""What recordings 45, 46 and 48 do not show of doors, portals and lifestones; and NPCs and the Academy."""

from dataclasses import replace

import pytest

from farm.sim.server import Server
from farm.sim.world.fixtures import Door, Lifestone, Npc, Portal, Token
from farm.sim.world.geography import MARKETPLACE, START, facing
from farm.wire.chat import HearTell, TransientString, WeenieErrorWithString
from farm.wire.creation import CreateRequest
from farm.wire.items import Give, ItemContained, ItemFailed
from farm.wire.login import LoginComplete
from farm.wire.movement import PlayerTeleport
from farm.wire.objects import CreateObject, RemovePossession, Use, UseDone
from farm.wire.player import PlayerDescription
from farm.wire.position import Position
from farm.wire.properties import PublicBool
from farm.wire.recalls import RecallToLifestone
from tests.farm.sim.script import Stage, codes, east, kinds, only, texts

TOKEN = Token(name="Pass", class_id=77, destination=MARKETPLACE, xp=1000, gifts=("Coat",))


def facing_east(metres):
    return replace(east(metres), facing=facing(90))


def use(client, thing, seconds=0.1):
    client.send(Use(guid=thing.guid))
    client.stage.wait(seconds)
    return client.take()


def created(messages):
    return {each.description.name: each for each in messages if isinstance(each, CreateObject)}


@pytest.fixture
def orla(stage):
    return stage.player(at=facing_east(0))


@pytest.mark.parametrize(("degrees", "opens"), [(270, False), (90, True)])
def test_a_locked_door_opens_only_from_behind(stage, orla, degrees, opens):
    door = stage.operator.place(Door(position=replace(east(2), facing=facing(degrees)), locked=True))
    locked = TransientString(text="The door is locked!") in use(orla, door)
    assert (door.open, locked) == (opens, not opens)


def test_a_door_closes_30_seconds_after_its_last_use(stage, orla):
    door = stage.operator.place(Door(position=east(2)))
    for _ in ("open", "close", "open"):
        use(orla, door, seconds=10)
    stage.wait(19.9)
    assert door.open
    stage.wait(0.2)
    assert not door.open


def test_an_open_door_is_announced_as_ethereal(stage, orla):
    use(orla, stage.operator.place(Door(position=east(2))))
    pell = stage.player("Pell", at=east(1), arrive=False)
    pell.log_off()
    assert created(pell.enter(pell.character))["Door"].physics.state & 0x4


def test_a_use_waits_for_the_turn_towards_the_object(stage, orla):
    door = stage.operator.place(Door(position=east(-2)))
    assert UseDone() not in use(orla, door, seconds=1.3)
    stage.wait(0.2)
    assert door.open


@pytest.mark.parametrize(("rule", "error"), [
    ({"min_level": 11}, 0x04AB),
    ({"max_level": 9}, 0x04AC),
    ({"refusal": 0x0474}, 0x0474),
    ({"min_level": 10, "max_level": 10}, 0x003C),
])  # fmt: skip
def test_a_portal_refuses_by_level_or_by_its_own_rule(stage, rule, error):
    orla = stage.player(level=10, at=east(0))
    stage.operator.place(Portal(position=east(5), destination=MARKETPLACE, **rule))
    assert codes(orla.walk_to(east(10))) == [error]
    assert (orla.character.position == MARKETPLACE) == (error == 0x003C)


@pytest.mark.parametrize("portal", [
    Portal(position=east(5), destination=MARKETPLACE, by_touch=False),
    Portal(position=east(5, height=6), destination=MARKETPLACE),
    Portal(position=east(11.1), destination=MARKETPLACE),
])  # fmt: skip
def test_a_run_does_not_fire_a_portal_that_needs_a_use_or_that_it_misses(stage, orla, portal):
    stage.operator.place(portal)
    assert PlayerTeleport not in kinds(orla.walk_to(east(10)))


def test_the_first_portal_on_the_line_fires_even_across_a_landblock_border(stage):
    orla = stage.player(at=east(100))
    stage.operator.place(Portal(position=east(112), destination=START))
    stage.operator.place(Portal(position=east(105), destination=MARKETPLACE))
    orla.walk_to(east(115))
    assert orla.character.position == MARKETPLACE


def test_the_rest_between_portals_counts_from_the_arrival_and_is_told_of_once(stage, orla):
    stage.operator.place(Portal(position=east(5), destination=facing_east(50)))
    second = stage.operator.place(Portal(position=east(50.5), destination=START, by_touch=False))
    orla.walk_to(east(5))
    stage.wait(10)
    orla.ask(LoginComplete())
    assert [codes(use(orla, second, seconds=1.2)) for _ in range(4)] == [[0x04A7], [], [], [0x003C]]


@pytest.mark.parametrize(("metres", "bound"), [(1, True), (-5, False)])
def test_a_lifestone_binds_the_spot_where_its_user_ends_up_within_reach(stage, orla, metres, bound):
    use(orla, stage.operator.place(Lifestone(position=east(2))))
    orla.walk_to(east(metres))
    stage.wait(2)
    assert codes(orla.take()) == ([] if bound else [0x0498])
    assert (orla.character.lifestone == east(metres)) == bound


@pytest.fixture
def warden(stage):
    return stage.operator.place(Npc(position=east(2), name="Warden", says="Take this.", token=TOKEN))


def test_an_npc_answers_after_use_done_and_hands_out_one_token(orla, warden):
    assert UseDone() in use(orla, warden)
    orla.stage.wait(1)
    answer = orla.take()
    assert only(HearTell, answer).text == "Take this."
    assert created(answer)["Pass"].description.container == orla.guid
    assert created(use(orla, warden, seconds=2)) == {}


def test_an_npc_that_is_busy_with_one_player_ignores_another(stage, orla, warden):
    pell = stage.player("Pell", at=facing_east(1))
    use(orla, warden)
    assert UseDone() in use(pell, warden, seconds=2)
    assert (len(orla.character.items), pell.character.items) == (1, {})


def test_a_token_given_back_before_the_script_has_ended_is_refused(orla, warden):
    token = created(use(orla, warden, seconds=0.8))["Pass"].guid
    refusal = orla.ask(Give(receiver=warden.guid, item=token))
    assert (only(WeenieErrorWithString, refusal).error, only(ItemFailed, refusal).item) == (0x04CE, token)


def test_a_token_is_still_carried_after_a_relog(orla, warden):
    token = created(use(orla, warden, seconds=2))["Pass"].guid
    orla.log_off()
    entry = orla.enter(orla.character)
    assert [each.guid for each in only(PlayerDescription, entry).inventory] == [created(entry)["Pass"].guid]
    assert created(entry)["Pass"].guid == token


@pytest.mark.parametrize("fault", ["receiver", "item", "amount", "another npc"])
def test_a_gift_that_fails_leaves_the_item_in_the_pack(stage, orla, warden, fault):
    token = created(use(orla, warden, seconds=2))["Pass"].guid
    changes = {
        "another npc": {"receiver": stage.operator.place(Npc(position=east(1), name="Cook")).guid},
    }.get(fault, {fault: 2})
    assert ItemFailed in kinds(orla.ask(replace(Give(receiver=warden.guid, item=token), **changes)))
    assert list(orla.character.items) == [token]


def test_a_new_character_leaves_the_academy_by_giving_jonathan_his_token():
    stage = Stage(academy=True)
    stage.account("orla")
    orla = stage.at_roster()
    orla.ask(CreateRequest(account="orla", name="Orla"))
    seen = created(orla.enter(stage.world.character("Orla")))
    assert seen["Orla"].physics.position.cell == 0x860201AD
    assert codes(orla.ask(LoginComplete(), RecallToLifestone())) == [0x055D]

    orla.walk_to(Position(cell=0x860201B0, origin=(21, -21, 0.005)))
    token = created(use(orla, seen["Jonathan"], seconds=2))["Academy Exit Token"]
    orla.send(Give(receiver=seen["Jonathan"].guid, item=token.guid))
    stage.wait(2)
    reward = orla.take()

    assert token.description.class_id == 29335
    assert RemovePossession(guid=token.guid) in reward
    assert ItemContained(item=token.guid, container=seen["Jonathan"].guid) in reward
    assert only(PublicBool, reward) == PublicBool(guid=orla.guid, key=107, value=False)
    assert (orla.character.position, orla.character.lifestone, orla.character.xp) == (START, START, 11_000)
    assert len(orla.character.items) == 4
    assert "Orla is recalling to the lifestone." in texts(orla.ask(LoginComplete(), RecallToLifestone()))


def test_fixtures_outlast_a_restart_unless_they_were_removed(stage, orla):
    door, stone = map(stage.operator.place, (Door(position=east(2)), Lifestone(position=east(3))))
    use(orla, door)
    stage.operator.remove(stone.guid)
    things = Server(world=stage.world).world.things
    assert [(each.guid, each.open) for each in things.values()] == [(door.guid, False)]
