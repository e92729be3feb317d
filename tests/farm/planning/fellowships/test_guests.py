import pytest

from farm.model.facts import KnownGuest
from farm.runtime.social.confirmations import Answer, ConfirmationsState
from farm.runtime.social.fellowship import QuitFellowship
from farm.sim.world.entities import Player
from tests.virtual import hands, labels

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


def test_a_guest_is_not_told_to_ask_while_the_fellowship_is_idle(host):
    host.must("fellowship.disband", name="f1")
    host.run_for(10)
    assert guest(host)["reason"] == "can join once the fellowship forms"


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


ONLINE = '\ninvite_guests = "online"'
ASK_ME = "options = { IgnoreFellowshipRequests = false }"


def open_questions(person):
    return person.planner.bots["me"].snapshot[ConfirmationsState].questions


def relog(person, label="me"):
    person.must("down", target=label, wait=60)
    person.must("up", target=label, wait=60)


def friends(rig, name):
    return [friend.name for friend in rig.world.character(name).friends]


def test_online_invites_a_guest_who_is_there_already_and_again_at_each_login(host):
    me = play(host)
    host.reload(CONFIG + ONLINE)
    host.run_until(lambda: guest(host)["present"])
    me.must("down", target="me", wait=60)
    assert guest(host)["reason"] == "is offline, and will be invited on logging in"
    me.must("up", target="me", wait=60)
    host.run_until(lambda: guest(host)["present"])


@pytest.mark.parametrize("joins_first", [False, True])
def test_a_guest_who_declines_or_quits_is_left_alone_for_that_login_though_bots_relog(host, joins_first):
    host.reload(CONFIG + ONLINE)
    me = play(host, ASK_ME)
    host.run_until(lambda: open_questions(me))
    me.command("me", Answer(open_questions(me)[0], accept=joins_first))
    host.run_for(1)
    if joins_first:
        assert guest(host)["present"]
        me.command("me", QuitFellowship())
    host.always.append(lambda: open_questions(me) and pytest.fail("pestered"))
    relog(host, "h01")
    relog(host, "all")
    host.run_for(150)
    assert (host.status["ready"], guest(host)["present"], me.history("tell")) == (True, False, [])
    host.always.clear()
    relog(me)
    host.run_until(lambda: open_questions(me))


def test_a_guest_who_was_busy_is_invited_once_free(host, monkeypatch):
    me = play(host)
    monkeypatch.setattr(Player, "busy", True)
    host.reload(CONFIG + ONLINE)
    host.run_for(10)
    assert not guest(host)["present"]
    monkeypatch.undo()
    host.run_until(lambda: guest(host)["present"])
    assert me.history("tell") == []


def test_a_busy_guest_who_logs_off_is_not_invited_until_back_and_then_at_once(host, monkeypatch):
    me = play(host)
    monkeypatch.setattr(Player, "busy", True)
    host.reload(CONFIG + ONLINE)
    host.run_for(10)
    me.must("down", target="me", wait=60)
    monkeypatch.undo()
    host.run_for(5)
    assert guest(host)["reason"] != "invited"
    me.must("up", target="me", wait=60)
    host.run_until(lambda: guest(host)["present"], within=8)


def test_a_guest_who_is_not_yet_created_is_named_in_the_status_and_invited_later(host):
    host.reload(hands(2, 1) + 'guests = ["Late"]' + ONLINE)
    host.run_for(2)
    assert guest(host)["reason"] == "the server knows no character of that name"
    host.add("late", "Late")
    play(host, login="late")
    host.run_until(lambda: guest(host)["present"], within=70)


def test_the_friends_list_is_left_as_it_was_found_even_after_a_drop(host):
    host.add("pal", "Pal")
    leader, pal = host.world.character("Hand A"), host.world.character("Pal")
    leader.friends.append(pal)
    pal.friend_of.append(leader)
    relog(host, "h01")
    host.reload(hands(2, 1) + 'guests = ["My Main", "Pal"]' + ONLINE)
    host.run_until(lambda: friends(host, "Hand A") == ["Pal", "My Main"])
    host.cut_off("h01")
    host.run_until_state("h01", "backoff", within=120)
    host.run_until_ready(within=180)
    host.run_for(1)
    host.stop()
    assert (friends(host, "Hand A"), friends(host, "Hand B")) == (["Pal"], [])


def test_a_split_pool_seats_a_guest_with_the_highest_levels_or_where_it_asks(rig):
    for number, letter in enumerate("ABCDEFGHI", start=1):
        rig.add(f"h{number:02}", f"Hand {letter}", level=10 if number < 5 else 60)
    rig.add("me", "My Main")
    pool = '[fellowships.p]\nmembers = ["all"]\nsplit = "by-level"\nguests = ["My Main"]'
    rig.start(hands(9) + pool + ONLINE).run_until_ready(within=60)
    me = play(rig)
    rig.run_for(10)
    assert {*labels(5, 9), "me"} in [members for _, members in rig.seated().values()]
    me.command("me", QuitFellowship())
    me.must("tell", target="me", name="Hand B", text="xp")
    rig.run_for(10)
    assert {*labels(1, 4), "me"} in [members for _, members in rig.seated().values()]
