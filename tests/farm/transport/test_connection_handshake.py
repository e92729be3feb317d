"""Items 1 to 3 of "What a client must do" in docs/internals/protocol/transport.md."""

from dataclasses import replace
from math import inf

import pytest

from farm.transport.fragments import Fragment
from farm.transport.packet import Flag, Headers, Packet, parse_packet
from farm.transport.stream import HANDSHAKE_PORT, MAIN_PORT, Failure
from farm.wire.login import AccountBoot
from farm.wire.message import encode
from tests.farm.transport.scripted import flipped, one
from tests.sessions import Peer

# 1. One LoginRequest, and deadlines.


def test_the_login_request_is_the_documented_datagram_with_the_name_in_lower_case(calling):
    documented = bytes.fromhex(
        "00000000 00000100 5ead8fc6 00000000 30000000 04003138 30320000 24000000 02000000"
        "00000000 00000000 0400626f 74310000 00000000 07000000 06736563 72657400"
    )
    assert calling.log == [(0, (documented, MAIN_PORT))]


def test_an_unanswered_login_request_is_not_repeated_and_fails_after_3_seconds(calling):
    calling.wait(2.9)
    assert calling.failure is None
    calling.wait(0.2)
    assert (calling.failure, len(calling.log), calling.connection.deadline) == (Failure.NO_ANSWER, 1, inf)


def test_an_answer_after_the_deadline_does_not_revive_the_attempt(calling):
    calling.wait(3)
    calling.receive(calling.peer.connect_request())
    assert (calling.failure, len(calling.log)) == (Failure.NO_ANSWER, 1)


def test_5_seconds_of_silence_after_the_connect_request_fail_the_handshake(answered):
    answered.wait(4.9)
    assert answered.failure is None
    answered.wait(0.2)
    assert answered.failure is Failure.HANDSHAKE_SILENT


def test_nothing_can_be_sent_before_the_answer(calling):
    with pytest.raises(RuntimeError, match="not answered"):
        calling.send(b"soon")


# 2. ConnectResponse, and the two ports.


def test_the_connect_response_is_repeated_until_a_numbered_packet_arrives(answered):
    answered.wait(1)
    answered.receive(answered.peer.packet(time_sync=3e8))
    answered.wait(1)
    assert answered.times(Flag.CONNECT_RESPONSE) == [0, 0.33, 0.66, 0.99]
    assert {p.headers.cookie for p in answered.packets(Flag.CONNECT_RESPONSE)} == {Peer.REQUEST.cookie}


@pytest.mark.parametrize("borrowed", [0, 0xFFFFFFFF])
def test_an_ack_during_the_handshake_is_neither_success_nor_a_gap(answered, borrowed):
    answered.receive(Packet(sequence=borrowed, headers=Headers(ack=1)).encode())
    answered.wait(0.4)
    assert (answered.times(Flag.CONNECT_RESPONSE), answered.naks()) == ([0, 0.33], [])


def test_only_the_connect_response_goes_to_the_second_port(answered):
    answered.receive(answered.peer.packet(time_sync=3e8))
    answered.send(b"talk")
    answered.wait(2)
    routes = {
        (parse_packet(out.data).packet.flags == Flag.CONNECT_RESPONSE, out.port) for _, out in answered.log
    }
    assert routes == {(True, HANDSHAKE_PORT), (False, MAIN_PORT)}


# 3. Refusals and races in the handshake.


def test_a_refusal_right_behind_the_connect_request_is_delivered(calling):
    peer = calling.peer
    assert calling.receive(peer.connect_request(), one(peer, b"refusal")) == [b"refusal"]


def test_a_refusal_that_overtakes_the_connect_request_waits_for_its_keys(calling):
    assert calling.receive(one(calling.peer, b"refusal")) == []
    assert calling.receive(calling.peer.connect_request()) == [b"refusal"]


def test_at_most_16_packets_wait_for_the_keys(calling):
    messages = [b"%4d" % number for number in range(20)]
    calling.receive(*(one(calling.peer, message) for message in messages))
    assert calling.receive(calling.peer.connect_request()) == messages[:16]


def test_only_a_boot_is_believed_without_keys(calling):
    boot = encode(AccountBoot(reason=" because of the version"))
    keyless = [Packet(fragments=(Fragment(0, 0, 1, 9, data),)).encode(key=7) for data in (b"else", boot)]
    assert calling.receive(*keyless) == [boot]


def test_a_second_connect_request_restarts_nothing(client):
    other = replace(Peer.REQUEST, client_id=9, server_seed=1, client_seed=2)
    client.receive(client.peer.connect_request(), client.peer.connect_request(other))
    client.send(b"next")
    assert client.receive(one(client.peer, b"more")) == [b"more"]
    assert [(p.sequence, p.id) for p in client.packets(~0)] == [(3, 5)]


def test_a_corrupted_connect_request_is_not_used(calling):
    calling.receive(flipped(calling.peer.connect_request(), 40))
    assert (calling.connection.answered, calling.counters.bad_packets) == (False, 1)
