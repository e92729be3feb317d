"""Item 12 of the list in docs/internals/protocol/transport.md, section 12."""

import struct

import pytest

from farm.transport.fragments import Fragment
from farm.transport.packet import Headers
from farm.wire.creation import CreateRequest
from farm.wire.login import (
    CharacterError,
    ErrorCode,
)
from farm.wire.message import Queue, encode
from tests.farm.sim.net.packets import ASK, READY
from tests.farm.sim.script import Stage

FULL = CharacterError(error=ErrorCode.SERVER_FULL)


# 12. Limits and text


@pytest.mark.parametrize(("size", "replies"), [(1024, [READY] * 3), (1025, [])])
def test_12_a_datagram_may_have_1024_bytes(client, size, replies):
    lengths = (448, 448, size - 20 - 3 * 16 - 2 * 448)
    messages = [encode(ASK).ljust(length, b"\0") for length in lengths]
    datagram = client.numbered(*(client.fragments(message)[0] for message in messages))
    assert len(datagram) == size
    client.transmit(datagram)
    assert client.ask() == replies


@pytest.mark.parametrize(("size", "replies"), [(464, [READY]), (465, [])])
def test_12_a_fragment_may_have_464_bytes(client, size, replies):
    client.transmit(client.numbered(Fragment(1, 0, 1, Queue.LOGIN, encode(ASK).ljust(size - 16, b"\0"))))
    assert client.ask() == replies


def test_12_a_full_server_refuses_once_from_a_throwaway_session():
    stage = Stage(max_sessions=2)
    stage.at_roster("a")
    stage.client("half-open").request_login()
    client = stage.client()
    assert client.request_login() == [FULL]
    assert client.handshake.client_id == 3
    client.send_clear(Headers(nak=(2,)))
    stage.wait(5)
    assert len(client.arrivals) == 2


def test_12_a_refused_session_holds_its_slot_for_2_seconds():
    stage = Stage(max_sessions=1)
    stage.client("a").request_login(version="old")
    assert stage.client("b").request_login() == [FULL]
    stage.wait(2)
    assert stage.client("b").request_login() == []


def test_12_the_limit_per_address_spares_other_and_exempt_addresses():
    stage = Stage(max_sessions_per_address=1, unlimited_addresses=frozenset({"127.0.0.3"}))
    hosts = ["127.0.0.1", "127.0.0.1", "127.0.0.2", "127.0.0.3", "127.0.0.3"]
    replies = [stage.client(f"bot{n}", host).request_login() for n, host in enumerate(hosts)]
    assert replies == [[], [FULL], [], [], []]


def test_12_text_is_read_as_utf8_counted_in_characters_and_written_as_windows_1252(client):
    client.send(CreateRequest(account="orla", name="Renée"))
    client.stage.wait()
    assert struct.pack("<H", 5) + b"Ren\xe9e" in client.take_bytes()[0]


def test_12_text_sent_as_windows_1252_is_garbled(client):
    request = encode(CreateRequest(account="orla", name="Renxe")).replace(b"Renxe", b"Ren\xe9e")
    assert client.ask(request)[0].character.name == "Ren?e"
