"""Items 5, 6 and 9 of the list in docs/internals/protocol/transport.md, section 12."""

from itertools import pairwise

import pytest

from farm.sim.net.outbound import pack
from farm.transport.fragments import split
from farm.transport.packet import Flag, Headers, Packet
from farm.wire.message import Queue
from tests.farm.sim.net.packets import ASK, headers_of, requests

# 5. What ACE never does


def test_5_nothing_is_resent_unasked_and_no_nak_comes_from_a_timer(stage, client):
    client.transmit(requests(client, 3)[-1])
    assert headers_of(client, "nak") == [(2, 3)]
    stage.wait(19)
    assert {each.packet.flags for each in client.arrivals} == {Flag.ACK}


def test_5_a_clients_reject_does_not_close_a_gap(client):
    client.numbered()
    client.send_clear(Headers(reject=(2,)))
    assert client.ask(ASK) == []


def test_5_no_disconnect_packet_follows_a_boot_or_a_timeout(stage):
    booted, silent = stage.at_roster("a"), stage.at_roster("b")
    silent.acking = False
    stage.operator.boot("a")
    stage.wait(70)
    assert stage.world.live_sessions == 0
    assert not any(each.packet.flags & Flag.DISCONNECT for each in booted.arrivals + silent.arrivals)


# 6. The resend cache


def test_6_a_resend_keeps_its_sequence_key_time_and_body(stage):
    client = stage.at_roster()
    original = client.take_packets()[-1]
    stage.wait(1.5)
    client.send_clear(Headers(nak=(4,)))
    stage.wait()
    (resent,) = client.take_packets()
    original.packet.flags |= Flag.RETRANSMISSION
    assert (resent.packet, resent.key) == (original.packet, original.key)


def test_6_an_ack_frees_only_the_packets_below_it(client):
    client.send_clear(Headers(ack=4))
    client.send_clear(Headers(nak=(3, 4)))
    client.stage.wait()
    resent, reject = (each.packet for each in client.take_packets())
    assert (resent.sequence, reject.headers.reject) == (4, (3,))


@pytest.mark.parametrize(("age", "rejected"), [(119, []), (126, [(3,)])])
def test_6_an_unacked_packet_is_kept_for_120_seconds(stage, client, age, rejected):
    stage.wait(age)
    client.send_clear(Headers(nak=(3,)))
    assert headers_of(client, "reject") == rejected


def test_6_a_reject_is_cleartext_numbered_and_cached(client):
    client.send_clear(Headers(nak=(5,)))
    client.send_clear(Headers(nak=(5,)))
    client.stage.wait()
    assert [(each.packet.sequence, each.packet.flags, each.key) for each in client.arrivals] == [
        (5, Flag.REJECT, 0),
        (5, Flag.REJECT | Flag.RETRANSMISSION, 0),
    ]


# 9. Packing


def test_9_messages_are_numbered_from_0_as_each_queue_is_flushed_5_ms_apart(stage):
    arrivals = stage.at_roster().arrivals[1:]
    assert [[(part.sequence, part.queue) for part in each.packet.fragments] for each in arrivals] == [
        [],
        [(0, Queue.DATABASE)],
        [(1, Queue.UI), (2, Queue.UI)],
    ]
    assert [later.time - each.time for each, later in pairwise(arrivals)] == pytest.approx([0.005] * 2)


def packed(queue, *lengths):
    packets = pack(split(bytes(length), number, queue) for number, length in enumerate(lengths))
    return [[(fragment.sequence, fragment.part) for fragment in packet] for packet in packets]


def test_9_a_tail_can_go_ahead_of_its_head_and_let_later_messages_complete_first():
    assert packed(Queue.UI, 450, 20) == [[(0, 1), (1, 0)], [(0, 0)]]


def test_9_only_on_the_ui_queue_does_a_skipped_message_end_the_packet():
    assert packed(Queue.UI, 300, 300, 20) == [[(0, 0)], [(1, 0), (2, 0)]]
    assert packed(Queue.SMARTBOX, 300, 300, 20) == [[(0, 0), (2, 0)], [(1, 0)]]


def test_9_a_full_tail_makes_an_oversize_packet():
    packets = pack([split(bytes(432), 0, Queue.UI), split(bytes(896), 1, Queue.UI)])
    assert [len(Packet(fragments=fragments).encode()) for fragments in packets] == [932, 484]


def test_9_a_player_description_goes_out_in_packets_of_484_bytes(stage):
    arrivals = stage.player().arrivals
    assert max(each.size for each in arrivals) == 484
    assert max(part.parts for each in arrivals for part in each.packet.fragments) > 1
