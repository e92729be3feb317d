"""Items 1, 2 and 7 of the list in docs/internals/protocol/transport.md, section 12."""

import pytest

from farm.transport.fragments import split
from farm.transport.packet import Flag, Headers, Packet
from farm.wire.login import (
    AccountBoot,
    CharacterError,
    CharacterList,
    ErrorCode,
)
from farm.wire.message import encode
from tests.farm.sim.net.packets import ASK, READY, damaged
from tests.farm.sim.script import Stage, kinds, login_datagram, only

# 1. Two ports


def test_1_replies_move_to_the_second_port_after_connect_response(stage):
    client = stage.client()
    client.connect()
    assert [(each.port, each.packet.sequence) for each in client.arrivals] == [(0, 0), (1, 2), (1, 3), (1, 4)]


def test_1_connect_response_counts_only_on_the_second_port(stage):
    client = stage.client()
    client.request_login()
    client.send_cookie(port=0)
    assert client.ask() == []


def test_1_the_second_port_ignores_everything_else(client):
    client.transmit(client.datagram(ASK), login_datagram("pell"), port=1)
    assert client.ask() == []
    assert client.stage.world.live_sessions == 1


def test_1_replies_go_to_the_source_of_connect_response_if_it_is_the_same_host(stage):
    client, same_host, other_host = stage.client(), stage.client(), stage.client(host="127.0.0.2")
    client.request_login()
    for sender in (other_host, same_host):
        sender.handshake = client.handshake
        sender.send_cookie()
    assert CharacterList in kinds(same_host.ask())
    assert client.take() == other_host.take() == []


# 2. Lookup


def test_2_ids_are_the_lowest_free_from_0(stage):
    clients = [stage.at_roster(name) for name in ("a", "b", "c")]
    clients[1].disconnect()
    stage.wait(2)
    clients += [stage.at_roster("d"), stage.at_roster("e")]
    assert [client.handshake.client_id for client in clients] == [0, 1, 2, 1, 3]


def test_2_a_packet_needs_the_sessions_id_and_its_exact_source(stage, client):
    datagram = client.datagram(ASK)
    stage.client().transmit(datagram)
    client.transmit(Packet(sequence=2, id=1, fragments=tuple(split(encode(ASK), 1, 4))).encode())
    assert client.ask() == []
    client.transmit(datagram)
    assert client.ask() == [READY]


def test_2_anything_invalid_gets_silence(stage, client):
    datagram = client.datagram(ASK)
    client.transmit(b"", datagram[:19], datagram[:-1], damaged(datagram), b"\xff" * 100)
    stage.wait()
    assert client.arrivals == []


@pytest.mark.parametrize("headers", [Headers(echo_response=(1.0, 2.0)), Headers(net_error=(1, 2))])
def test_2_a_header_that_ace_cannot_parse_voids_the_packet(client, headers):
    client.transmit(client.numbered(*client.fragments(ASK), headers=headers))
    assert client.ask() == []


@pytest.mark.parametrize(("fields", "sessions"), [
    ({"headers": Headers(fatal_error=(1, 2))}, 1),
    ({"flags": Flag.NET_ERROR_DISCONNECT}, 0),
])  # fmt: skip
def test_2_a_fatal_error_counts_only_if_the_checksum_leaves_its_body_out(stage, client, fields, sessions):
    client.send_clear(**fields)
    stage.wait(2)
    assert stage.world.live_sessions == sessions


# 7. The handshake


def test_7_connect_response_is_ignored_until_the_password_is_checked():
    stage = Stage(password_check_seconds=1.0)
    client = stage.client()
    client.request_login()
    client.send_cookie()
    stage.wait(1)
    assert client.take() == []
    client.send_cookie()
    client.send_cookie()
    assert kinds(client.ask()).count(CharacterList) == 1


def test_7_a_half_open_session_acks_from_the_first_port_and_never_repeats_connect_request(stage):
    client = stage.client()
    client.request_login()
    stage.wait(40)
    later = {
        (each.port, each.packet.sequence, each.packet.flags, each.packet.headers.ack)
        for each in client.arrivals[1:]
    }
    assert later == {(0, 0, Flag.ACK, 1)}
    assert stage.world.live_sessions == 1


def test_7_a_login_request_repeated_during_authentication_gets_error_4(stage):
    client = stage.client()
    client.transmit(login_datagram("orla"))
    assert client.request_login() == [CharacterError(error=ErrorCode.SERVER_DOWN)]
    client.send_cookie()
    assert client.ask() == []


def test_7_a_login_request_repeated_before_connect_response_deletes_the_session_in_silence(stage):
    client = stage.client()
    client.request_login()
    client.take_packets()
    client.request_login()
    client.send_cookie()
    stage.wait(5)
    assert (client.arrivals, stage.world.live_sessions) == ([], 0)
    client.connect()
    assert CharacterList in kinds(client.take())


def test_7_a_login_request_repeated_later_is_ignored(client):
    client.request_login()
    assert client.arrivals == []
    assert client.ask(ASK) == [READY]


def test_7_a_refusal_is_packet_2_from_the_first_port(stage):
    stage.account("orla")
    client = stage.client()
    assert kinds(client.request_login("wrong")) == [AccountBoot]
    assert [(each.port, each.packet.sequence, each.packet.flags) for each in client.arrivals] == [
        (0, 0, Flag.CONNECT_REQUEST),
        (0, 2, Flag.ENCRYPTED | Flag.FRAGMENTS),
    ]


def test_7_the_version_boot_is_packet_0_and_its_key_is_never_disclosed(stage):
    client = stage.client()
    assert "not the correct version" in only(AccountBoot, client.request_login(version="1801")).reason
    (boot,) = client.arrivals
    assert (boot.packet.sequence, boot.packet.flags) == (0, Flag.ENCRYPTED | Flag.FRAGMENTS)
