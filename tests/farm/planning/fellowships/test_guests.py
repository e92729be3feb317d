import pytest

from farm.model.facts import KnownGuest
from farm.runtime.social.confirmations import Answer, ConfirmationsState
from tests.virtual import hands

AUTO_ACCEPT = "options = { FellowshipAutoAcceptRequests = true }"
CONFIG = hands(2, 1) + 'guests = ["My Main"]'


@pytest.fixture
def host(rig):
    rig.add("h01", "Hand A")
    rig.add("h02", "Hand B")
    rig.add("me", "My Main")
    rig.start(CONFIG).run_until_ready()
    return rig


def play(rig, options=AUTO_ACCEPT, login="me"):
    person = rig.person(f"[accounts.{login}]\n{options}")
    person.run_until_ready()
    return person


def guest(rig):
    (status,) = rig.fellowship("f1")["guests"]
    return status


def test_a_guest_is_invited_when_it_tells_any_member_xp_and_not_before(host):
    me = play(host)
    me.must("tell", target="me", name="Hand B", text="hello")
    host.run_for(120)
    assert (guest(host)["present"], host.status["ready"], host.fellowship("f1")["wanted"]) == (False, True, 2)
    me.must("tell", target="me", name="Hand B", text=" XP ")
    host.run_for(1)
    assert host.seated()["f1"][1] == {"h01", "h02", "me"}
    assert guest(host)["present"]


def test_a_guests_guid_is_learnt_by_sight_and_stored(host):
    play(host).run_for(5)
    stored = [fact for fact in host.journal.facts.values() if isinstance(fact, KnownGuest)]
    assert stored == [KnownGuest("home", "my main", "My Main", host.world.character("My Main").guid)]


def test_a_stranger_gets_nothing(host):
    host.add("stranger", "Stranger")
    stranger = play(host, login="stranger")
    stranger.must("tell", target="stranger", name="Hand A", text="xp")
    host.run_for(60)
    assert host.seated()["f1"][1] == {"h01", "h02"}
    assert stranger.history("tell") == []
    assert not any(isinstance(fact, KnownGuest) for fact in host.journal.facts.values())


def test_a_guest_who_declined_is_not_asked_again_until_it_asks(host):
    me = play(host, "options = { IgnoreFellowshipRequests = false }")

    def questions():
        return me.planner.bots["me"].snapshot[ConfirmationsState].questions

    me.must("tell", target="me", name="Hand A", text="xp")
    host.run_until(questions)
    me.command("me", Answer(questions()[0], accept=False))
    host.run_for(1)
    host.always.append(lambda: questions() and pytest.fail("pestered"))
    host.run_for(600)
    assert (guest(host)["reason"], me.history("tell")) == ("declined", [])
    host.always.clear()
    me.must("tell", target="me", name="Hand A", text="xp")
    host.run_until(questions)


def test_a_guest_who_ignores_requests_is_told_so_once(host):
    me = play(host, options="")
    me.must("tell", target="me", name="Hand A", text="xp")
    host.run_for(300)
    assert [entry.data["text"].split(".")[0] for entry in me.history("tell")] == [
        "You ignore fellowship requests"
    ]


def test_a_person_who_takes_over_a_member_keeps_its_seat_as_a_guest(host):
    host.person("[accounts.h02]").run_for(10)
    assert host.account("h02")["state"] == "released"
    assert [each["name"] for each in host.fellowship("f1")["guests"]] == ["My Main", "Hand B"]
    assert (host.fellowship("f1")["wanted"], host.status["ready"]) == (1, True)

    person = play(host, login="h02")
    person.must("tell", target="h02", name="Hand A", text="xp")
    host.run_for(1)
    assert host.seated()["f1"][1] == {"h01", "h02"}
    assert host.world.login_attempts["h02"] == 3
