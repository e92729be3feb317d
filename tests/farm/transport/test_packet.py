import random
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pytest

from farm.transport.fragments import Fragment
from farm.transport.isaac import key_stream
from farm.transport.packet import HEADER_SIZE, Flag, Headers, Packet, ack_datagram, parse_packet, parse_plain
from farm.wire.buffer import Direction, MalformedError, Reader, Writer
from farm.wire.login import LoginRequest
from tests import captures
from tests.farm.wire.recorded import in_recorded_terms

ENTER_WORLD = Packet(sequence=2, id=5, iteration=1, fragments=(Fragment(1, 0, 1, 4, b"\xc8\xf7\0\0"),))
KEY = 0xFDD4AFEB
WITH_PACKET_LINES = [name for name in captures.NAMES if captures.packet_lines(name)]


def nth_key(seed, index):
    return next(islice(key_stream(seed), index, None))


def assert_headers(packet, recorded):
    headers = packet.headers
    if headers.login is not None:
        headers = replace(headers, login=LoginRequest.read(Reader(headers.login, Direction.TO_SERVER)))
    assert {name for name, value in vars(headers).items() if value is not None} - {"flags"} == set(recorded)
    assert in_recorded_terms(headers, recorded) == recorded


@pytest.mark.parametrize("case", captures.vectors("packet_checksums")["packets"], ids=lambda c: c["source"])
def test_a_packet_is_as_ace_builds_and_reads_it(case):
    datagram = bytes.fromhex(case["hex"])
    packet, key = parse_packet(datagram)
    assert key == case.get("key", 0)
    assert key == (nth_key(case["isaac_seed"], case["key_index"]) if packet.flags & Flag.ENCRYPTED else 0)
    assert (packet.sequence, packet.flags, packet.id) == (case["seq"], case["flags"], case["id"])
    assert (packet.time, packet.iteration) == (case["time"], case["iteration"])
    assert_headers(packet, case["optional"])
    assert [
        {"seq": f.sequence, "id": f.id, "count": f.parts, "index": f.part, "queue": f.queue}
        | {"data_length": len(f.data)}
        for f in packet.fragments
    ] == case["fragments"]
    assert packet.encode(case.get("key")) == datagram


@pytest.mark.parametrize("capture", WITH_PACKET_LINES)
def test_every_packet_holds_what_was_recorded(capture):
    seeds = {}
    for datagram, line in zip(captures.datagrams(capture), captures.packet_lines(capture), strict=True):
        packet, key = parse_packet(datagram.payload)
        if request := packet.headers.connect_request:
            seeds[datagram.client_port] = {"s2c": request.server_seed, "c2s": request.client_seed}
        ours = {"frame": datagram.frame, "dir": datagram.direction, "client_port": datagram.client_port}
        ours |= {"server_port": datagram.server_port, "seq": packet.sequence, "flags": packet.flags}
        ours |= {"id": packet.id}
        assert {name: line.pop(name) for name in ours} == ours
        assert [[f.sequence, f.part, f.parts] for f in packet.fragments] == line.pop("fragments", [])
        if (index := line.pop("key_index", None)) is not None:
            assert key == nth_key(seeds[datagram.client_port][datagram.direction], index)
        assert_headers(packet, line)


@pytest.mark.parametrize("capture", captures.NAMES)
def test_every_packet_encodes_to_the_recorded_bytes(capture):
    for datagram in captures.datagrams(capture):
        packet, key = parse_packet(datagram.payload)
        assert packet.encode(key if packet.flags & Flag.ENCRYPTED else None) == datagram.payload


def plain_by_the_long_way(datagram, first):
    with suppress(MalformedError):
        packet, key = parse_packet(datagram)
        whole = all((f.sequence, f.part, f.parts) == (n, 0, 1) for n, f in enumerate(packet.fragments, first))
        exact = len(datagram) == HEADER_SIZE + sum(each.size for each in packet.fragments)
        if whole and exact and packet.flags == Flag.ENCRYPTED | Flag.FRAGMENTS:
            return packet.sequence, key, [each.data for each in packet.fragments]
    return None


def test_the_quick_reading_of_plain_packets_agrees_with_the_whole_one_even_on_damaged_ones():
    chance, plain = random.Random(0), 0
    for datagram in captures.datagrams("50_melee"):
        data = datagram.payload
        first = next((each.sequence for each in parse_packet(data).packet.fragments), 0)
        at = chance.randrange(min(len(data), 40))
        damaged = data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]
        for each, number in [
            (data, first),
            (data, first + 1),
            (damaged, first),
            (data[:at], first),
            (data + b"!", first),
        ]:
            assert parse_plain(each, number) == plain_by_the_long_way(each, number)
        plain += parse_plain(data, first) is not None
    assert plain > 100


