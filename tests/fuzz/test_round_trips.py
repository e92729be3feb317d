"""What is written is read back as it was."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.transport.fragments import MAX_FRAGMENT_DATA, Fragment, Reassembler, split
from farm.transport.packet import Flag, Headers, Packet, parse_packet
from farm.wire.buffer import Direction, Reader, Writer
from farm.wire.login import LoginRequest
from farm.wire.message import GameEvent, decode, encode, known_messages, read_header
from farm.wire.turbine_chat import RoomMessage, RoomSay
from tests.fuzz.layouts import records

WORDS, DWORDS = st.integers(0, 0xFFFF), st.integers(0, 0xFFFFFFFF)
FRAGMENTS = st.builds(Fragment, DWORDS, WORDS, WORDS, WORDS, st.binary(max_size=MAX_FRAGMENT_DATA), DWORDS)


@pytest.mark.parametrize("kind", known_messages(), ids=lambda kind: f"{kind.direction}-{kind.__name__}")
def test_a_message_round_trips(kind):
    @settings(max_examples=settings().max_examples // 8)
    @given(records(kind), DWORDS)
    def check(message, number):
        data = encode(message, sequence=number, recipient=number ^ 1)
        header, read = read_header(data, kind.direction), decode(data, kind.direction)
        if kind in {RoomMessage, RoomSay}:  # the writer works these out
            message = replace(message, size=len(data), payload_size=len(data) - 32)
        assert (read, read.partial) == (message, False)
        assert header.sequence == (number if kind.envelope else None)
        assert header.recipient == (number ^ 1 if issubclass(kind, GameEvent) else None)

    check()


@given(records(LoginRequest))
def test_a_login_request_round_trips(request_):
    writer = Writer(Direction.TO_SERVER)
    request_.write(writer)
    assert LoginRequest.read(Reader(bytes(writer.data), Direction.TO_SERVER)) == request_


@given(records(Headers), st.lists(FRAGMENTS, max_size=3), st.none() | DWORDS, DWORDS, WORDS)
def test_a_packet_round_trips_and_gives_its_key_back(headers, fragments, key, sequence, word):
    if headers.login is not None:  # it runs to the end of the packet
        headers, fragments = Headers(flags=Flag.LOGIN_REQUEST, login=headers.login), []
    flags = headers.flags & ~(Flag.FRAGMENTS | Flag.ENCRYPTED)
    flags |= Flag.FRAGMENTS * bool(fragments) | Flag.ENCRYPTED * (key is not None)
    packet = Packet(
        sequence=sequence,
        flags=flags,
        id=word,
        time=word ^ 1,
        iteration=word ^ 2,
        headers=replace(headers, flags=flags),
        fragments=tuple(fragments),
    )
    read, found = parse_packet(packet.encode(key))
    assert (replace(read, headers=replace(read.headers, flags=flags)), found) == (packet, key or 0)


@given(st.lists(st.integers(1, 4 * MAX_FRAGMENT_DATA), min_size=1, max_size=4), st.randoms())
def test_the_fragments_of_several_messages_are_joined_in_any_order(sizes, random):
    messages = {number: Random(number).randbytes(size) for number, size in enumerate(sizes)}
    fragments = [fragment for number, data in messages.items() for fragment in split(data, number, 9)]
    random.shuffle(fragments)
    reassembler = Reassembler()
    joined = [(each.sequence, data) for each in fragments if (data := reassembler.add(each)) is not None]
    assert (sorted(joined), reassembler.held) == (sorted(messages.items()), 0)
