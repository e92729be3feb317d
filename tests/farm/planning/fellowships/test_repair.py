import pytest

from farm.runtime.social.fellowship import AssignLeader, Dismiss, QuitFellowship
from farm.runtime.social.invitations import Recruit
from farm.sim import dispatch
from farm.sim.link import Faults
from farm.sim.login import presence
from farm.sim.settings import Settings
from farm.transport.packet import Flag, parse_packet
from farm.wire.fellowship import FellowshipDismiss
from tests.virtual import hands, labels

# Even around the leader's 20, and under nobody else.
MIXED = (20, 15, 16, 17, 19, 22, 23, 24, 25)
AUTO_ACCEPT = "options = { FellowshipAutoAcceptRequests = true }"


def add_levels(rig, levels):
    for number, level in enumerate(levels, 1):
        rig.add(f"h{number:02}", f"Hand {chr(64 + number)}", level=level)


def flags(rig):
    return [(fellowship.share_xp, fellowship.even_split) for fellowship in rig.world.fellowships]


def outsider(rig, name="Outsider", options=AUTO_ACCEPT, level=1):
    login = name.lower().replace(" ", "")
    (character,) = rig.add(login, name, level=level)
    person = rig.person(f"[accounts.{login}]\n{options}")
    person.run_until_ready()
    return character, person


@pytest.mark.parametrize("successor", range(8))
def test_a_dropped_leader_is_back_in_the_lead_within_two_seconds_whoever_succeeded_it(
    rig, monkeypatch, successor
):
    add_levels(rig, MIXED)
    rig.start(hands(9, 1)).run_until_ready()
    assert flags(rig) == [(True, True)]
    shard, leader = rig.server._shard, rig.world.character("Hand A")  # noqa: SLF001
    monkeypatch.setattr(
        shard.random, "choice", lambda players: sorted(players, key=lambda p: p.guid)[successor]
    )
    presence.log_off(shard, leader.player)
    assert rig.seated()["f1"][0] == f"h{successor + 2:02}"
    rig.run_until(lambda: not leader.online)
    rig.run_until(lambda: leader.online)

    rig.run_for(2)
    assert rig.seated() == {"f1": ("h01", labels(1, 9))}
    assert flags(rig) == [(True, True)]
    assert (rig.status["ready"], rig.fellowship("f1")["sharing"]) == (True, "even")
    assert sum(character.logins for character in rig.world.characters.values()) == 10


def test_a_server_restart_under_36_accounts_is_probed_by_one_at_a_time_and_fully_recovered(rig):
    rig.start(hands(36, 4)).run_until_ready()
    before, logins = rig.seated(), []
    rig.stop_server()
    rig.network.drop_up = lambda data, _: (
        parse_packet(data).packet.flags & Flag.LOGIN_REQUEST and logins.append(len(rig.network.sockets))
    )
    rig.run_for(200)
    assert len(logins) > 3
    assert set(logins) == {1}
    rig.start_server()
    rig.run_until_ready(within=90)
    assert rig.seated() == before


def test_a_leader_hands_the_lead_to_a_bot_before_a_planned_logoff(rig):
    rig.start(hands(2, 1) + 'guests = ["Outsider"]').run_until_ready()
    _, person = outsider(rig)
    person.must("tell", target="outsider", name=rig.account("h01")["character"]["name"], text="xp")
    rig.run_until(lambda: "outsider" in rig.seated()["f1"][1])
    rig.server._shard.random.choice = lambda _: pytest.fail("the server had to pick")  # noqa: SLF001
    rig.must("down", target="h01", wait=30)
    assert rig.seated() == {"f1": ("h02", {"h02", "outsider"})}


def test_a_stand_in_hands_the_lead_over_when_the_leader_comes(rig):
    rig.start(hands(3, 1).replace('leader = "h01"', 'leader = "late"') + '[accounts.late]\nonline = "manual"')
    rig.add("late", "Latecomer")
    rig.run_until_ready()
    assert rig.seated() == {"f1": ("h01", labels(1, 3))}
    rig.must("up", target="late", wait=30)
    rig.run_until_ready()
    assert rig.seated() == {"f1": ("late", {"late", *labels(1, 3)})}


def test_with_the_lead_held_by_an_outsider_the_farm_says_so_and_forms_anew_after_reclaim_after(rig):
    rig.start(hands(3, 1) + 'reclaim_after = "5m"').run_until_ready()
    character, _ = outsider(rig)
    rig.command("h01", Recruit(character.guid, character.name))
    rig.run_for(1)
    rig.command("h01", AssignLeader(character.guid))
    rig.run_for(290)
    assert rig.seated()["f1"][0] == "outsider"
    assert "the lead is with Outsider" in rig.fellowship("f1")["reason"]
    assert "the lead is with Outsider" in rig.history("fellowship_state_changed")[-1].data["reason"]
    rig.run_for(15)
    groups = [sorted(m.account.login for m in fellowship.members) for fellowship in rig.world.fellowships]
    assert sorted(groups) == [["h01", "h02", "h03"], ["outsider"]]
    assert rig.status["ready"]


