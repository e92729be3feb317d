"""Items 4 to 16 of "What a client must do" in docs/internals/protocol/transport.md."""

from itertools import islice

import pytest

from farm.transport.connection import Connection
from farm.transport.fragments import Fragment
from farm.transport.isaac import key_stream
from farm.transport.packet import Flag, Packet
from farm.transport.receiver import MAX_AHEAD, MAX_HELD_BYTES
from farm.transport.stream import MAIN_PORT, Failure
from farm.wire.message import Queue
from tests.farm.transport.scripted import Client, flipped, one
from tests.sessions import CREDENTIALS, Peer

# 4 to 6. Ids, numbers and keys.


def test_every_later_packet_carries_the_client_id(answered):
    answered.peer.packet(time_sync=3e8)
    answered.receive(one(answered.peer, b"gap!"))
    answered.send(b"talk")
    answered.wait(4)
    kinds = (
        Flag.CONNECT_RESPONSE,
        Flag.ACK,
        Flag.NAK,
        Flag.FRAGMENTS,
        Flag.RETRANSMISSION,
        Flag.ECHO_REQUEST,
    )
    assert [{packet.id for packet in answered.packets(kind)} for kind in kinds] == [{5}] * len(kinds)


def test_packets_count_from_2_and_messages_from_1_with_no_number_spent_on_acks(answered):
    answered.send(b"once")
    answered.wait(2.5)
    answered.send(b"more")
    assert answered.acks() == [1]
    assert [(p.sequence, p.fragments[0].sequence) for p in answered.packets(Flag.ENCRYPTED)] == [
        (2, 1),
        (3, 2),
    ]


def test_each_new_packet_draws_one_key_and_a_resend_draws_none(answered):
    answered.send(b"aaaa", b"bbbb")
    answered.receive(answered.peer.nak(2))
    answered.send(b"cccc")
    first, second, third = islice(key_stream(Peer.REQUEST.client_seed), 3)
    sent = [
        (packet.sequence, key, packet.fragments[0].data) for packet, key in answered.parsed(Flag.ENCRYPTED)
    ]
    assert sent == [(2, first, b"aaaa"), (3, second, b"bbbb"), (2, first, b"aaaa"), (4, third, b"cccc")]
    assert answered.resent() == [2]


# 7. Keeping and resending.


def test_a_nak_is_answered_once_for_each_packet_still_held(client):
    client.send(b"aaaa", b"bbbb", b"cccc")
    client.receive(client.peer.nak(2, 3, 5, 5, 99))
    assert (client.resent(), client.counters.nak_resends) == ([3, 5], 2)


def test_a_nak_acknowledges_what_lies_before_it(client):
    client.send(b"aaaa", b"bbbb")
    client.receive(client.peer.nak(4))
    client.wait(3.5)
    assert client.resent() == [4, 4]


def test_an_acked_packet_is_never_resent(client):
    client.send(b"aaaa")
    client.receive(client.peer.ack(3), client.peer.nak(3))
    client.wait(9)
    assert client.resent() == []


def test_an_ack_for_what_was_never_sent_releases_nothing(client):
    client.send(b"aaaa")
    client.receive(client.peer.ack(4), client.peer.nak(3))
    assert client.resent() == [3]


def test_tail_loss_upward_is_repaired_when_an_ack_stays_behind(client):
    client.send(b"aaaa", b"bbbb", b"cccc")
    client.wait(0.4)
    client.receive(client.peer.ack(3))
    assert client.resent() == []
    client.wait(0.2)
    client.receive(client.peer.ack(3))
    assert (client.resent(), client.counters.timeout_resends) == ([4, 5], 2)


def test_tail_loss_upward_is_repaired_after_3_seconds_without_any_ack(client):
    client.wait(1)
    client.send(b"aaaa")
    client.wait(7)
    assert client.times(Flag.RETRANSMISSION) == [4, 7]


