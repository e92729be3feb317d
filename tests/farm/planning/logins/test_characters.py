import re
from random import Random

import pytest

from farm.config.model import Creation
from farm.planning.logins.characters import name_for
from farm.sim.settings import Settings
from tests.virtual import hands

ROSTER = ("Orla Venn", "Orla Packs", "Zoë")


def playing(rig):
    return [player.name for player in rig.world.players.values()]


@pytest.mark.parametrize(
    ("selector", "name"),
    [
        ("", "Orla Venn"),
        ('character = "orla PACKS"', "Orla Packs"),
        ('character = "ZOË"', "Zoë"),
        ("character = { slot = 2 }", "Zoë"),
        ("character = { guid = 0x50000002 }", "Orla Packs"),
        ('character = { match = "* p*" }', "Orla Packs"),
    ],
)
def test_the_selector_picks_the_character(rig, selector, name):
    rig.add("orla", *ROSTER)
    rig.start(f"[accounts.orla]\n{selector}").run_until_ready()
    assert playing(rig) == [name]


@pytest.mark.parametrize(
    ("selector", "problem"),
    [('"Orla"', "matches no character"), ('{ match = "Orla *" }', "matches 2 characters")],
)
def test_a_selector_that_matches_none_or_several_says_so_and_lists_the_roster(rig, selector, problem):
    rig.add("orla", *ROSTER)
    rig.start(f"[accounts.orla]\ncharacter = {selector}").run_until_state("orla", "failed")
    assert f"{problem}; the roster is Orla Venn, Orla Packs, Zoë" in rig.account("orla")["reason"]
    rig.run_for(5)
    assert rig.world.live_sessions == 0


def test_the_default_skips_a_character_that_is_being_deleted(rig):
    first, *_ = rig.add("orla", *ROSTER)
    first.delete_at = rig.clock.unix_time() + 3600
    rig.start("[accounts.orla]").run_until_ready()
    assert playing(rig) == ["Orla Packs"]


def test_a_slot_means_the_same_character_until_the_config_changes(rig):
    rig.add("orla", *ROSTER)
    for slot, name in ((2, "Zoë"), (2, "Zoë"), (1, "Orla Venn")):
        rig.start(f"[accounts.orla]\ncharacter = {{ slot = {slot} }}").run_until_ready()
        assert playing(rig) == [name]
        rig.stop()


def test_a_fellowship_that_names_a_character_outranks_the_accounts_own_selector(rig):
    rig.add("orla", *ROSTER)
    rig.start('[accounts.orla]\ncharacter = "Zoë"\n[fellowships.red]\nmembers = ["orla/Orla Packs"]')
    rig.run_until_ready()
    assert playing(rig) == ["Orla Packs"]


def test_an_empty_roster_without_create_fails_with_a_hint(rig):
    rig.start("[accounts.orla]").run_until_state("orla", "failed")
    assert "no characters" in rig.account("orla")["reason"]


def test_create_leaves_an_account_that_has_a_character_alone(rig):
    rig.add("h01", "Old Hand")
    rig.start(hands(1)).run_until_ready()
    assert [character.name for character in rig.world.characters.values()] == ["Old Hand"]


def test_a_generated_name_that_is_in_use_is_replaced(rig, monkeypatch):
    names = iter(["Hand One", "Hand Two", "Hand Three"])
    monkeypatch.setattr("farm.planning.logins.characters.name_for", lambda *_: next(names))
    rig.add("other", "Hand One", "Hand Two")
    rig.start(hands(1)).run_until_ready()
    assert [character.name for character in rig.world.accounts["h01"].characters] == ["Hand Three"]


def test_a_fixed_name_that_is_in_use_fails(rig):
    rig.add("other", "Pell")
    rig.start('[accounts.pell]\ncreate = { name = "Pell" }').run_until_state("pell", "failed")
    assert rig.account("pell")["reason"] == "cannot create Pell: the name is in use"


def test_a_prefix_that_the_server_bans_is_given_up(new_rig):
    rig = new_rig(settings=Settings(taboo_words=frozenset({"hand"})))
    rig.start(hands(1)).run_until_state("h01", "failed")
    assert "does not allow the name" in rig.account("h01")["reason"]


def test_generated_names_are_letters_only():
    rng = Random(1)
    names = {name_for(Creation(prefix="Farmhand"), rng) for _ in range(200)}
    assert len(names) == 200
    assert all(re.fullmatch(r"Farmhand [A-Z][a-z]{6}", name) for name in names)


def test_a_character_that_lingers_from_a_lost_session_is_asked_for_until_it_is_free(rig):
    rig.start(hands(1)).run_until_ready()
    rig.crash()
    rig.start(hands(1)).run_until(lambda: "still in the world" in (rig.account("h01")["reason"] or ""))
    attempts = rig.world.login_attempts["h01"]
    rig.run_until_ready()
    assert rig.world.login_attempts["h01"] == attempts
