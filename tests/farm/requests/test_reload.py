from math import inf

import pytest

from actors.messages import Asked
from farm.control.protocol import RequestError
from farm.control.requests import Responder
from farm.requests.holds import Reload
from farm.wire.option_table import Option
from tests.virtual import config_from, hands, labels


def test_a_reload_touches_only_the_accounts_that_changed(rig):
    rig.add("pell", "Pell", "Pell Packs")
    rig.add("old", "Old")
    rig.add("new", "New")
    rig.start(hands(2, 1) + "[accounts.pell]\n[accounts.old]").run_until_ready()
    result = rig.reload(hands(2, 1) + '[accounts.pell]\ncharacter = "Pell Packs"\n[accounts.new]')
    assert result == {"added": ["new"], "changed": ["pell"], "removed": ["old"], "warnings": []}
    rig.run_for(20)
    assert {each["account"]: each["generation"] for each in rig.status["accounts"]} == {
        "h01": 1,
        "h02": 1,
        "pell": 2,
        "new": 1,
    }
    assert {"Pell Packs", "New"} == {
        player.name for player in rig.world.players.values() if "Hand" not in player.name
    }
    assert rig.live.counters.keys() == {"h01", "h02", "pell", "new"}
    assert len(rig.dispatcher.living) == 5


def test_changed_options_are_applied_without_a_relog(rig):
    rig.start(hands(1)).run_until_ready()
    rig.reload(hands(1).replace("AllowGive = false", "AllowGive = true"))
    rig.run_until_ready()
    (character,) = rig.world.characters.values()
    assert (character.options.has(Option.ALLOW_GIVE), character.logins) == (True, 1)


def test_a_change_of_sharing_needs_a_new_fellowship(rig):
    rig.start(hands(3, 1)).run_until_ready()
    (before,) = rig.world.fellowships
    rig.reload(hands(3, 1) + "open = true")
    rig.run_until_ready()
    assert (rig.world.fellowships, before.open) == ([before], True)
    rig.reload(hands(3, 1) + "share_loot = true")
    rig.run_for(5)
    (after,) = rig.world.fellowships
    assert (after is before, after.share_loot, len(after.members)) == (False, True, 3)


def test_a_fellowship_that_is_removed_is_disbanded(rig):
    rig.start(hands(3, 1)).run_until_ready()
    rig.reload(hands(3))
    rig.run_for(1)
    assert (rig.seated(), rig.status["fellowships"], len(rig.world.players)) == ({}, [], 3)


def test_the_leader_and_an_offline_member_are_removed_by_one_reload(rig):
    rest = '[accounts."h{02..03}"]\ncreate = { prefix = "Hand" }\noptions = { AllowGive = false }\n'
    rig.start(hands(4, 1)).run_until_ready()
    rig.must("down", target="h04", wait=30)
    rig.reload(rest + '[fellowships.f1]\nmembers = ["h*"]')
    rig.run_for(10)
    assert rig.seated() == {"f1": ("h02", labels(2, 3))}
    assert ([each["account"] for each in rig.status["accounts"]], rig.status["ready"]) == (
        ["h02", "h03"],
        True,
    )


def test_a_label_that_now_means_another_login_logs_off_and_in(rig):
    rig.add("first", "First")
    rig.add("second", "Second")
    rig.start('[accounts.orla]\nlogin = "first"').run_until_ready()
    rig.reload('[accounts.orla]\nlogin = "second"')
    rig.run_for(20)
    assert ([player.name for player in rig.world.players.values()], rig.world.live_sessions) == (
        ["Second"],
        1,
    )


def test_a_corrected_password_is_tried_and_an_unchanged_one_is_not(rig):
    rig.world.add_character(rig.world.add_account("orla", "right"), "Orla")
    rig.start("[accounts.orla]").run_until_state("orla", "failed")
    rig.reload('[accounts.orla]\ntags = ["new"]')
    rig.run_for(60)
    assert rig.world.login_attempts["orla"] == 1
    rig.reload('[accounts.orla]\npassword = "right"')
    rig.run_until_ready()


def test_a_command_right_behind_a_reload_finds_its_fellowship_gone(rig):
    rig.start(hands(2, 1)).run_until_ready()
    rig.coordinator.tell(Asked(Reload(config=config_from(hands(2))), Responder(1, lambda _: None), inf))
    with pytest.raises(RequestError, match="unknown fellowship"):
        rig.request("fellowship.disband", name="f1")
    assert rig.failures == []


def test_a_renamed_account_does_not_take_its_own_session_for_a_persons(rig):
    rig.add("orla", "Orla")
    rig.start("[accounts.orla]").run_until_ready()
    rig.reload('[accounts.mage]\nlogin = "orla"')
    rig.run_for(30)
    assert (rig.account("mage")["state"], rig.world.login_attempts["orla"]) == ("in_world", 2)


def test_a_renamed_account_stays_released(rig):
    rig.add("orla", "Orla")
    rig.start("[accounts.orla]").run_until_ready()
    rig.must("release", target="orla", wait=30)
    rig.reload('[accounts.mage]\nlogin = "orla"')
    rig.run_for(30)
    assert (rig.account("mage")["state"], rig.world.login_attempts["orla"]) == ("released", 1)


def test_a_removed_fellowship_is_disbanded_even_when_a_borrowed_account_leads_it(rig):
    rig.start(hands(3) + '[fellowships.f1]\nmembers = ["h01..h02"]').run_until_ready()
    rig.must("fellowship.recruit", name="f1", who="h03")
    rig.must("fellowship.leader", name="f1", who="h03")
    rig.reload(hands(3))
    rig.run_for(10)
    assert rig.seated() == {}


def test_accounts_that_are_removed_while_they_queue_for_a_login_are_not_logged_in(rig):
    away = '[servers.away]\nhost = "127.0.0.1"\nport = 9100\nlogin_interval = 10\n'
    kept = '[accounts.keep]\nserver = "home"\ncreate = { prefix = "Hand" }\n'
    rig.start(away + kept + '[accounts."g{1..3}"]\nserver = "away"\n').run_for(8)
    assert rig.reload(kept)["removed"] == ["g1", "g2", "g3"]
    rig.run_for(40)
    assert (rig.failures, len(rig.world.players)) == ([], 1)
