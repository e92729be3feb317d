"""The rules of fights that no recording holds."""

import pytest

from farm.sim.play.losses import FEWER_LOSSES
from farm.sim.server import Server
from farm.sim.world import possessions
from farm.sim.world.creatures import Camp
from farm.sim.world.fixtures import Pet
from farm.sim.world.geography import START, distance, shifted
from farm.sim.world.terrain import Wall
from farm.sim.world_file import WorldFileError, parse_world
from farm.wire.chat import TransientString
from farm.wire.combat import ATTACK_OVER, AttackDone, CancelAttack, HitTaken, MeleeAttack, MissileAttack
from farm.wire.fellowship import FellowshipCreate, FellowshipRecruit
from farm.wire.items import CloseContainer, ContainerClosed, ItemFailed, PutInContainer
from farm.wire.magic import ChangeCombatMode, CombatMode
from farm.wire.objects import CreateObject, QueryHealth, UpdateHealth, Use
from farm.wire.option_table import Option
from farm.wire.player import PackContents
from tests.farm.sim.script import Stage, codes, kinds, only, texts

OVER = AttackDone(error=ATTACK_OVER)
WALL = Wall(cell=START.cell, start=(89, -50), end=(89, 50))
"""5 m east of the start."""
PLACE = "position = { cell = 0xA9B40019, x = 84, y = 20, z = 94 }"


@pytest.fixture
def stage():
    return Stage(group_size=9)


def east(metres):
    return shifted(START, metres, 0, 0)


def fighter(stage, mode=CombatMode.MELEE, name="Orla"):
    build, arms = (
        ("soldier", ["Long Sword"]) if mode is CombatMode.MELEE else ("archer", ["Longbow", "Arrow"])
    )
    client = stage.player(name, level=100, build=build, wielded=arms, off=[Option.USE_CHARGE_ATTACK])
    client.ask(ChangeCombatMode(mode=mode))
    return client


def monster(stage, metres, **camp):
    return stage.operator.add_camp(Camp(position=east(metres), name="Prowler", **camp))[0]


def after(client, seconds, *messages):
    client.send(*messages)
    client.stage.wait(seconds)
    return client.take()


def corpse_of_a_kill(stage, by, **camp):
    stage.operator.slay(monster(stage, 2, fights=False, **camp).guid, by=by)
    stage.wait(3)
    return [*stage.world.corpses.values()][-1]


def opens(client, corpse):
    return PackContents in kinds(after(client, 2, Use(guid=corpse.guid)))


def fellows(stage, *levels, on=()):
    leader = stage.player("Orla", level=levels[0], on=on)
    others = [
        stage.recruit(name, level=level) for name, level in zip(("Pell", "Ivo"), levels[1:], strict=False)
    ]
    leader.ask(FellowshipCreate(name="Beaters", share_xp=True))
    for each in others:
        leader.ask(FellowshipRecruit(guid=each.guid))
    return leader, *others


def test_monsters_that_sleep_give_the_server_nothing_to_do(stage):
    stage.operator.add_camp(Camp(position=east(40), name="Prowler", count=9, respawn=30))
    assert stage.server.deadline is None
    stage.player()
    stage.wait(5)
    assert not any(each.awake or each.timer for each in stage.world.monsters.values())


def test_a_monster_wakes_its_kin_and_all_go_home_and_sleep_when_the_player_has_gone(stage):
    near, kin = monster(stage, 30), monster(stage, 45)
    (other,) = stage.operator.add_camp(Camp(position=east(46), name="Cow"))
    orla = stage.player(level=100, build="mage")
    orla.walk_to(east(13))
    assert (near.awake, kin.awake, other.awake) == (True, True, False)
    assert HitTaken in kinds(after(orla, 10))
    assert distance(kin.position, east(13)) < 2
    stage.operator.teleport("Orla", east(1000))
    stage.wait(15)
    assert (kin.awake, kin.position) == (False, east(45))


def test_a_wall_stops_a_monster_and_an_arrow(stage):
    stage.operator.build(WALL)
    orla, prowler = fighter(stage, CombatMode.MISSILE), monster(stage, 10)
    heard = after(orla, 5, MissileAttack(target=prowler.guid, accuracy=1))
    assert "Your missile attack hit the environment." in texts(heard)
    assert prowler.awake
    assert prowler.health == prowler.strength.health
    assert 5 < distance(prowler.position, START) < 7


