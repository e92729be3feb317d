"""What a client can make the practice server hold. ACE itself sets no limit."""

import pytest

from farm.sim.net.inbound import MAX_HELD_FRAGMENTS, MAX_HELD_PACKETS, MessageOrder, PacketOrder
from farm.transport.fragments import Fragment, split
from farm.transport.packet import Packet


def released(order, *fragments):
    return list(order.release(Packet(fragments=fragments)))


def test_packets_ahead_of_a_gap_are_held_up_to_the_limit():
    order = PacketOrder()
    for sequence in range(3, MAX_HELD_PACKETS + 100):
        order.hold(Packet(sequence=sequence))
    assert len(order.release(Packet(sequence=2))) == 1 + MAX_HELD_PACKETS


def test_messages_ahead_of_a_gap_are_held_up_to_the_limit_and_then_make_room():
    order = MessageOrder()
    for number in range(2, MAX_HELD_FRAGMENTS):
        released(order, *split(bytes(449), number, 9))
    first = released(order, Fragment(1, 0, 1, 9, b"ping"))
    assert len(first) == 1 + MAX_HELD_FRAGMENTS // 2
    assert released(order, *split(bytes(900), len(first) + 1, 9)) == [bytes(900)]


@pytest.mark.parametrize("numbering", [lambda n: (2 + n, 0), lambda n: (2, n)], ids=["many", "one"])
@pytest.mark.parametrize(("claims", "delivered"), [(MAX_HELD_FRAGMENTS - 2, 1), (MAX_HELD_FRAGMENTS, 0)])
def test_messages_that_claim_65535_parts_count_by_the_parts_that_came(numbering, claims, delivered):
    order = MessageOrder()
    released(order, *(Fragment(*numbering(n), 0xFFFF, 9, b"") for n in range(claims)))
    assert len(released(order, *split(bytes(449), 1, 9))) == delivered


def test_repeated_fragments_and_empty_messages_take_no_room():
    order = MessageOrder()
    for number in range(MAX_HELD_FRAGMENTS):
        released(order, Fragment(2, 0, 2, 9, b"head"), Fragment(3, 0, 1, 9, b"same"))
        released(order, Fragment(4 + number, 0, 1, 9, b""))
    last = released(order, Fragment(1, 0, 1, 9, b"ping"), Fragment(2, 1, 2, 9, b"tail"))
    assert last == [b"ping", b"headtail", b"same"]