def test_a_member_that_nobody_declared_is_dismissed_only_when_its_seat_is_needed(rig):
    rig.start(hands(9, 1)).run_until_ready()
    rig.must("down", target="h09", wait=30)
    character, _ = outsider(rig)
    rig.command("h01", Recruit(character.guid, character.name))
    rig.run_for(300)
    assert (rig.seated()["f1"][1], rig.status["ready"]) == ({"outsider", *labels(1, 8)}, True)
    rig.must("up", target="h09", wait=30)
    rig.run_until_ready()
    assert rig.seated()["f1"][1] == labels(1, 9)


def test_a_locked_fellowship_says_why_a_seat_stays_empty(rig):
    add_levels(rig, (1, 1, 1))
    rig.start(hands(3, 1)).run_until_ready()
    rig.server.operator.lock_fellowship("Hand A")
    rig.command("h01", Dismiss(rig.world.character("Hand C").guid))
    rig.run_until(lambda: "the fellowship is locked" in str(rig.fellowship("f1")["missing"]))
    assert rig.seated()["f1"][1] == labels(1, 2)


def test_status_follows_a_level_up_and_says_who_spoils_the_sharing(rig):
    add_levels(rig, (20, 24, 21))
    rig.start(hands(3, 1)).run_until_ready()
    assert rig.fellowship("f1")["sharing_reason"] is None
    for level, sharing, limit in ((26, "proportional", 5), (31, "off", 10)):
        rig.server.operator.set_level("Hand B", level)
        rig.run_for(5)
        assert rig.fellowship("f1")["sharing"] == sharing
        assert rig.fellowship("f1")["sharing_reason"] == (
            f"Hand B (level {level}) is more than {limit} levels from the leader, Hand A (level 20)"
        )


def test_a_server_with_other_rules_of_sharing_does_not_cause_endless_dismissals(new_rig):
    rig = new_rig(settings=Settings(even_split_level=100))
    add_levels(rig, (50, 90))
    rig.start(hands(2, 1)).run_for(300)
    assert rig.status["ready"]
    assert sum(bool(entry.data["left"]) for entry in rig.history("fellowship_changed")) == 1


def test_with_no_leader_configured_the_best_for_sharing_is_chosen_as_successor(rig):
    add_levels(rig, (20, 15, 20, 25))
    rig.start(hands(4, 1)).run_until_ready()
    rig.must("down", target="h01", wait=30)
    assert (rig.seated()["f1"][0], flags(rig)) == ("h03", [(True, True)])


def accept_while_being_logged_off(rig, *, lose_the_rest):
    """Has h02's yes cross the server's logoff. Returns its character."""
    rig.network.up.faults = Faults(delay=0.2)
    rig.start(hands(2, 1)).run_until_ready()
    (character,) = rig.world.accounts["h02"].characters
    rig.command("h02", QuitFellowship())
    rig.run_until(lambda: character.player.questions)
    rig.run_for(0.1)
    rig.server.operator.log_off(character.name)
    port = character.player.session.address[1]
    rig.network.drop_up = lambda _data, source: lose_the_rest and source == port and character.online
    rig.run_until(lambda: character.fellowship)
    rig.run_until(lambda: not character.online)
    rig.network.drop_up = lambda _data, _port: False
    return character


def test_a_member_that_joins_while_the_server_logs_it_off_leaves_no_ghost(rig):
    accept_while_being_logged_off(rig, lose_the_rest=False)
    assert [fellowship.ghosts for fellowship in rig.world.fellowships] == [[]]
    account = rig.account("h02")
    assert (account["state"], account["reason"]) == ("logging_off", "the server logged the character off")


def test_a_leader_that_hears_late_of_a_quit_dismisses_nobody(rig, monkeypatch):
    dismissals = []
    monkeypatch.setitem(dispatch.IN_WORLD, FellowshipDismiss, lambda *action: dismissals.append(action))
    rig.start(hands(2, 1)).run_until_ready()
    rig.run_for(60)
    deaf, until = rig.world.fellowships[0].leader.player.session.address[1], rig.now + 1
    rig.network.drop_down = lambda _data, port: port == deaf and rig.now < until
    rig.command("h02", QuitFellowship())
    rig.run_for(30)
    assert (rig.status["ready"], dismissals) == (True, [])


def test_a_ghost_in_a_members_seat_is_dismissed(rig):
    character = accept_while_being_logged_off(rig, lose_the_rest=True)
    assert [fellowship.ghosts for fellowship in rig.world.fellowships] == [[character]]
    rig.run_until(lambda: character.fellowship, within=20)
    rig.run_until_ready()
