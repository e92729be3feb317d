"""A request that timed out never runs later, wherever it was waiting."""

from farm.runtime.context import TOO_LATE
from farm.runtime.social.chat import BURST
from tests.virtual import hands


def test_a_request_that_expires_in_the_coordinators_inbox_is_not_run(rig):
    rig.start(hands(1)).run_until_ready()
    replies = rig.submit("down", within=1, target="h01")
    rig.clock.time += 2
    rig.run_for(30)
    assert "was not run" in replies[0]["error"]["message"]
    assert rig.account("h01")["state"] == "in_world"


def test_a_roster_errand_whose_login_comes_after_the_deadline_is_not_run(rig):
    rig.add("orla", "Orla Venn", "Orla Packs")
    rig.start('[accounts.orla]\nonline = "manual"\n')
    rig.network.drop_up = lambda *_: True
    replies = rig.submit("characters.delete", within=1, account="orla", name="Orla Packs")
    rig.run_for(2)
    rig.network.drop_up = lambda *_: False
    rig.run_for(100)
    assert [result["ok"] for result in replies[0]["result"]["results"]] == [False]
    rig.must("up", target="orla", wait=60)
    assert [each["deleting"] for each in rig.one("characters.list")["characters"]] == [False, False]


def test_a_line_that_the_rate_limit_holds_past_its_deadline_is_not_sent(rig):
    rig.start(hands(2)).run_until_ready()
    name, lines = rig.account("h02")["character"]["name"], [f"line {number}" for number in range(10)]
    requests = [rig.submit("tell", within=2.5, target="h01", name=name, text=line) for line in lines]
    rig.run_for(30)
    in_time = BURST + 2
    assert [tell.data["text"] for tell in rig.history("tell")] == lines[:in_time]
    assert {replies[0]["result"]["results"][0]["detail"] for replies in requests[in_time:]} == {TOO_LATE}


def test_a_roster_errand_stops_asking_for_a_login_at_its_deadline(rig):
    rig.add("orla", "Orla Venn")
    rig.start('[accounts.orla]\nonline = "manual"\n')
    rig.stop_server()
    rig.submit("characters.create", within=1, account="orla", name="Orla Packs")
    rig.run_for(30)
    rig.start_server()
    rig.run_for(100)
    assert "selecting" not in rig.states("orla")