def test_a_long_round_trip_is_not_taken_for_loss(client):
    client.counters.round_trip = 1.0
    client.send(b"aaaa")
    client.wait(1.4)
    client.receive(client.peer.ack(2))
    assert client.resent() == []


def test_an_ack_counts_even_behind_a_gap(client):
    client.send(b"aaaa")
    client.peer.message(b"lost")
    client.receive(client.peer.packet(ack=3))
    client.wait(9)
    assert client.resent() == []


def test_fewer_than_200_packets_are_unacked_and_the_rest_follow_the_acks(client):
    client.send(*[bytes(448)] * 250)
    assert len(client.log) == 199
    client.receive(client.peer.ack(12))
    assert [packet.sequence for packet in client.packets(Flag.FRAGMENTS)] == list(range(3, 212))


def test_a_full_window_holds_back_the_echo_too(client):
    client.send(*[bytes(448)] * 199)
    client.wait(11)
    assert max(packet.sequence for packet in client.packets(Flag.ENCRYPTED)) == 201


def test_a_server_that_acks_without_progress_for_50_seconds_has_stalled(client):
    client.send(b"aaaa")
    for _ in range(25):
        assert client.failure is None
        client.receive(client.peer.ack(2))
        client.wait(2)
    assert client.failure is Failure.STALLED


# 8. Checksums.


def test_a_packet_corrupted_in_any_byte_is_counted_and_changes_nothing(client):
    datagram = one(client.peer, b"precious")
    assert client.receive(*(flipped(datagram, offset) for offset in range(len(datagram)))) == []
    client.wait(2)
    assert (client.counters.bad_packets, client.acks(), client.naks()) == (len(datagram), [2], [])
    assert client.receive(datagram) == [b"precious"]


def test_a_packet_cut_short_anywhere_is_counted_and_the_connection_lives(client):
    datagram = one(client.peer, b"precious")
    assert client.receive(*(datagram[:length] for length in range(len(datagram))), datagram) == [b"precious"]
    assert (client.counters.bad_packets, client.failure) == (len(datagram), None)


def test_a_corrupted_ack_releases_nothing(client):
    client.send(b"aaaa")
    client.receive(flipped(client.peer.ack(3), 14), client.peer.nak(3))
    assert (client.resent(), client.counters.bad_packets) == ([3], 1)


def test_fragments_in_a_cleartext_packet_are_not_believed(client):
    assert client.receive(Packet(sequence=3, fragments=tuple(client.peer.fragments(b"fake"))).encode()) == []
    assert client.counters.bad_packets == 1


def test_a_key_is_good_only_once(client):
    spent = next(key_stream(Peer.REQUEST.server_seed))
    assert client.receive(Packet(sequence=3, fragments=(Fragment(0, 0, 1, 9, b"fake"),)).encode(spent)) == []
    assert client.counters.bad_packets == 1


def test_an_impossible_fragment_is_counted_and_its_neighbour_delivered(client):
    datagram = client.peer.packet(Fragment(7, 2, 2, 9, b"part 3 of 2"), *client.peer.fragments(b"good"))
    assert (client.receive(datagram), client.counters.bad_packets) == ([b"good"], 1)


def test_a_duplicate_is_delivered_once_and_is_not_a_bad_packet(client):
    first, second = one(client.peer, b"1st."), one(client.peer, b"2nd.")
    assert client.receive(second, second, first, first, second) == [b"1st.", b"2nd."]
    assert client.counters.bad_packets == 0


@pytest.mark.parametrize(("ahead", "bad"), [(MAX_AHEAD, 0), (MAX_AHEAD + 1, 1)])
def test_a_packet_is_believed_up_to_4096_ahead(client, ahead, bad):
    client.receive([client.peer.packet() for _ in range(ahead)][-1])
    assert (client.counters.bad_packets, len(client.naks())) == (bad, 1 - bad)


# 9 to 11. Acks, NAKs and gaps.


