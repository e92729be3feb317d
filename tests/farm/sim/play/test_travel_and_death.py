import pytest

from farm.sim.world.entities import House
from farm.sim.world.geography import MARKETPLACE
from farm.sim.world.sheets import Vitals
from farm.wire.creation import CreateRequest
from farm.wire.login import AccountBoot, LoggedOff, LoginComplete
from farm.wire.magic import PurgeEnchantments, UpdateEnchantment
from farm.wire.movement import PlayerTeleport
from farm.wire.objects import SetState, Use, UseDone
from farm.wire.player import Int64Property, IntProperty, PlayerDescription
from farm.wire.recalls import (
    RecallToHometown,
    RecallToHouse,
    RecallToLifestone,
    RecallToMansion,
    RecallToMarketplace,
    Suicide,
    YouDied,
)
from tests.farm.sim.script import Stage, codes, east, kinds, only, texts

HOME, TOWN, MANSION = east(1000), east(2000), east(3000)


@pytest.fixture
def vassal(stage):
    """Orla, whose monarch Pell is offline."""
    orla = stage.player()
    stage.account("pell", "Pell")
    stage.operator.swear("Orla", "Pell")
    orla.ask()
    return orla


@pytest.mark.parametrize(("action", "doing", "seconds", "place"), [
    (RecallToMarketplace, "recalling to the marketplace", 14, MARKETPLACE),
    (RecallToHouse, "recalling home", 5, HOME),
    (RecallToHometown, "going to the Allegiance hometown", 5, TOWN),
    (RecallToMansion, "recalling to the Allegiance housing", 5, MANSION),
])  # fmt: skip
def test_a_recall_is_announced_and_teleports_after_its_animation(
    stage, vassal, action, doing, seconds, place
):
    orla = vassal.character
    orla.house, orla.patron.house, orla.patron.hometown = House(HOME), House(MANSION, mansion=True), TOWN
    assert texts(vassal.ask(action())) == [f"Orla is {doing}."]
    stage.wait(seconds - 0.2)
    assert not orla.in_portal_space
    stage.wait(0.2)
    assert (orla.position, orla.in_portal_space) == (place, True)


def test_a_lifestone_recall_halves_mana_rounding_down(stage):
    orla = stage.player()
    stage.operator.set_vitals("Orla", orla.character.vitals._replace(mana=7))
    orla.ask(RecallToLifestone())
    assert orla.character.vitals.mana == 3


@pytest.mark.parametrize(("action", "house", "code"), [
    (RecallToHouse, None, 0x047F),
    (RecallToHometown, None, 0x054C),
    (RecallToMansion, None, 0x0480),
    (RecallToMansion, House(MANSION), 0x0481),
    (RecallToMansion, House(MANSION, mansion=True, open=False), 0x0482),
])  # fmt: skip
def test_a_recall_with_nowhere_to_go_is_refused(vassal, action, house, code):
    vassal.character.patron.house = house
    assert codes(vassal.ask(action())) == [code]


def test_recalls_need_an_allegiance_or_a_lifestone_and_an_olthoi_has_only_the_latter(stage):
    orla = stage.player()
    assert codes(orla.ask(RecallToHometown(), RecallToMansion())) == [0x0414, 0x0414]
    orla.character.lifestone, orla.character.olthoi = None, True
    assert codes(orla.ask(RecallToMarketplace())) == [0x0593]
    assert texts(orla.ask(RecallToLifestone())) == [
        "Your spirit has not been attuned to a sanctuary location."
    ]


@pytest.mark.parametrize("lifted", [False, True])
def test_a_created_character_has_recalls_disabled_unless_a_setting_lifts_that(lifted):
    stage = Stage(new_characters_recall=lifted)
    client = stage.at_roster()
    client.ask(CreateRequest(account="orla", name="Orla"))
    client.enter(stage.world.character("Orla"))
    assert codes(client.ask(LoginComplete(), RecallToLifestone())) == ([] if lifted else [0x055D])


def test_a_recalling_or_dying_player_is_busy(stage):
    orla, pell = stage.gathering(0, 1)
    assert only(UseDone, orla.ask(RecallToLifestone(), Use(guid=pell.guid))).error == 0x001D
    stage.operator.kill("Pell")
    assert codes(pell.ask(RecallToLifestone(), Suicide())) == [0x004A, 0x001D, 0x001D]


@pytest.mark.parametrize("by", ["walking", "teleport"])
@pytest.mark.parametrize(("metres", "spoiled"), [(8, False), (8.25, True)])
def test_a_recall_fails_at_its_end_if_the_character_is_then_over_8_metres_away(stage, by, metres, spoiled):
    (orla,) = stage.gathering(0)
    orla.character.lifestone = HOME
    orla.ask(RecallToLifestone())
    if by == "walking":
        orla.walk_to(east(metres))
    else:
        stage.operator.teleport("Orla", east(metres))
    assert codes(orla.ask(LoginComplete())) == []
    stage.wait(5)
    assert (codes(orla.take()), orla.character.position) == (
        ([0x0498], east(metres)) if spoiled else ([], HOME)
    )


