import pytest

from farm.metrics.problems import problems_of
from tests.farm.metrics.test_collector import scrape
from tests.virtual import hands


def problems(rig):
    samples = [each for each in scrape(rig, "basic") if each.name == "farm_session_problem"]
    return {each.labels["account"]: each.labels["problem"] for each in samples}


@pytest.fixture
def pair(rig):
    rig.start(hands(2, 1)).run_until_ready()
    return rig


def test_an_account_is_logging_in_and_then_not_in_its_fellowship_until_all_is_well(rig):
    rig.start(hands(2, 1))
    seen = []
    rig.run_until(lambda: seen.append(problems_of(rig.live.status).get("h02")) or rig.live.status.ready)
    assert list(dict.fromkeys(filter(None, seen))) == ["logging_in", "not_in_fellowship"]
    assert problems(rig) == {}


def test_a_wrong_password_is_still_named_after_a_restart(rig):
    rig.add("ash", "Ash")
    for _ in range(2):
        rig.start('[accounts.ash]\npassword = "mistyped"').run_until_state("ash", "failed")
        assert problems(rig) == {"ash": "wrong_password"}
        rig.stop()


def test_a_takeover_is_a_problem(pair):
    pair.person("[accounts.h02]")
    pair.run_until_state("h02", "released")
    assert problems(pair) == {"h02": "taken_over"}


def test_a_duty_that_cannot_be_done_is_a_problem_until_a_halt(pair):
    pair.must("follow", target="h02", who="My Main")
    pair.run_until(lambda: pair.account("h02")["play"]["problem"])
    assert problems(pair) == {"h02": "duty_blocked"}
    pair.must("halt", target="h02")
    pair.run_for(5)
    assert problems(pair) == {}


@pytest.mark.parametrize("command", ["release", "down"])
def test_an_account_that_the_user_keeps_away_has_no_problem(pair, command):
    pair.must(command, target="h02")
    pair.run_for(20)
    assert pair.account("h02")["state"] in {"released", "offline"}
    assert problems(pair) == {}


def test_a_dead_server_is_one_steady_problem_of_all_its_accounts_even_the_one_that_probes(pair):
    pair.stop_server()
    pair.run_for(70)
    seen = set()
    for _ in range(90):
        pair.run_for(1)
        seen.add(tuple(problems_of(pair.live.status).values()))
    assert seen == {("server_unavailable", "server_unavailable")}


def test_an_account_beyond_the_cap_names_the_cap(rig):
    rig.start(hands(2), server="max_sessions = 1\nreserve = 0").run_for(10)
    assert problems(rig) == {"h02": "max_sessions"}