def test_acks_start_with_the_handshake_bare_and_under_sequence_0(answered):
    answered.wait(4.5)
    assert answered.times(Flag.ACK) == [2, 4]
    acks = {
        (packet.flags, packet.sequence, packet.headers.ack, key) for packet, key in answered.parsed(Flag.ACK)
    }
    assert acks == {(0x4000, 0, 1, 0)}


def test_acks_go_on_during_a_gap_and_never_pass_it(client):
    third, fourth, fifth = (client.peer.packet() for _ in range(3))
    client.receive(third, fifth)
    client.wait(4)
    client.receive(fourth)
    client.wait(2)
    assert client.acks() == [3, 3, 5]


def test_a_nak_is_a_cleartext_packet_of_its_own_repeated_until_the_gap_closes(client):
    third, fourth, fifth, sixth = (client.peer.packet() for _ in range(4))
    client.receive(fourth, sixth)
    client.wait(0.7)
    client.receive(third)
    client.wait(0.6)
    client.receive(fifth)
    client.wait(3)
    assert (client.naks(), client.times(Flag.NAK)) == ([(3, 5), (3, 5), (5,)], [0, 0.6, 1.2])
    assert {(packet.flags, key) for packet, key in client.parsed(Flag.NAK)} == {(0x1000, 0)}
    assert client.counters.resend_requests == 5


def test_a_nak_names_the_earliest_114_and_fits_a_datagram(client):
    client.receive([client.peer.packet() for _ in range(300)][-1])
    assert client.naks() == [tuple(range(3, 117))]
    assert len(client.log[0][1].data) <= 484


@pytest.mark.parametrize("sign", [Peer.ack, Peer.nak])
def test_tail_loss_downward_shows_in_the_number_that_an_ack_or_a_nak_borrows(client, sign):
    lost = [one(client.peer, b"1st."), one(client.peer, b"2nd.")]
    client.receive(sign(client.peer, 2))
    assert client.naks() == [(3, 4)]
    assert client.receive(*lost) == [b"1st.", b"2nd."]


# 12. Rejects.


def test_a_reject_takes_a_number_and_no_key(client):
    assert client.receive(client.peer.reject(2), one(client.peer, b"next")) == [b"next"]
    client.wait(2)
    assert (client.acks(), client.naks(), client.failure) == ([4], [], None)


def test_a_lost_reject_does_not_hide_the_keys_behind_it(client):
    reject = client.peer.reject(2)
    assert client.receive(one(client.peer, b"next"), reject) == [b"next"]
    assert client.counters.bad_packets == 0


def test_a_reject_of_itself_or_of_what_is_not_sent_yet_is_harmless(client):
    client.receive(client.peer.reject(3, 4))
    assert client.failure is None


def test_a_reject_of_a_missing_packet_ends_the_connection(client):
    client.peer.message(b"lost")
    client.receive(client.peer.reject(3))
    assert (client.failure, client.naks()) == (Failure.MESSAGES_LOST, [])


def test_a_message_that_the_server_numbered_and_never_sent_ends_the_connection(client):
    client.peer.fragments(b"never sent")
    assert client.receive(one(client.peer, b"behind the hole"), client.peer.ack(1)) == []
    client.wait(2)
    assert client.failure is None
    client.receive(client.peer.ack(1))
    assert client.failure is Failure.MESSAGES_LOST


def test_a_message_in_a_packet_that_is_still_missing_is_waited_for(client):
    late = one(client.peer, b"late")
    client.receive(one(client.peer, b"next"))
    for _ in range(3):
        client.receive(client.peer.ack(1))
        client.wait(2)
    assert (client.receive(late), client.failure) == ([b"late", b"next"], None)


# 13 and 14. Fragments.


def test_messages_come_in_their_own_order_however_the_packets_carry_them(client):
    long = bytes(range(250)) * 4
    (head, middle, tail), (short,) = client.peer.fragments(long), client.peer.fragments(b"short")
    assert client.receive(client.peer.packet(tail, short), client.peer.packet(head)) == []
    assert client.receive(client.peer.packet(middle)) == [long, b"short"]


