"""Items 10 and 11 of the list in docs/internals/protocol/transport.md, section 12."""

import pytest

from farm.transport.packet import Headers
from farm.wire.chat import SystemChat
from farm.wire.login import (
    LoggedOff,
)
from farm.wire.player import PlayerDescription
from tests.farm.sim.net.packets import ASK, damaged, headers_of
from tests.farm.sim.script import kinds, only

# 10. Acks, time and echoes


def echo(client, time):
    client.transmit(client.numbered(headers=Headers(echo_request=time)))


def test_10_an_ack_comes_every_2_seconds_with_the_latest_number_of_each_side(stage, client):
    client.ask(ASK)
    client.take_packets()
    stage.wait_until(6)
    assert [(each.time, each.packet.sequence, each.packet.headers.ack) for each in client.arrivals] == [
        (2, 5, 2),
        (4, 5, 2),
        (6, 5, 2),
    ]


def test_10_time_sync_comes_at_once_and_every_20_seconds_in_game_time(stage):
    client = stage.at_roster()
    stage.wait(45)
    times = headers_of(client, "time_sync")
    assert [time - client.handshake.server_time for time in times] == pytest.approx([0.1, 20.1, 40.1])
    assert 3e8 < times[0] < 4e8


def test_10_of_the_echoes_that_wait_for_one_flush_only_the_last_is_answered(client):
    for time in (1.0, 2.0, 3.0):
        echo(client, time)
    assert [echoed for echoed, _ in headers_of(client, "echo_response")] == [1.0, 3.0]


def test_10_an_echo_of_minus_1_is_not_answered(client):
    echo(client, -1.0)
    assert headers_of(client, "echo_response") == []


def echo_each_second(client, count, rate):
    for _ in range(count):
        echo(client, client.stage.now * rate)
        client.stage.wait(1)


def test_10_the_tenth_drifting_echo_in_a_row_logs_the_character_off_and_keeps_the_session(stage):
    client = stage.player()
    echo_each_second(client, 10, rate=1000)
    assert client.take() == []
    echo_each_second(client, 1, rate=1000)
    assert only(SystemChat, client.take()).text == "TimeSync: client speed error"
    stage.wait(6)
    assert LoggedOff in kinds(client.take())
    assert PlayerDescription in kinds(client.enter(client.character))


def test_10_a_true_clock_a_constant_offset_and_any_clock_at_the_roster_pass_the_speed_check(stage):
    at_roster, in_world = stage.at_roster("pell"), stage.player()
    echo_each_second(at_roster, 15, rate=1000)
    echo_each_second(in_world, 15, rate=1)
    for _ in range(15):
        echo(in_world, stage.now + 30)
        stage.wait(1)
    assert at_roster.take() == in_world.take() == []


# 11. Timeouts


def assert_slot_freed_at(stage, time):
    stage.wait_until(time - 0.01)
    assert stage.world.live_sessions == 1
    stage.wait_until(time + 0.01)
    assert stage.world.live_sessions == 0


def test_11_a_login_times_out_after_15_seconds_and_connect_response_does_not_refresh_it(stage):
    client = stage.client()
    client.acking = False
    client.request_login()
    stage.wait(10)
    client.send_cookie()
    assert_slot_freed_at(stage, 15 + 2)


def test_11_a_session_times_out_after_60_seconds_of_only_naks_duplicates_and_bad_checksums(stage, client):
    client.acking = False
    datagram, last_heard = client.datagram(ASK), stage.now
    client.transmit(datagram)
    stage.wait(50)
    client.send_clear(Headers(nak=(3,)))
    client.transmit(datagram, damaged(client.datagram(ASK)))
    assert_slot_freed_at(stage, last_heard + 60 + 2)


def test_11_a_terminating_session_serves_naks_ignores_messages_and_starts_over_on_each_disconnect(
    stage, client
):
    client.disconnect()
    client.send_clear(Headers(nak=(4,)))
    assert client.ask(ASK) == []
    assert [each.packet.sequence for each in client.arrivals] == [4]
    stage.wait(1.5)
    client.disconnect()
    assert_slot_freed_at(stage, stage.now + 2)
