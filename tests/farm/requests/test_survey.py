from random import Random

import pytest

from actors.coordinator import Coordinator
from farm.metrics.live_state import LiveState
from farm.model.facts import KnownCharacter, OpenSession
from farm.planning.planner import Planner
from tests.virtual import config_from, hands

ORLA = "[accounts.orla]\n"
CREATING = ORLA + 'create = { prefix = "Hand" }\n'


def start_idle(rig, text, server=""):
    config = config_from(text, server)
    rig.live = LiveState(config.accounts)
    rig.planner = Planner(config, rig.journal.facts.values(), Random(0), idle=True)
    rig.coordinator = Coordinator.start(
        rig.dispatcher, rig.planner, rig.journal, rig.live, rig.failures.append
    )


def ask(rig):
    return {result["account"]: result for result in rig.request("characters.check")["results"]}


def check(rig, text, server=""):
    start_idle(rig, text, server)
    results = ask(rig)
    rig.stop()
    return results


def verdicts(results):
    return {label: result["verdict"] for label, result in results.items()}


def test_a_check_enters_nothing_creates_nothing_and_stores_only_what_it_saw(rig):
    rig.add("h01", "Venn", "Abel")
    rig.always.append(lambda: rig.world.players and pytest.fail("somebody entered the world"))
    results = check(rig, hands(2, fellowships=1))
    assert [each["name"] for each in results["h01"]["characters"]] == ["Abel", "Venn"]
    assert (results["h01"]["picks"], results["h02"]["detail"]) == (["Venn"], "a character will be created")
    assert check(rig, hands(2))["h02"]["characters"] == []
    assert {kind for kind, _ in rig.journal.facts} == {KnownCharacter, OpenSession}
    assert {entry.kind for entry in rig.journal.entries} == {"state_changed", "roster_changed"}


def test_more_accounts_than_places_take_turns_at_the_servers_pace(rig):
    sessions = []
    rig.always.append(lambda: sessions.append(len(rig.network.sockets)))
    began = rig.now
    results = check(rig, hands(12), 'max_sessions = 3\nreserve = 1\nlogin_interval = "10s"')
    assert set(verdicts(results).values()) == {"passed"}
    assert max(sessions) <= 2
    assert rig.now - began >= 110


@pytest.mark.parametrize(
    "text",
    [ORLA + 'character = "Nobody"', ORLA + '[fellowships.red]\nmembers = ["orla/Nobody"]'],
    ids=["its own", "a fellowship's"],
)
def test_a_selector_that_picks_nothing_fails_the_check_and_holds_nothing(rig, text):
    rig.add("orla", "Venn")
    assert check(rig, text)["orla"]["detail"] == '"Nobody" matches no character; the roster is Venn'
    rig.start(ORLA).run_until_ready()


def test_the_pick_is_the_character_that_a_run_would_play(rig):
    rig.add("orla", "Venn", "Abel")
    rig.start(ORLA + "character = { slot = 1 }").run_until_ready()
    rig.stop()
    assert check(rig, ORLA + "character = { slot = 1 }")["orla"]["picks"] == ["Abel"]


def test_a_wrong_password_is_tried_once(rig):
    rig.add("orla", "Venn")
    text = ORLA + 'password = "wrong"'
    assert [check(rig, text)["orla"]["verdict"] for _ in range(2)] == ["failed", "skipped"]
    assert rig.world.login_attempts["orla"] == 1


def test_a_person_is_kicked_at_most_once(rig):
    rig.add("orla", "Venn")
    rig.person(ORLA).run_until_ready()
    assert [check(rig, ORLA)["orla"]["verdict"] for _ in range(2)] == ["failed", "skipped"]
    assert rig.world.login_attempts["orla"] == 2


def test_held_accounts_are_skipped_and_one_that_is_up_stays_out_of_the_world(rig):
    rig.start(hands(3)).run_until_ready()
    for command, label in (("down", "h01"), ("release", "h02"), ("up", "h03")):
        rig.must(command, target=label)
    rig.stop()
    start_idle(rig, hands(3))
    assert verdicts(ask(rig)) == {"h01": "skipped", "h02": "skipped", "h03": "passed"}
    rig.run_for(10)
    assert not rig.world.players
    assert [rig.world.login_attempts[label] for label in ("h01", "h02", "h03")] == [1, 1, 2]


@pytest.mark.parametrize(("cap", "verdict"), [(2, "skipped"), (3, "passed")])
def test_a_running_farm_checks_the_others_in_its_spare_places_and_disturbs_nobody(rig, cap, verdict):
    for login in ("m1", "m2", "orla", "pell"):
        rig.add(login, f"Of {login}")
    text = '[accounts."m{1..2}"]\nonline = "manual"\n[accounts.orla]\n[accounts.pell]\ncharacter = "ask"'
    rig.start(text, f"max_sessions = {cap}").run_for(10)
    results = ask(rig)
    rig.run_for(10)
    assert verdicts(results) == {"m1": verdict, "m2": verdict, "orla": "skipped", "pell": "skipped"}
    assert results["orla"]["picks"] == ["Of orla"]
    assert [rig.account(label)["generation"] for label in ("orla", "pell")] == [1, 1]


def test_a_server_that_is_down_fails_everybody_within_half_a_minute(rig):
    rig.stop_server()
    began = rig.now
    results = check(rig, hands(40), 'max_sessions = 5\nlogin_interval = "1s"')
    assert set(verdicts(results).values()) == {"failed"}
    assert "no answer" in results["h01"]["detail"]
    assert rig.now - began <= 30


def test_an_empty_roster_suggests_a_mistyped_login(rig):
    result = check(rig, ORLA)["orla"]
    assert (result["verdict"], "mistyped" in result["warning"]) == ("failed", True)
    rig.start(ORLA).run_until_state("orla", "failed")
    assert "mistyped" in rig.account("orla")["reason"]


def test_characters_that_have_vanished_draw_a_warning_in_each_check_and_in_the_run_that_replaces_them(rig):
    rig.add("orla", "Venn")
    assert check(rig, CREATING)["orla"]["warning"] is None
    mistyped = CREATING + 'login = "orlla"'
    for _ in range(2):
        assert "had Venn" in check(rig, mistyped)["orla"]["warning"]
    rig.start(mistyped).run_until_ready()
    assert "had Venn" in rig.account("orla")["reason"]
