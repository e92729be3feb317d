import pytest

from farm.sim.world.sheets import NEW_CHARACTER_WORDS
from tests.virtual import PASSWORD, hands, labels


def online(rig):
    return {player.character.account.login for player in rig.world.players.values()}


def restart(rig, config, server=""):
    rig.stop()
    rig.start(config, server).run_for(120)


def test_down_and_up_survive_a_restart_and_resume_returns_to_the_config(rig):
    config = hands(2) + '[accounts.main]\nonline = "manual"\ncreate = { name = "Main" }'
    rig.start(config).run_until_ready()
    assert online(rig) == labels(1, 2)
    assert "`farm up`" in rig.account("main")["reason"]
    rig.must("down", target="h02", wait=30)
    assert rig.history("state_changed", "h02")[-1].data["reason"] == "by `farm down`"
    rig.must("up", target="main", wait=30)
    restart(rig, config)
    assert (online(rig), rig.status["ready"]) == ({"h01", "main"}, True)
    rig.must("resume", target="all", wait=30)
    assert online(rig) == labels(1, 2)


def test_down_during_a_backoff_cancels_it(rig):
    rig.stop_server()
    rig.start(hands(1)).run_until_state("h01", "backoff")
    rig.must("down", target="h01")
    rig.start_server()
    rig.run_for(300)
    assert (rig.world.login_attempts, rig.account("h01")["state"]) == ({}, "offline")


@pytest.mark.parametrize("fate", ["password", "boot", "ban"])
def test_a_wrong_password_a_boot_or_a_ban_is_not_retried_after_a_restart_until_up(rig, fate):
    rig.add("h01", "Hand")
    account = rig.world.accounts["h01"]
    if fate == "password":
        account.password = "another"
    elif fate == "ban":
        rig.server.operator.ban("h01", 60)
    rig.start(hands(1)).run_for(5)
    if fate == "boot":
        rig.server.operator.boot("h01")
        rig.run_for(1)
    restart(rig, hands(1))
    assert (rig.account("h01")["state"], rig.world.login_attempts["h01"]) == ("failed", 1)
    account.password = PASSWORD
    rig.must("up", target="h01", wait=30)
    assert online(rig) == {"h01"}


def test_release_logs_off_and_restores_the_options_that_the_farm_changed(rig):
    rig.start(hands(2, 1) + "share_loot = true").run_until_ready()
    (character,) = rig.world.accounts["h01"].characters
    restart(rig, hands(2, 1) + "share_loot = true")
    rig.must("options.set", target="h01", options={"ShowTooltips": False})
    assert character.options != NEW_CHARACTER_WORDS
    assert rig.one("release", target="h01", wait=30)["detail"] == "released and offline"
    assert (character.online, character.options) == (False, NEW_CHARACTER_WORDS)
    assert rig.seated() == {"f1": ("h02", {"h02"})}


def test_releasing_an_account_that_is_offline_says_which_options_stay(rig):
    rig.add("h01", "Hand")
    rig.start(hands(1)).run_until_ready()
    rig.must("down", target="h01", wait=30)
    assert "options stay on Hand" in rig.one("release", target="h01")["detail"]


def test_a_release_survives_a_restart_and_only_resume_or_its_duration_ends_it(rig):
    rig.start(hands(2)).run_until_ready()
    rig.must("release", target="h01")
    rig.must("release", target="h02", duration=300)
    restart(rig, hands(2))
    assert online(rig) == set()
    assert not rig.one("up", target="h01")["ok"]
    rig.run_for(200)
    assert online(rig) == {"h02"}
    rig.must("resume", target="h01", wait=30)
    assert online(rig) == labels(1, 2)


def test_a_person_is_not_kicked_again_after_a_restart_of_the_farm(rig):
    rig.start(hands(1)).run_until_ready()
    rig.person("[accounts.h01]").run_for(10)
    person = rig.person("[accounts.h01]")
    person.run_until_ready()
    restart(rig, hands(1))
    assert (rig.account("h01")["state"], person.account("h01")["generation"]) == ("released", 1)


def test_an_account_that_a_person_has_taken_over_keeps_its_place_under_the_cap(rig):
    rig.start(hands(3), server="max_sessions = 2").run_for(10)
    rig.must("release", target="h01", wait=30)
    rig.run_for(120)
    assert online(rig) == {"h02"}


def test_when_not_all_fit_whole_fellowships_go_first_by_priority_and_then_the_files_order(rig):
    fellowships = """
        [fellowships.big]
        members = ["h02..h05"]
        priority = 1
        [fellowships.small]
        members = ["h06", "h07"]
        [fellowships.top]
        members = ["h08", "h09", "h10"]
        priority = 2
    """
    rig.start(hands(10) + fellowships, server="max_sessions = 7\nreserve = 1").run_for(30)
    assert online(rig) == {"h02", *labels(6, 10)}


def test_early_logins_take_only_spare_places(rig):
    rig.set_wall_clock("2027-01-12T19:58+01:00")
    config = """
        [accounts."e{1..2}"]
        online = "on-demand"
        create = { prefix = "Early" }
        [fellowships.red]
        members = ["e*"]
        schedule = [{ from = "20:00", until = "21:00" }]
    """
    most = set()
    rig.always.append(lambda: most.add(rig.world.live_sessions))
    rig.start(hands(2) + config, server="max_sessions = 3").run_for(118)
    assert online(rig) == {"h01", "h02", "e1"}
    rig.run_for(30)
    assert (online(rig), max(most)) == ({"h01", "e1", "e2"}, 3)


def test_sessions_left_over_from_a_crash_count_against_the_cap(rig):
    most = set()
    rig.always.append(lambda: most.add(rig.world.live_sessions))
    rig.start(hands(3), server="max_sessions = 3").run_until_ready()
    rig.crash()
    rig.start(hands(3), server="max_sessions = 3").run_until_ready(within=100)
    assert max(most) == 3


def test_the_status_has_every_hold_and_its_end(rig):
    rig.set_wall_clock("2026-03-06T12:00:00+00:00")
    rig.start(hands(3, 1)).run_until_ready()
    rig.must("up", target="h01")
    rig.must("release", target="h01", duration=7200)
    rig.must("down", target="h02")
    rig.request("fellowship.disband", name="f1")
    release, up, override = rig.account("h01")["holds"]
    assert (release["kind"], release["until"][:16]) == ("release", "2026-03-06T14:00")
    assert (up["kind"], up["until"], up["ended_by"]) == ("up", None, "`farm down` or `farm resume`")
    assert (override["kind"], override["what"]) == ("override", "f1: disband")
    rig.request("fellowship.auto", name="f1")
    assert [[hold["kind"] for hold in rig.account(label)["holds"]] for label in ("h02", "h03")] == [
        ["down"],
        [],
    ]


def test_up_says_that_it_outlasts_a_window_only_where_there_is_one(rig):
    schedule = 'schedule = [{ days = ["fri"], from = "20:00", until = "23:00" }]'
    rig.start(f"""
        [accounts."h{{1..3}}"]
        online = "on-demand"
        [accounts.h4]
        {schedule}
        [fellowships.red]
        members = ["h2"]
        {schedule}
        [populations.town]
        members = ["h3"]
        online = {{ "08:00" = 1, "23:00" = 0 }}
    """)
    assert ["outlasts" in each["detail"] for each in rig.must("up", target="all")] == [
        False,
        True,
        True,
        True,
    ]