def test_a_successor_comes_to_the_same_spot_with_a_new_guid(stage):
    first = monster(stage, 40, respawn=30)
    stage.operator.slay(first.guid)
    stage.wait(31)
    assert not stage.world.monsters
    stage.wait(2)
    (second,) = stage.world.monsters.values()
    assert (second.guid != first.guid, second.position, second.alive) == (True, first.position, True)


def test_a_cancel_between_swings_is_answered_at_once_and_again_when_the_next_was_due(stage):
    orla, prowler = fighter(stage), monster(stage, 3, fights=False, health=10_000)
    orla.send(MeleeAttack(target=prowler.guid, power=1))
    while AttackDone() not in after(orla, 0.1):
        assert stage.now < 20
    assert orla.ask(CancelAttack()) == [OVER]
    assert [each for each in after(orla, 3) if isinstance(each, AttackDone)] == [OVER]


def test_an_attack_ends_when_its_target_is_out_of_reach_after_a_swing(stage):
    orla, prowler = fighter(stage), monster(stage, 3, fights=False, health=10_000)
    after(orla, 1, MeleeAttack(target=prowler.guid, power=1))
    orla.walk_to(east(-10))
    assert OVER in after(orla, 1)
    assert [each.outcome for each in stage.world.attack_log] == ["begun", "hit"]


def test_a_pet_looks_attackable_but_for_its_owner_and_the_log_says_what_it_was(stage):
    orla = fighter(stage)
    pet = stage.operator.place(Pet(position=east(2), name="Golem", owner=orla.guid))
    seen = only(CreateObject, orla.ask()).description
    assert (seen.item_type, seen.behaviour & 0x10, seen.pet_owner) == (0x10, 0x10, orla.guid)
    assert orla.ask(MeleeAttack(target=pet.guid, power=1)) == [
        TransientString(text="You cannot attack Golem"),
        OVER,
    ]
    assert [(each.kind, each.outcome) for each in stage.world.attack_log] == [("pet", "forbidden")]


def test_health_comes_every_5_seconds_until_the_monster_is_gone(stage):
    orla, prowler = stage.player(), monster(stage, 3, fights=False)
    assert kinds(after(orla, 11, QueryHealth(guid=prowler.guid))).count(UpdateHealth) == 3
    stage.operator.remove(prowler.guid)
    assert UpdateHealth not in kinds(after(orla, 11, QueryHealth(guid=prowler.guid)))


@pytest.mark.parametrize(
    ("levels", "metres", "gains"),
    [
        ((30, 30), 0, [750, 750]),
        ((60, 90, 120), 0, [600, 600, 600]),
        ((30, 30), 900, [750, 375]),
        ((30, 40), 0, [358, 642]),
        ((30, 41), 0, [1000, 0]),
    ],
)
def test_fellows_share_xp_by_number_level_and_distance(stage, levels, metres, gains):
    members = [each.character for each in fellows(stage, *levels)]
    if metres:
        stage.operator.teleport("Pell", east(metres))
    before = [each.xp for each in members]
    corpse_of_a_kill(stage, "Orla")
    assert [each.xp - xp for each, xp in zip(members, before, strict=True)] == gains


@pytest.mark.parametrize("shares", [True, False])
def test_a_fellow_may_loot_only_if_loot_was_shared_at_the_creation(stage, shares):
    _, pell = fellows(stage, 30, 30, on=[Option.FELLOWSHIP_SHARE_LOOT] * shares)
    assert opens(pell, corpse_of_a_kill(stage, "Orla")) is shares


def test_anybody_may_loot_after_two_minutes_and_a_corpse_lasts_five(stage):
    _, pell = stage.player("Orla"), stage.player("Pell")
    corpse = corpse_of_a_kill(stage, "Orla")
    stage.wait(115)
    assert not opens(pell, corpse)
    stage.wait(5)
    assert opens(pell, corpse)
    assert ContainerClosed not in kinds(after(pell, 180))
    assert not stage.world.corpses