def test_a_recall_survives_a_walk_that_comes_back_in_time(stage):
    (orla,) = stage.gathering(0)
    orla.character.lifestone = HOME
    orla.ask(RecallToLifestone())
    orla.walk_to(east(20))
    orla.walk_to(east(0))
    stage.wait(5)
    assert orla.character.position == HOME


@pytest.fixture
def stuck(stage):
    """Orla, whose recall has teleported her and whose LoginComplete has had no effect."""
    orla = stage.player()
    stage.operator.hold_in_portal_space("Orla")
    orla.ask(RecallToLifestone())
    stage.wait(5)
    assert PlayerTeleport in kinds(orla.take())
    assert (orla.ask(LoginComplete()), orla.character.in_portal_space) == ([], True)
    return orla


def test_a_recall_that_sticks_in_portal_space_ends_in_a_logoff_after_five_minutes(stage, stuck):
    stage.wait(299)
    assert stuck.take() == []
    stage.wait(7)
    assert LoggedOff() in stuck.take()


def test_a_held_character_that_is_let_go_arrives_with_its_next_login_complete(stage, stuck):
    stage.operator.hold_in_portal_space("Orla", stuck=False)
    assert stuck.ask() == []
    assert (kinds(stuck.ask(LoginComplete())), stuck.character.in_portal_space) == ([SetState], False)


def test_every_teleport_starts_the_five_minutes_of_portal_space_again(stage):
    orla = stage.player()
    stage.wait(200)
    stage.operator.teleport("Orla", TOWN)
    stage.wait(299)
    assert not orla.character.player.logging_off
    stage.wait(7)
    assert not orla.character.online


def test_an_offline_character_is_placed_without_portal_space(stage):
    stage.account("pell", "Pell")
    stage.operator.teleport("Pell", TOWN)
    assert stage.world.character("Pell").position == TOWN


def test_death_brings_vitae_before_the_purge_then_the_lifestone_then_three_quarters(stage):
    orla = stage.player(at=TOWN)
    character = orla.character
    stage.operator.kill("Orla")
    heard = kinds(orla.ask())
    assert heard.index(YouDied) < heard.index(UpdateEnchantment) < heard.index(PurgeEnchantments)
    stage.wait(6)
    assert (character.position, character.vitals.health, character.deaths) == (character.lifestone, 0, 1)
    stage.wait(3)
    assert character.vitals == Vitals(*(int(most * 0.75 + 0.5) for most in character.max_vitals))


def test_vitae_grows_to_40_points_at_most(stage):
    orla = stage.player()
    for _ in range(9):
        stage.operator.kill("Orla")
        stage.wait(10)
    assert orla.character.sheet.enchantments.vitae.modifier_value == 0.6


def test_a_character_that_logs_off_dying_comes_back_alive_at_its_lifestone(stage):
    orla = stage.player(at=TOWN)
    stage.operator.kill("Orla")
    orla.log_off()
    stage.wait(3)
    sheet = only(PlayerDescription, orla.enter(orla.character))
    assert (sheet.ints[IntProperty.DEATHS], orla.character.position) == (1, orla.character.lifestone)
    assert sheet.attributes.health.current > 0


def test_xp_brings_levels_up_to_the_last_and_is_kept(stage):
    orla = stage.player()
    stage.operator.grant_xp("Orla", 999)
    assert (texts(orla.ask()), orla.character.level) == ([], 1)
    stage.operator.grant_xp("Orla", 1)
    assert texts(orla.ask())[0].startswith("You are now level 2!\nYou have 1,000 experience points")
    orla.log_off()
    stage.operator.grant_xp("Orla", 10**30)
    sheet = only(PlayerDescription, orla.enter(orla.character))
    assert (sheet.ints[IntProperty.LEVEL], sheet.int64s[Int64Property.TOTAL_XP]) == (275, 1000 * 274**3)


def test_a_stuck_logoff_is_never_confirmed_and_ends_in_a_boot_after_15_minutes(stage):
    orla = stage.player()
    stage.operator.stall_logoff("Orla")
    assert LoggedOff() not in orla.log_off()
    stage.wait(893)
    assert orla.character.online
    stage.wait(1)
    assert only(AccountBoot, orla.take()).reason.endswith("forced to log off by system")
    assert not orla.character.online


def test_a_character_that_is_held_in_portal_space_ignores_login_complete(stage):
    orla = stage.player(arrive=False)
    stage.operator.hold_in_portal_space("Orla")
    assert (orla.ask(LoginComplete()), orla.character.in_portal_space) == ([], True)