def test_the_oversize_packet_of_the_tail_rule_is_read(client):
    message = bytes(2 * 448)
    assert client.receive(client.peer.packet(*client.peer.fragments(message))) == [message]


def test_what_waits_behind_a_missing_message_is_bounded(client):
    client.peer.fragments(b"never sent")
    held = 0
    while client.failure is None and held <= MAX_HELD_BYTES:
        client.receive(client.peer.packet(*client.peer.fragments(bytes(448 * 100))))
        held += 448 * 100
    assert client.failure is Failure.OVERFLOW
    assert MAX_HELD_BYTES / 2 < held <= MAX_HELD_BYTES


def test_delivered_messages_do_not_count_against_that_bound(client, monkeypatch):
    monkeypatch.setattr("farm.transport.receiver.MAX_HELD_BYTES", 2000)
    for _ in range(10):
        client.receive(*client.peer.message(bytes(1000)))
    assert client.failure is None


@pytest.mark.parametrize(("length", "sizes"), [(448, [448]), (449, [448, 1]), (896, [448, 448])])
def test_messages_are_split_at_448_bytes(client, length, sizes):
    client.send(bytes(length))
    assert [len(f.data) for packet in client.packets(Flag.FRAGMENTS) for f in packet.fragments] == sizes


def test_the_messages_of_one_tick_share_datagrams_of_at_most_484_bytes(client):
    for _ in range(9):
        client.connection.send(bytes(100), Queue.WEENIE)
    client.poll()
    assert [len(outgoing.data) for _, outgoing in client.log] == [484, 484, 136]


# 15. Headers and echoes.


def test_only_headers_that_the_server_can_parse_are_sent(client):
    client.send(b"talk")
    client.receive(client.peer.packet(time_sync=3e8, echo_request=1.0, flow=(1, 2)))
    client.peer.packet()
    client.receive(client.peer.ack(2))
    client.wait(11)
    assert {packet.flags for packet in client.packets(~0)} == {0x6, 0x7, 0x1000, 0x4000, 0x02000002}


def test_echoes_carry_true_seconds_from_a_small_origin():
    client = Client()
    client.now = 1_800_000_000.0
    client.connection = Connection(CREDENTIALS, client.counters, client.now)
    client.receive(client.peer.connect_request(), client.peer.packet(time_sync=3e8))
    for sequence in (2, 3):
        client.receive(client.peer.ack(sequence))
        client.wait(10)
    assert [packet.headers.echo_request for packet in client.packets(Flag.ECHO_REQUEST)] == [0, 10, 20]


def test_the_answer_to_the_latest_echo_gives_the_round_trip(client):
    client.wait(0.25)
    client.receive(client.peer.packet(echo_response=(77.0, 0.0)))
    assert client.counters.round_trip is None
    client.receive(client.peer.packet(echo_response=(0.0, 0.0)))
    assert client.counters.round_trip == 0.25


def test_an_echo_that_spans_a_resend_measures_nothing(client):
    client.send(b"aaaa")
    client.receive(client.peer.nak(3), client.peer.packet(echo_response=(0.0, 0.0)))
    assert client.counters.round_trip is None


# 16. Silence and leaving.


def test_20_seconds_without_a_valid_packet_are_a_disconnect(client):
    client.wait(5)
    client.receive(client.peer.ack(2))
    client.wait(19.9)
    client.receive(flipped(client.peer.ack(2), 8))
    assert client.failure is None
    client.wait(0.2)
    assert client.failure is Failure.SILENT


def test_leaving_sends_a_bare_disconnect_three_times(client):
    assert client.connection.disconnect() == [(Packet(flags=0x8000, id=5).encode(), MAIN_PORT)] * 3


def test_there_is_no_disconnect_without_a_client_id(calling):
    assert calling.connection.disconnect() == []


def test_every_datagram_is_counted(answered):
    answered.receive(b"junk")
    answered.wait(2)
    assert (answered.counters.packets_in, answered.counters.packets_out) == (2, len(answered.log))
