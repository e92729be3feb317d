import pytest

from farm.control.protocol import RequestError
from tests.virtual import hands, labels


@pytest.fixture
def three(rig):
    rig.start(hands(3, 1) + '[accounts.h04]\ncreate = { prefix = "Hand" }').run_until_ready()
    return rig


def overrides(rig):
    return [override["what"] for override in rig.fellowship("f1")["overrides"]]


def test_a_dismissal_is_not_undone_until_auto(three):
    three.must("fellowship.dismiss", name="f1", who="h03")
    three.run_for(600)
    assert three.seated() == {"f1": ("h01", labels(1, 2))}
    assert (three.status["ready"], overrides(three)) == (True, ["dismiss h03"])
    three.must("fellowship.auto", name="f1")
    three.run_until(lambda: three.seated() == {"f1": ("h01", labels(1, 3))})
    assert [entry.data["what"] for entry in three.history("override_changed")] == [
        "dismiss h03",
        "end of dismiss h03",
    ]


def test_an_override_ends_after_its_duration(three):
    three.must("fellowship.disband", name="f1", duration=300)
    assert (three.seated(), three.fellowship("f1")["state"]) == ({}, "idle")
    three.run_for(295)
    assert three.seated() == {}
    three.run_for(10)
    assert (three.seated(), overrides(three)) == ({"f1": ("h01", labels(1, 3))}, [])


def test_an_override_survives_a_restart(three):
    three.must("fellowship.leader", name="f1", who="h02")
    three.stop()
    three.start(hands(3, 1)).run_until_ready()
    assert three.seated() == {"f1": ("h02", labels(1, 3))}


def test_a_leader_that_quits_hands_the_lead_on_first(three):
    three.must("fellowship.quit", target="h01")
    three.run_for(60)
    assert three.seated() == {"f1": ("h02", labels(2, 3))}


def test_a_bot_is_recruited_by_its_characters_name(three):
    three.must("fellowship.recruit", name="f1", who=three.account("h04")["character"]["name"].upper())
    assert (three.seated(), overrides(three)) == ({"f1": ("h01", labels(1, 4))}, ["recruit h04"])


def test_a_recruit_leaves_when_its_override_ends(three):
    three.must("fellowship.recruit", name="f1", who="h04", duration=60)
    three.run_for(61)
    assert three.seated() == {"f1": ("h01", labels(1, 3))}


def test_form_takes_back_a_disband(three):
    three.must("fellowship.disband", name="f1")
    three.must("fellowship.form", name="f1")
    assert three.seated() == {"f1": ("h01", labels(1, 3))}


def test_a_tenth_member_and_another_fellowships_member_are_refused(rig):
    rig.start(hands(11, 2)).run_until_ready()
    assert "seats of f1 are given out" in rig.one("fellowship.recruit", name="f1", who="h11")["detail"]
    assert "f1 wants h01" in rig.one("fellowship.recruit", name="f2", who="h01")["detail"]
    assert overrides(rig) == []


def test_a_person_is_recruited_given_the_lead_and_dismissed(three):
    three.add("me", "My Main")
    assert "no bot has seen" in three.one("fellowship.recruit", name="f1", who="My Main")["detail"]
    me = three.person("[accounts.me]\noptions = { FellowshipAutoAcceptRequests = true }")
    me.run_until_ready()
    me.must("tell", target="me", name=three.account("h02")["character"]["name"], text="hello")
    three.must("fellowship.recruit", name="f1", who="my main")
    three.must("fellowship.leader", name="f1", who="My Main")
    three.run_for(600)
    assert three.seated() == {"f1": ("me", {"me", *labels(1, 3)})}
    assert three.fellowship("f1")["state"] == "formed"


def test_status_reads_the_fellows_vitals_and_closes_the_panel_again(three):
    (status,) = three.request("fellowship.status", name="F1")["fellowships"]
    assert sorted(fellow["name"] for fellow in status["fellows"]) == sorted(status["members"])
    assert all(fellow["vitals"]["health"]["current"] > 0 for fellow in status["fellows"])
    three.run_for(1)
    assert not any(player.panel_open for player in three.world.players.values())


def test_an_unknown_fellowship_is_a_bad_request(three):
    with pytest.raises(RequestError, match='unknown fellowship "f11"; did you mean "f1"') as error:
        three.request("fellowship.disband", name="f11")
    assert error.value.code == 2
