import pytest

from farm.control.protocol import RequestError
from farm.sim.settings import Settings
from tests.virtual import hands

ROSTER = ("Venn", "abel", "Packs")
ASK = '[accounts.orla]\ncharacter = "ask"'


def playing(rig):
    return [player.name for player in rig.world.players.values()]


def listed(rig):
    return rig.one("characters.list", target="orla")["characters"]


@pytest.fixture
def orla(rig):
    rig.add("orla", *ROSTER)
    return rig


def test_ask_waits_at_the_roster_and_select_continues_the_same_connection_and_generation(orla):
    orla.start(ASK).run_for(200)
    assert (orla.account("orla")["state"], orla.account("orla")["wanted"]) == ("selecting", False)
    assert orla.status["ready"]
    assert orla.one("characters.select", account="orla", name="packs")["detail"] == "Packs is in the world"
    assert playing(orla) == ["Packs"]
    assert (orla.account("orla")["generation"], orla.world.login_attempts["orla"]) == (1, 1)


def test_the_choice_survives_a_restart_until_the_config_names_another_character(orla):
    orla.start(ASK).run_until_state("orla", "selecting")
    orla.must("characters.select", account="orla", name="Packs")
    for config, name in ((ASK, "Packs"), ('[accounts.orla]\ncharacter = "abel"', "abel")):
        orla.stop()
        orla.start(config).run_until_state("orla", "in_world")
        assert playing(orla) == [name]


def test_select_switches_the_character_of_an_account_in_the_world(orla):
    orla.start("[accounts.orla]").run_until_ready()
    orla.must("characters.select", account="orla", name="Packs")
    assert playing(orla) == ["Packs"]
    assert (orla.account("orla")["generation"], orla.world.login_attempts["orla"]) == (2, 1)
    assert [entry.character for entry in orla.history("selector_assigned")] == ["Venn", "Packs"]


def test_selecting_an_unknown_name_lists_the_roster_and_changes_nothing(orla):
    orla.start("[accounts.orla]").run_until_ready()
    result = orla.one("characters.select", account="orla", name="Nobody")
    assert not result["ok"]
    assert "the roster is Venn, abel, Packs" in result["detail"]
    assert playing(orla) == ["Venn"]


def test_select_says_when_a_fellowship_outranks_it(orla):
    orla.start('[accounts.orla]\n[fellowships.red]\nmembers = ["orla/Packs"]').run_until_ready()
    assert (
        "Packs plays while red wants it"
        in orla.one("characters.select", account="orla", name="Venn")["detail"]
    )


def test_select_mends_a_selector_that_matched_nothing(orla):
    orla.start('[accounts.orla]\ncharacter = "Typo"').run_until_state("orla", "failed")
    orla.must("characters.select", account="orla", name="Venn")
    assert playing(orla) == ["Venn"]


def test_a_reconnect_returns_to_the_same_character_although_the_slots_are_reordered(orla):
    orla.start("[accounts.orla]\ncharacter = { slot = 2 }").run_until_ready()
    orla.cut_off("orla")
    orla.run_until_state("orla", "backoff")
    orla.run_until_ready(within=60)
    assert [(each["name"], each["slot"]) for each in listed(orla) if each["playing"]] == [("Packs", 0)]


def test_delete_and_restore_take_the_account_to_the_roster_and_back(orla):
    orla.start("[accounts.orla]").run_until_ready()
    orla.must("characters.delete", account="orla", name="Packs")
    assert [c.name for c in orla.world.characters.values() if c.delete_at] == ["Packs"]
    assert [(each["name"], each["slot"], each["actions"]) for each in listed(orla)] == [
        ("Venn", 0, ["enter", "delete"]),
        ("abel", 1, ["enter", "delete"]),
        ("Packs", 2, ["restore"]),
    ]
    orla.must("characters.restore", account="orla", name="Packs")
    orla.run_until_ready()
    assert playing(orla) == ["Venn"]
    assert not any(character.delete_at for character in orla.world.characters.values())
    deleting = [
        sum(each["deleting"] for each in e.data["characters"]) for e in orla.history("roster_changed")
    ]
    assert deleting == [0, 1, 0]


@pytest.mark.parametrize(("verb", "name"), [("delete", "Nobody"), ("restore", "Packs")])
def test_a_mistake_logs_nobody_off(orla, verb, name):
    orla.start("[accounts.orla]").run_until_ready()
    assert not orla.one(f"characters.{verb}", account="orla", name=name)["ok"]
    assert orla.account("orla")["generation"] == 1


def test_an_offline_account_logs_in_only_as_far_as_the_roster_to_create(orla):
    orla.start('[accounts.orla]\nonline = "on-demand"')
    orla.must("characters.create", account="orla", name="Zoë")
    orla.run_until_state("orla", "offline")
    assert orla.world.character("Zoë").logins == 0
    assert [(each["name"], each["slot"]) for each in listed(orla)][2] == ("Zoë", None)


def test_create_respects_the_slot_limit_and_reports_a_name_in_use(new_rig):
    rig = new_rig(settings=Settings(character_slots=2))
    rig.add("orla", "Venn")
    rig.start(ASK)
    assert "in use" in rig.one("characters.create", account="orla", name="Venn")["detail"]
    rig.must("characters.create", account="orla", name="Packs")
    assert "slots are taken" in rig.one("characters.create", account="orla", name="Third")["detail"]
    assert len(rig.world.characters) == 2


def test_one_range_gives_100_playing_characters_on_an_empty_server(rig):
    rig.start('[accounts."h{001..100}"]\ncreate = { prefix = "Hand" }').run_until_ready()
    assert len(rig.world.players) == len(rig.world.characters) == 100


def test_a_roster_command_does_not_retry_a_wrong_password(rig):
    rig.world.add_account("h01", "another")
    rig.start(hands(1)).run_until_state("h01", "failed")
    assert "wrong password" in rig.one("characters.create", account="h01", name="Abel")["detail"]
    assert rig.world.login_attempts["h01"] == 1


def test_an_idle_characters_name_means_its_account_but_cannot_speak(orla):
    orla.start('[accounts.orla]\ncharacter = "Venn"').run_until_state("orla", "in_world")
    assert orla.one("say", target="VENN", text="hello")["ok"]
    with pytest.raises(RequestError, match="Packs is not in the world, as orla is playing Venn"):
        orla.one("say", target="packs", text="hello")
    assert orla.one("down", target="packs")["account"] == "orla"