def test_walking_away_closes_a_corpse_and_nothing_can_be_taken_then(stage):
    orla = stage.player()
    corpse = corpse_of_a_kill(stage, "Orla", loot={"Ring": 1})
    assert opens(orla, corpse)
    orla.walk_to(east(10))
    assert ContainerClosed(guid=corpse.guid) in after(orla, 5)
    assert ItemFailed in kinds(after(orla, 2, PutInContainer(item=min(corpse.items), container=orla.guid)))


def test_what_finds_no_room_stays_in_the_corpse_and_an_emptied_corpse_soon_goes(stage):
    orla = stage.player()
    corpse = corpse_of_a_kill(stage, "Orla", loot={"Ring": 1})
    take = PutInContainer(item=min(corpse.items), container=orla.guid)
    assert opens(orla, corpse)
    orla.character.item_slots = 0
    assert ItemFailed in kinds(after(orla, 2, take))
    orla.character.item_slots = 1
    after(orla, 2, take)
    assert orla.ask(CloseContainer(guid=corpse.guid)) == [ContainerClosed(guid=corpse.guid)]
    stage.wait(15)
    assert (possessions.count(orla.character, "Ring"), stage.world.corpses) == (1, {})


@pytest.mark.parametrize(
    ("level", "spared", "coins", "lost"),
    [(5, 0, 100, {0}), (10, 0, 50, {0}), (60, 0, 50, {3, 4, 5}), (60, 1, 50, {0})],
)
def test_a_death_costs_coins_and_items_by_level(stage, level, spared, coins, lost):
    orla = stage.player(
        level=level, items={"Pyreal": 100, "Ring": 9, "Foci of Strife": 1, "Sack": 1}
    ).character
    stage.operator.set_property("Orla", FEWER_LOSSES, spared)
    stage.operator.kill("Orla")
    stage.wait(7)
    (corpse,) = stage.world.corpses.values()
    assert len(corpse.items) in lost
    assert {each.name for each in corpse.items.values()} <= {"Ring"}
    assert possessions.count(orla, "Ring") + len(corpse.items) == 9
    assert possessions.count(orla, "Pyreal") == coins


def test_a_characters_corpse_outlasts_a_restart_and_then_spills(stage):
    stage.player(level=30, items={"Ring": 1})
    corpse_of_a_kill(stage, "Orla")
    stage.operator.kill("Orla")
    stage.wait(7)
    server = Server(world=stage.world, now=stage.now)
    assert [each.name for each in server.world.corpses.values()] == ["Corpse of Orla"]
    assert len(server.world.monsters) == 1
    server.poll(stage.now + 30 * 300)
    assert sorted(each.name for each in server.world.things.values()) == ["Prowler", "Ring"]


def test_no_blow_does_harm_for_a_minute_after_a_return(stage):
    orla = stage.player(level=100, build="mage")
    stage.operator.kill("Orla")
    stage.wait(10)
    orla.character.player.in_portal_space = False
    monster(stage, 2, skill=10_000)
    heard = after(orla, 55)
    assert (HitTaken in kinds(heard), 0x0502 in codes(heard)) == (False, True)
    assert HitTaken in kinds(after(orla, 5))


def test_a_world_files_camp_is_spread_within_its_radius():
    text = (
        f'[[camps]]\nname = "Prowler"\ncount = 9\nradius = 8\nrespawn = "30s"\nloot = {{ ring = 2 }}\n{PLACE}'
    )
    world = Server(world=parse_world(text)).world
    (camp,), places = world.camps, [each.position for each in world.monsters.values()]
    assert (camp.respawn, camp.loot, len(set(places))) == (30, {"ring": 2}, 9)
    assert 7 < max(distance(each, camp.position) for each in places) <= 8


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("count = 0", r"camps\[0\].count: should be greater than or equal to 1"),
        ("count = 2000\n[[pets]]\nname = 'Golem'\n" + PLACE, "2,000"),
        ("radius = nan", r"camps\[0\].radius"),
        ("loot = { Rign = 1 }", r"camps\[0\].loot: there is no item 'Rign'"),
        ("loot = { Ring = 1000000000 }", "a corpse holds 120"),
        ("defense = 1", "defense: unknown key; the keys here are .*defence"),
    ],
)
def test_a_wrong_camp_is_refused_with_its_cause(line, problem):
    with pytest.raises(WorldFileError, match=problem):
        parse_world(f'[[camps]]\nname = "Prowler"\n{PLACE}\n{line}')
