"""What users of similar tools have reported."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest

from farm.planning.logins.ledger import SPACING
from farm.runtime.social.fellowship import QuitFellowship
from farm.sim import dispatch
from farm.sim.settings import Settings
from farm.sim.world.geography import starting_place
from farm.wire.buffer import Direction
from farm.wire.chat import Talk
from farm.wire.confirmations import ConfirmationRequest
from farm.wire.fellowship import FellowshipRecruit
from tests.virtual import carries, hands, labels


def character_of(rig, login):
    (character,) = rig.world.accounts[login].characters
    return character


def relogs(rig):
    return sum(rig.world.login_attempts.values()) - len(rig.world.accounts)


@pytest.fixture
def invitations(monkeypatch):
    """How many the server has got for each guid."""
    counted, rule = Counter(), dispatch.IN_WORLD[FellowshipRecruit]

    def recruit(shard, player, action):
        counted[action.guid] += 1
        rule(shard, player, action)

    monkeypatch.setitem(dispatch.IN_WORLD, FellowshipRecruit, recruit)
    return counted


def test_a_logoff_that_is_never_confirmed_is_waited_out_with_its_reason(rig):
    rig.start(hands(3, 1)).run_until_ready()
    name = character_of(rig, "h02").name
    rig.server.operator.stall_logoff(name)
    assert not rig.one("down", target="h02", wait=60)["ok"]
    rig.server.operator.stall_logoff(name, stuck=False)
    rig.must("up", target="h02")
    rig.run_for(800)
    (missing,) = rig.fellowship("f1")["missing"]
    assert missing == {"who": "h02", "reason": "the character is still in the world from an earlier session"}
    rig.run_until_ready(within=100)
    assert rig.seated() == {"f1": ("h01", labels(1, 3))}
    assert relogs(rig) == 1
    assert rig.states("h02").count("entering") < 60


def test_a_character_that_never_leaves_portal_space_is_shown_as_stuck_and_then_relogged(rig):
    rig.start(hands(2, 1)).run_until_ready()
    character, operator = character_of(rig, "h02"), rig.server.operator
    operator.hold_in_portal_space(character.name)
    operator.teleport(character.name, starting_place(40, 1))
    rig.run_for(40)
    account = rig.account("h02")
    assert (account["state"], account["reason"]) == ("portal", "stuck in portal space; next try in 81 s")
    assert (relogs(rig), rig.status["ready"]) == (0, False)
    operator.hold_in_portal_space(character.name, stuck=False)
    rig.run_until_ready(within=100)
    assert (relogs(rig), character.in_portal_space) == (1, False)
    assert rig.seated() == {"f1": ("h01", labels(1, 2))}


def lose_the_next(count):
    """A `drop_up` or `drop_down`, and the list of what it has dropped."""
    lost = []

    def drop(data, _port):
        if losing := len(lost) < count:
            lost.append(data)
        return losing

    return drop, lost


def test_200_packets_from_the_server_lost_in_a_row_all_arrive_in_order(rig):
    rig.start(hands(1)).run_until_ready()
    heard = []
    rig.feed.listen(lambda event: heard.append(event["data"]["text"]))
    rig.network.drop_down, lost = lose_the_next(200)
    lines = [f"{number} {'x' * 400}" for number in range(200)]
    for line in lines:
        rig.server.operator.announce(line)
    rig.run_until(lambda: len(heard) == len(lines), within=10)
    assert (len(lost), heard, relogs(rig)) == (200, lines, 0)


def test_200_packets_to_the_server_lost_in_a_row_all_arrive_in_order(rig):
    rig.start(hands(1)).run_until_ready()
    rig.network.drop_up, lost = lose_the_next(200)
    lines = [f"{number} {'x' * 250}" for number in range(200)]
    # Past the limit on chat, which would spread these over minutes.
    context = rig.actor("h01")._session.context  # noqa: SLF001
    for line in lines:
        context.send(Talk(text=line))
    rig.run_until(lambda: len(rig.world.chat_log) == len(lines), within=15)
    assert (len(lost), [said.text for said in rig.world.chat_log], relogs(rig)) == (200, lines, 0)


@pytest.mark.parametrize(
    ("hook", "kind", "direction"),
    [
        ("drop_up", FellowshipRecruit, Direction.TO_SERVER),
        ("drop_down", ConfirmationRequest, Direction.TO_CLIENT),
    ],
    ids=["from the leader", "to the recruit"],
)
def test_the_one_packet_with_an_invitation_is_lost_and_nothing_follows_it(
    rig, invitations, hook, kind, direction
):
    rig.start(hands(2, 1)).run_until_ready()
    rig.run_for(1)
    lost = []

    def drop(data, _port):
        if losing := not lost and carries(data, kind, direction):
            lost.append(data)
        return losing

    setattr(rig.network, hook, drop)
    invitations.clear()
    rig.command("h02", QuitFellowship())
    rig.run_until(lambda: lost)
    # Sooner than the next echo or the invitation's own timeout could help.
    rig.run_until(lambda: rig.seated() == {"f1": ("h01", labels(1, 2))}, within=5)
    assert (list(invitations.values()), relogs(rig)) == ([1], 0)


def test_nine_members_in_nine_far_apart_places_are_each_invited_once(new_rig, invitations):
    rig = new_rig(settings=Settings(group_size=1)).start(hands(9, 1))
    rig.run_until_ready()
    rig.run_for(120)
    assert not any(player.watchers for player in rig.world.players.values())
    assert rig.seated() == {"f1": ("h01", labels(1, 9))}
    assert (len(rig.fellowship("f1")["members"]), rig.fellowship("f1")["wanted"]) == (9, 9)
    assert list(invitations.values()) == [1] * 8


@pytest.mark.parametrize("refusal", ["full", "closed", "in use"])
def test_a_refusal_followed_by_silence_starts_one_series_of_retries(rig, refusal):
    rig.start(hands(1)).run_until_ready()
    if refusal == "full":
        rig.server.operator.configure(replace(rig.server.settings, max_sessions=0))
    elif refusal == "closed":
        rig.server.operator.close_world()
    rig.crash()
    if refusal != "in use":
        rig.run_for(90)
    rig.start(hands(1)).run_until(lambda: rig.live.counters["h01"].disconnects)
    rig.stop_server()
    logins = []
    rig.network.drop_up = lambda _data, _port: logins.append(rig.now)
    rig.always.append(lambda: len(rig.network.sockets) <= 1 or pytest.fail("two attempts at once"))
    rig.run_for(600)
    waits = [later - earlier for earlier, later in pairwise(logins)]
    assert min(waits) >= SPACING
    assert min(waits[-5:]) >= 60
    assert rig.live.counters["h01"].disconnects["no_answer"] in {len(logins) - 1, len(logins)}