@pytest.mark.parametrize("acked", [1, 0x12345678, 0xFFFFFFFF])
def test_the_quick_ack_is_the_same_packet(acked):
    assert ack_datagram(0xFFFF, acked) == Packet(id=0xFFFF, headers=Headers(ack=acked)).encode()


def test_an_ack_of_4():
    packet = Packet(id=5, iteration=1, headers=Headers(ack=4))
    assert packet.encode() == bytes.fromhex("00000000 00400000 eab0f6ba 05000000 04000100 04000000")


def test_a_resend_keeps_its_key_and_gets_a_new_checksum():
    rest = "05000000 14000100 01000000 00000080 01001400 00000400 c8f70000"
    resent = replace(ENTER_WORLD, flags=Flag.RETRANSMISSION)
    assert ENTER_WORLD.encode(KEY) == bytes.fromhex(f"02000000 06000000 1fc9ea38 {rest}")
    assert resent.encode(KEY) == bytes.fromhex(f"02000000 07000000 20c9ea38 {rest}")


def test_the_login_of_bot1():
    writer = Writer(Direction.TO_SERVER)
    LoginRequest(length=36, account="bot1", password="secret").write(writer)
    packet = Packet(headers=Headers(login=bytes(writer.data)))
    assert packet.encode() == bytes.fromhex("""
        00000000 00000100 5ead8fc6 00000000 30000000
        04003138 30320000 24000000 02000000 00000000 00000000 0400626f 74310000 00000000
        07000000 06736563 72657400
    """)
    assert "secret" not in repr(packet)


def test_optional_headers_come_in_flag_order_before_unaligned_fragments():
    datagram = replace(ENTER_WORLD, headers=Headers(flow=(3, 4), ack=2, nak=(1,))).encode(KEY)
    assert datagram[HEADER_SIZE:].startswith(bytes.fromhex("01000000 01000000  02000000  03000000 0400"))
    packet, key = parse_packet(datagram)
    assert (packet.fragments, key) == (ENTER_WORLD.fragments, KEY)


def test_bytes_beyond_the_stated_size_are_ignored():
    assert parse_packet(ENTER_WORLD.encode(KEY) + b"surplus") == parse_packet(ENTER_WORLD.encode(KEY))


def test_a_fragment_of_more_than_448_bytes_voids_the_packet():
    with pytest.raises(MalformedError):
        parse_packet(Packet(fragments=(Fragment(1, 0, 1, 3, bytes(449)),)).encode())


def test_a_change_to_any_byte_is_noticed():
    datagram = ENTER_WORLD.encode(KEY)
    for offset, byte in enumerate(datagram):
        with suppress(MalformedError):
            assert parse_packet(datagram[:offset] + bytes([byte ^ 1]) + datagram[offset + 1 :]).key != KEY


def recorded_packets():
    """One for each combination of flags and size."""
    payloads = (datagram.payload for name in captures.NAMES for datagram in captures.datagrams(name))
    return {(payload[4:8], len(payload)): payload for payload in payloads}.values()


def is_malformed(datagram):
    try:
        parse_packet(datagram)
    except MalformedError:
        return True
    return False


def test_a_packet_cut_at_any_byte_is_malformed():
    for payload in recorded_packets():
        assert all(is_malformed(payload[:size]) for size in range(len(payload)))


def test_a_cut_packet_whose_size_field_agrees_is_malformed_or_has_another_key():
    for payload in recorded_packets():
        key = parse_packet(payload).key
        for size in range(len(payload) - HEADER_SIZE):
            cut = payload[:16] + size.to_bytes(2, "little") + payload[18 : HEADER_SIZE + size]
            assert is_malformed(cut) or parse_packet(cut).key != key


def test_noise_is_malformed_or_has_a_wrong_checksum():
    rng = random.Random(1)
    for _ in range(2000):
        body = rng.randbytes(rng.randrange(100))
        flags = rng.getrandbits(32) & rng.getrandbits(32) & rng.getrandbits(32)
        datagram = bytes(4) + flags.to_bytes(4, "little") + bytes(8) + len(body).to_bytes(4, "little") + body
        assert is_malformed(datagram) or parse_packet(datagram).key != 0
