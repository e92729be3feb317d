"""What characters do, and what of it reaches history."""

import pytest

from farm.sim.world.geography import starting_place


@pytest.fixture
def pair(rig):
    rig.add("orla", "Orla Venn", level=20)
    rig.add("zoe", "Zoë", level=10)
    rig.start('[accounts.orla]\n[accounts.zoe]\non_login = ["@pop", "@aceversion"]').run_until_ready()
    return rig


def test_a_tell_arrives_intact_and_is_logged(pair):
    pair.must("tell", target="orla", name="zoë", text="café olé")
    pair.run_for(1)
    (tell,) = pair.history("tell", "zoe")
    assert tell.data == {
        "sender": "Orla Venn",
        "guid": pair.world.character("Orla Venn").guid,
        "text": "café olé",
        "from_player": True,
    }


def test_a_refusal_comes_back_as_a_sentence(pair):
    result = pair.one("tell", target="orla", name="Nobody", text="hello")
    assert (result["ok"], result["detail"]) == (False, "That person is not available.")


def test_on_login_runs_once_for_each_stay_in_the_world(pair):
    said = []
    pair.feed.listen(lambda event: event["kind"] == "server_text" and said.append(event["data"]["text"]))
    pair.run_for(60)
    said.clear()
    pair.cut_off("zoe")
    pair.run_for(300)
    assert sum("population" in text for text in said) == 1


def test_levels_and_deaths_are_logged_and_the_character_returns_from_portal_space(pair):
    pair.server.operator.set_level("Zoë", 11)
    pair.server.operator.kill("Zoë")
    pair.run_until_state("zoe", "portal")
    pair.run_until_ready()
    assert [entry.data for entry in pair.history("level")] == [{"from": 10, "to": 11}]
    assert [entry.account for entry in pair.history("death")] == ["zoe"]
    assert not pair.world.character("Zoë").in_portal_space
    assert pair.one("look", target="zoe")["level"] == pair.account("zoe")["character"]["level"] == 11


def test_one_bot_swears_to_another_and_breaks_the_oath(pair):
    orla, zoe = pair.world.character("Orla Venn"), pair.world.character("Zoë")
    pair.run_for(2)
    pair.must("allegiance.swear", account="zoe", who="orla")
    assert zoe.patron is orla
    pair.must("allegiance.info", account="orla", who="zoe")
    pair.must("allegiance.break", account="orla", who="Zoë")
    pair.run_for(1)
    assert zoe.patron is None
    assert [entry.data["patron"] for entry in pair.history("allegiance_changed", "zoe")] == [
        "Orla Venn",
        None,
    ]


def test_a_strangers_oath_is_declined(pair):
    pair.add("stranger", "Stranger")
    stranger = pair.person("[accounts.stranger]")
    stranger.run_until_ready()
    pair.run_for(2)
    assert "declined" in stranger.one("allegiance.swear", account="stranger", who="Orla Venn")["detail"]
    assert pair.world.character("Stranger").patron is None


def test_a_teleport_elsewhere_is_not_reported_as_a_recalls_arrival(pair):
    pair.world.character("Zoë").recalls = True
    pair.timers.at(pair.now + 3, lambda: pair.server.operator.teleport("Zoë", starting_place(40, 1)))
    result = pair.one("recall", target="zoe", place="marketplace")
    assert (result["ok"], "teleported somewhere else" in result["detail"]) == (False, True)
    assert pair.world.character("Zoë").position == starting_place(40, 1)


def test_a_recall_that_sticks_in_portal_space_says_so(pair):
    pair.world.character("Zoë").recalls = True
    pair.server.operator.hold_in_portal_space("Zoë")
    assert pair.one("recall", target="zoe", place="marketplace")["detail"] == "stuck in portal space for 45 s"
