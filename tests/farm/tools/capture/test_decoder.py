import random

import pytest

from farm.transport.fragments import Fragment, split
from farm.transport.packet import Flag, Headers, Packet, parse_packet
from tests import captures
from tests.farm.tools.capture.files import (
    CLIENT_HOST,
    ETHERNET_HEADER,
    SERVER_HOST,
    datagram,
    decoded,
    frame,
    handshake,
    ip_packet,
    numbered,
    pcap,
    pcap_of,
)

WRONG = "its checksum is wrong"


def whole(sequence, data):
    return Fragment(sequence, 0, 1, 9, data)


def flipped(original, offset=-1):
    payload = bytearray(original.payload)
    payload[offset] ^= 0x40
    return original._replace(payload=bytes(payload))


def recorded_data(capture, after_frame=0):
    return [message.data for message in captures.messages(capture) if message.line["frame"] > after_frame]


@pytest.mark.parametrize("capture", captures.NAMES)
def test_every_checksum_whose_key_the_capture_holds_is_verified(capture):
    entry = captures.index_entry(capture)
    summary = decoded(captures.pcap_path(capture).read_bytes()).summary
    assert (summary.packets, summary.bad) == (entry["frames"], 0)
    assert summary.unverifiable == entry["counts"].get("unverifiable_checksums", 0)
    assert (summary.messages, summary.incomplete) == (entry["messages"], entry["incomplete_messages"])


def test_a_wrong_checksum_is_found_in_every_packet_of_a_lossy_session():
    # Each packet is followed by a damaged copy: resends, acks, rejects and the handshake alike.
    result = decoded(pcap_of(d for sound in captures.datagrams(12) for d in (sound, flipped(sound, 8))))
    assert result.bad == [(2 * sound.frame, WRONG) for sound in captures.datagrams(12)]
    assert result.data == recorded_data(12)


def test_a_packet_with_a_wrong_checksum_is_not_used_and_its_resend_is():
    packet = numbered("s2c", 2, whole(0, b"true"))
    result = decoded(pcap_of([*handshake(), flipped(packet), packet]))
    assert result.bad == [(3, WRONG)]
    assert [(message.place.frame, message.data) for message in result.messages] == [(4, b"true")]


def test_duplicates_are_verified_and_give_no_second_message():
    result = decoded(pcap_of(copy for sound in captures.datagrams(12) for copy in (sound, sound)))
    assert result.data == recorded_data(12)
    assert (result.summary.verified, result.summary.incomplete) == (2 * 87, 0)


def test_a_late_copy_of_the_handshake_restarts_nothing():
    (login, request), packet = handshake(), numbered("s2c", 2, whole(0, b"once"))
    result = decoded(pcap_of([login, request, packet, login, flipped(packet), request, packet]))
    assert (result.data, result.bad) == ([b"once"], [(5, WRONG)])


def test_a_packet_that_overtakes_connect_request_is_verified():
    (login, request), packet = handshake(), numbered("s2c", 2, whole(0, b"once"))
    result = decoded(pcap_of([login, packet, request, packet]))
    assert (result.data, result.summary.verified) == ([b"once"], 4)


def test_a_resend_may_have_a_fresh_key_but_a_key_serves_one_sequence():
    fresh_key = numbered("c2s", 2, whole(1, b"good"), key_index=200)
    same_key = numbered("c2s", 3, whole(2, b"evil"), key_index=200)
    result = decoded(pcap_of([*handshake(), fresh_key, same_key]))
    assert (result.data, result.bad) == ([b"good"], [(4, WRONG)])


def test_keys_are_followed_across_a_long_gap_but_not_to_an_absurd_sequence():
    absurd = numbered("s2c", 0xFFFFFFFF, whole(1, b"evil"), seed=99, key_index=0)
    result = decoded(pcap_of([*handshake(), numbered("s2c", 5000, whole(0, b"good")), absurd]))
    assert (result.data, result.bad) == ([b"good"], [(4, WRONG)])


def test_a_later_session_can_reuse_the_client_port():
    # Capture 2 brings refusals, and a boot that has no ConnectRequest.
    numbers = (1, 2, 14)
    result = decoded(pcap_of(d._replace(client_port=50000) for n in numbers for d in captures.datagrams(n)))
    assert result.data == [data for number in numbers for data in recorded_data(number)]
    assert (result.summary.bad, result.summary.unverifiable) == (0, 1)


def test_the_same_login_some_seconds_later_is_a_new_session():
    login, _ = handshake()
    boot = numbered("s2c", 0, whole(0, b"boot"), key_index=0)
    assert decoded(pcap_of([login, boot, login._replace(time=3.0), boot])).data == [b"boot", b"boot"]


