from itertools import pairwise
from unittest.mock import Mock

import pytest

from farm.planning.logins.ledger import HEARTBEAT
from farm.sim.link import Faults
from farm.sim.settings import Settings
from farm.transport.packet import parse_packet
from farm.wire.option_table import Option
from farm.wire.properties import PrivateCurrentVital
from tests.virtual import PASSWORD, hands, labels

FOUR_OF_NINE = {f"f{n + 1}": (f"h{9 * n + 1:02}", labels(9 * n + 1, 9 * n + 9)) for n in range(4)}


def test_36_accounts_form_four_fellowships_of_nine_within_ten_seconds(rig):
    rig.start(hands(36, 4)).run_until_ready(within=10)
    assert rig.seated() == FOUR_OF_NINE
    assert not any(
        c.in_portal_space or c.options.has(Option.ALLOW_GIVE) for c in rig.world.characters.values()
    )
    assert set(rig.world.login_attempts.values()) == {1}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("faults", [Faults(loss=0.2), Faults(0.2, 0.2, 0.2, delay=0.05)], ids=["loss", "all"])
def test_a_bad_link_only_slows_the_farm_down(new_rig, faults, seed):
    rig = new_rig(faults=faults, seed=seed).start(hands(36, 4))
    rig.run_until_ready(within=240)
    assert rig.seated() == FOUR_OF_NINE
    assert len(rig.world.characters) == 36
    assert not any(fellowship.ghosts for fellowship in rig.world.fellowships)
    links = [counters.link for counters in rig.live.counters.values()]
    assert sum(link.timeout_resends for link in links) > 0
    assert sum(link.resend_requests for link in links) > 0


def test_history_holds_each_accounts_selector_roster_and_flush(rig):
    rig.start(hands(9, 1)).run_until_ready()
    for label in labels(1, 9):
        (character,) = rig.world.accounts[label].characters
        (selector,) = rig.history("selector_assigned", label)
        (roster,) = rig.history("roster_changed", label)
        (flush,) = rig.history("option_flush", label)
        assert selector.data == {"selector": "default", "name": character.name, "guid": character.guid}
        assert roster.data["added"] == [character.name]
        assert (flush.data["word1"], flush.data["word2"]) == character.options
        assert (flush.data["changed"], flush.data["trigger"]) == ({"AllowGive": False}, "configured")
    assert PASSWORD not in repr([rig.journal.entries, rig.journal.facts, rig.status])


def test_history_follows_an_account_through_its_states(rig):
    rig.add("orla", "Orla Venn")
    rig.start("[accounts.orla]").run_until_ready()
    rig.stop()
    expected = [
        "queued",
        "connecting",
        "selecting",
        "entering",
        "portal",
        "in_world",
        "logging_off",
        "offline",
    ]
    assert rig.states("orla") == expected


def test_history_has_each_member_join_and_leave_once_although_all_nine_see_it(new_rig):
    rig = new_rig(faults=Faults(loss=0.2, reordering=0.3)).start(hands(9, 1))
    rig.run_until_ready(within=120)
    rig.run_for(10)
    rig.stop()
    names = sorted(character.name for character in rig.world.characters.values())
    changes = [entry.data for entry in rig.history("fellowship_changed")]
    assert sorted(name for change in changes for name in change["joined"]) == names
    assert sorted(name for change in changes for name in change["left"]) == names


def test_status_has_the_documented_shape(rig):
    (orla,) = rig.add("orla", "Orla Venn", level=50)
    rig.start('[accounts.orla]\n[fellowships.red]\nleader = "orla"\nmembers = ["orla"]').run_until_ready()
    assert rig.account("orla") == {
        "account": "orla",
        "server": "home",
        "state": "in_world",
        "reason": None,
        "generation": 1,
        "character": {"name": "Orla Venn", "guid": orla.guid, "level": 50},
        "fellowship": "red",
        "wanted": True,
        "holds": [],
        "play": {"duty": None, "action": None, "problem": None, "waiting": None},
        "tags": [],
    }
    red = rig.fellowship("red")
    assert (red["state"], red["leader"], red["members"], red["wanted"]) == (
        "formed",
        "Orla Venn",
        ["Orla Venn"],
        1,
    )
    assert red["missing"] == red["guests"] == rig.status["allegiances"] == []


def test_an_idle_farm_stays_in_the_world_and_logs_nothing(rig):
    rig.start(hands(3, 1)).run_until_ready()
    logged = len(rig.journal.entries)
    rig.run_for(1200)
    assert rig.status["ready"]
    assert len(rig.journal.entries) == logged
    assert len(rig.world.players) == 3


def test_an_idle_session_answers_the_servers_ack_in_the_tick_that_reads_it(rig):
    rig.start(hands(1)).run_until_ready()
    rig.run_for(20)
    counters, acks = rig.live.counters["h01"], []
    rig.network.drop_up = lambda data, _port: parse_packet(data).packet.headers.ack and acks.append(rig.now)
    ticks, received = counters.ticks, counters.link.packets_in
    rig.run_for(200)
    assert counters.ticks - ticks == counters.link.packets_in - received
    assert {round(later - earlier, 2) for earlier, later in pairwise(acks)} == {2}


def test_a_larger_farm_starts_with_no_more_whole_passes_and_at_the_same_pace(new_rig):
    passes = []
    for count in (27, 90):
        rig = new_rig(settings=Settings(group_size=1)).start(hands(count, count // 9))
        assert rig.run_until_ready() < 0.05 * count + 1
        passes.append(rig.live.plan_duration.buckets()[-1][1])
    assert passes[1] <= passes[0]


def test_chat_stays_in_its_account_while_nobody_listens(rig):
    rig.start(hands(1)).run_until_ready()
    rig.run_for(5)
    heard = []
    rig.planner.hear = lambda _bot, stamped, *_: heard.append(stamped.event.text)
    rig.server.operator.announce("unheard")
    rig.run_for(1)
    rig.feed.listen(lambda _event: None)
    rig.server.operator.announce("heard")
    rig.run_for(1)
    assert heard == ["heard"]


def test_echoes_that_wait_for_the_servers_ack_are_still_sent(new_rig):
    rig, echoes = new_rig(faults=Faults(delay=0.01)), []
    rig.start(hands(1)).run_until_ready()
    rig.network.drop_up = lambda data, _: parse_packet(data).packet.headers.echo_request and echoes.append(1)
    rig.run_for(200)
    assert len(echoes) in {19, 20}


def test_a_socket_is_hurried_while_an_answer_is_awaited(new_rig):
    rig = new_rig(faults=Faults(delay=0.1)).start(hands(1))
    rig.run_for(0.1)
    (socket,) = rig.network.sockets.values()
    assert socket.hurried
    rig.run_until_ready()
    rig.run_for(5)
    assert not socket.hurried
    hurried = []
    rig.network.drop_down = lambda data, _: (
        parse_packet(data).packet.fragments and hurried.append(socket.hurried)
    )
    rig.must("say", target="h01", text="hello")
    assert (set(hurried), socket.hurried) == ({True}, False)


def test_a_farm_in_which_only_vitals_change_makes_a_whole_pass_only_for_the_heartbeat(rig):
    rig.start(hands(9, 1), server='login_interval = "2s"').run_until_ready()
    rig.run_for(100)
    rig.planner.plan = Mock(wraps=rig.planner.plan)
    for second in range(200):
        for player in rig.world.players.values():
            player.send(PrivateCurrentVital(key=4, value=1 + second % 5))
        rig.run_for(1)
    assert rig.planner.plan.call_count == 200 / HEARTBEAT
