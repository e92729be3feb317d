from operator import is_

import pytest

from actors import coordinator
from actors.coordinator import COMMIT_TIMEOUT, STOP_TIMEOUT, Shutdown
from farm.model.facts import OpenSession
from farm.planning.planner import Planner
from farm.runtime.session import Session
from farm.transport.packet import Flag, Packet, parse_packet
from tests.virtual import HOST, PORT, config_from, hands, labels


def explode(*_):
    raise ZeroDivisionError


def test_a_failed_account_is_restarted_with_the_next_generation_and_its_old_counters(rig):
    rig.start(hands(3, 1)).run_until_ready()
    ticks, first = rig.live.counters["h02"].ticks, rig.actor("h02")
    first.on_tick = explode
    rig.run_until_state("h02", "backoff")
    assert "ZeroDivisionError" in rig.account("h02")["reason"]
    rig.run_until_ready(within=60)
    assert rig.actor("h02") is not first
    assert [account["generation"] for account in rig.status["accounts"]] == [1, 2, 1]
    assert rig.live.counters["h02"].ticks > ticks
    assert rig.live.actor_restarts == 1
    assert rig.seated() == {"f1": ("h01", labels(1, 3))}
    assert len(rig.network.sockets) == 3


def test_an_account_that_always_fails_is_restarted_ever_more_slowly(rig, monkeypatch):
    monkeypatch.setattr(Session, "poll", explode)
    rig.start(hands(1)).run_for(600)
    assert 10 < rig.live.actor_restarts < 30


def test_the_accounts_get_turns_during_a_long_pass_and_their_reports_wait_for_its_end(rig, monkeypatch):
    monkeypatch.setattr(coordinator, "PASS_SLICE", 0)
    plan, during = Planner.plan, []

    def watched(planner, agenda):
        def state():
            ticks = sum(each.ticks for each in rig.live.counters.values())
            return ticks, [bot.snapshot for bot in planner.bots.values()]

        before = state()
        yield from plan(planner, agenda)
        during.append((before, state()))

    monkeypatch.setattr(Planner, "plan", watched)
    rig.start(hands(9, 1)).run_until_ready()
    assert any(after[0] > before[0] for before, after in during)
    assert all(all(map(is_, before[1], after[1])) for before, after in during)
    rig.stop()
    assert rig.world.players == {}


def test_a_login_waits_for_its_record_however_long_its_pass_took(rig, monkeypatch):
    plan = Planner.plan

    def slow(planner, agenda):
        yield from plan(planner, agenda)
        if agenda.orders:
            rig.clock.time += 2 * COMMIT_TIMEOUT

    monkeypatch.setattr(Planner, "plan", slow)
    rig.journal.locked, began = True, rig.now
    rig.launch(config_from(hands(1)))
    rig.run_until(lambda: rig.network.sockets)
    assert rig.now - began >= 3 * COMMIT_TIMEOUT


def test_if_the_coordinator_fails_everyone_logs_off(rig):
    rig.start(hands(3, 1)).run_until_ready()
    rig.planner.plan = explode
    rig.run_until(lambda: not rig.dispatcher.living, within=60)
    assert rig.failures == ["the coordinator failed with ZeroDivisionError"]
    assert rig.world.players == {}


def test_a_session_that_outlives_a_failed_coordinator_is_on_record_for_as_long_as_the_server_has_it(rig):
    rig.start(hands(1)).run_until_ready()
    (player,) = rig.world.players.values()
    rig.server.operator.stall_logoff(player.name)
    rig.network.drop_up = lambda data, _: parse_packet(data).packet.flags == Flag.DISCONNECT
    rig.planner.plan = explode
    rig.run_until(lambda: not rig.dispatcher.living and not rig.world.live_sessions, within=200)
    (record,) = [fact for fact in rig.journal.facts.values() if isinstance(fact, OpenSession)]
    assert record.held_until >= rig.clock.unix_time()


@pytest.mark.parametrize("after", [0, 0.001, 0.01, 0.03, 0.05, 0.07, 0.1, 0.12, 0.15, 0.2, 1])
def test_a_stop_at_any_moment_leaves_nothing_on_the_server(rig, after):
    rig.start(hands(3, 1)).run_for(after)
    rig.stop()
    assert rig.world.players == {}
    assert rig.network.sockets == {}
    rig.run_for(2.5)
    assert rig.world.live_sessions == 0
    assert {account["state"] for account in rig.status["accounts"]} == {"offline"}


def test_a_stop_ends_in_time_although_the_server_confirms_nothing(rig):
    rig.start(hands(2)).run_until_ready()
    rig.network.drop_up = lambda *_: True
    rig.coordinator.tell(Shutdown())
    assert rig.run_until(lambda: not rig.dispatcher.living, within=60) <= STOP_TIMEOUT + 1
    assert rig.states("h01")[-1] == "offline"


def test_datagrams_from_any_other_address_are_ignored(rig):
    rig.start(hands(1)).run_until_ready()
    (port,) = rig.network.sockets
    link = rig.live.counters["h01"].link
    junk = Packet(sequence=99, flags=Flag.ENCRYPTED).encode(1)
    for source, bad_packets in ((("127.0.0.2", PORT), 0), ((HOST, PORT + 2), 0), ((HOST, PORT + 1), 1)):
        rig.network.deliver(junk, port, source)
        rig.run_for(0.1)
        assert link.bad_packets == bad_packets
    assert rig.status["ready"]


def test_an_account_with_no_connection_does_not_tick(rig):
    rig.start(hands(1) + '[accounts.spare]\nonline = "on-demand"').run_for(1)
    ticks = rig.live.counters["spare"].ticks
    rig.run_for(600)
    assert rig.live.counters["spare"].ticks == ticks