def test_a_session_goes_on_after_a_login_that_the_server_ignores():
    head, tail = split(bytes(500), 0, 9)
    ignored_login, _ = handshake(seed=2)
    result = decoded(
        pcap_of([*handshake(), numbered("s2c", 2, head), ignored_login, numbered("s2c", 3, tail)])
    )
    assert (result.data, result.summary.verified) == ([bytes(500)], 5)


def test_two_hosts_can_use_the_same_client_port():
    pairs = ((frame(d), frame(d, client_host="192.0.2.3")) for d in captures.datagrams(1))
    result = decoded(pcap(one for pair in pairs for one in pair))
    for host in (CLIENT_HOST, "192.0.2.3"):
        assert [m.data for m in result.messages if m.place.client.host == host] == recorded_data(1)


@pytest.mark.parametrize("port", [None, 19000])
def test_a_client_can_have_the_servers_port_number(port):
    result = decoded(pcap_of(d._replace(client_port=19000) for d in captures.datagrams(1)), port)
    assert [(m.place.direction, m.data) for m in result.messages] == [
        (recorded.direction, recorded.data) for recorded in captures.messages(1)
    ]


def test_unrelated_traffic_counts_only_for_frame_numbers():
    rng = random.Random(1)
    noise = [
        ip_packet((CLIENT_HOST, 19010), ("192.0.2.53", 53), rng.randbytes(40)),
        ip_packet(("192.0.2.7", 4000), (SERVER_HOST, 19000), b"hello?"),
        ip_packet((CLIENT_HOST, 19010), (SERVER_HOST, 19000), rng.randbytes(40), protocol=6),
        ip_packet((CLIENT_HOST, 4000), (SERVER_HOST, 4001), bytes(48)),
    ]
    frames = [(0, ETHERNET_HEADER + packet) for packet in noise] + [frame(d) for d in captures.datagrams(1)]
    result = decoded(pcap(frames), port=19000)
    assert [m.place.frame for m in result.messages] == [m.line["frame"] + 4 for m in captures.messages(1)]
    assert (result.summary.packets, result.bad, result.summary.undecided_ports) == (42, [], [])


def test_mid_session_the_envelopes_show_the_server_and_only_cleartext_is_verified():
    rest = captures.datagrams(1)[13:]
    result = decoded(pcap_of(rest))
    assert result.data == recorded_data(1, after_frame=13)[1:]
    assert result.summary.incomplete == 1  # PlayerDescription began in frame 12
    cleartext = [d for d in rest if not parse_packet(d.payload).packet.flags & Flag.ENCRYPTED]
    assert (result.summary.verified, result.summary.packets) == (len(cleartext), len(rest))


def test_a_game_side_logger_writes_length_0_and_one_server_port():
    rest = (d._replace(server_port=9000) for d in captures.datagrams(1)[8:])
    assert decoded(pcap(frame(d, made_up=True) for d in rest)).data == recorded_data(1, after_frame=8)


def test_without_a_handshake_or_an_envelope_the_port_must_be_given():
    content = pcap_of(captures.datagrams(5)[3:])
    undecided = decoded(content)
    assert undecided.messages == []
    assert undecided.summary.undecided_ports[:2] == [19000, 19001]
    assert decoded(content, port=19000).data == recorded_data(5)


def test_connect_response_alone_shows_both_server_ports():
    assert decoded(pcap_of(captures.datagrams(5)[2:])).data == recorded_data(5)


def test_a_packet_that_is_malformed_or_cut_by_the_capture_is_bad_and_the_session_goes_on():
    packet = numbered("s2c", 2, whole(0, b"true"))
    time, data = frame(packet)
    malformed = datagram("s2c", packet.payload[:-1])
    misfit = numbered("s2c", 3, Fragment(1, 2, 2, 9, b"none"))
    result = decoded(pcap([*map(frame, [*handshake(), malformed, misfit]), (time, data[:-1]), (time, data)]))
    assert result.bad == [
        (3, "it is malformed"),
        (4, "a fragment does not fit its message"),
        (5, "the capture cut it short"),
    ]
    assert (result.data, result.summary.packets) == ([b"true"], 6)


def test_fragments_in_a_cleartext_packet_are_used_as_ace_does():
    packet = Packet(sequence=2, headers=Headers(ack=1), fragments=(whole(1, b"open"),))
    assert decoded(pcap_of([*handshake(), datagram("c2s", packet.encode())])).data == [b"open"]
