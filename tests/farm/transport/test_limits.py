"""What a server can make a client hold, however it numbers and cuts its messages."""

import tracemalloc
from itertools import count

import pytest

from farm.transport.fragments import Fragment
from farm.transport.isaac import key_stream
from farm.transport.receiver import MAX_AHEAD, MessageOrder, Receiver
from farm.transport.stream import Failure
from farm.wire.buffer import MalformedError

LIMIT = 200_000
FLOODS = {
    "first parts of 65535": lambda n: Fragment(n, 0, 0xFFFF, 9, b""),
    "full first parts": lambda n: Fragment(n, 0, 2, 9, bytes(448)),
    "parts of one endless message": lambda n: Fragment(1, n, 0xFFFF, 9, bytes(n % 8)),
    "empty messages behind a gap": lambda n: Fragment(n, 0, 1, 9, b""),
}


@pytest.fixture(autouse=True)
def _small_limit(monkeypatch):
    monkeypatch.setattr("farm.transport.receiver.MAX_HELD_BYTES", LIMIT)


@pytest.mark.parametrize("flood", FLOODS)
def test_the_limit_bounds_real_memory_even_within_one_tick(flood):
    order = MessageOrder()
    tracemalloc.start()
    try:
        for number in range(1000, 5000):
            order.add(FLOODS[flood](number))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert order.overflowing
    assert held <= LIMIT


def test_passing_the_limit_ends_the_connection(client):
    client.receive(client.peer.packet(*(Fragment(n, 0, 0xFFFF, 9, b"") for n in range(1000))))
    assert client.failure is Failure.OVERFLOW


def test_a_repeated_fragment_costs_nothing():
    order, head = MessageOrder(), Fragment(0, 0, 2, 9, bytes(448))
    for _ in range(1000):
        order.add(head)
    assert not order.overflowing
    assert order.add(Fragment(0, 1, 2, 9, b"end")) == [bytes(448) + b"end"]


def test_a_whole_message_cannot_orphan_the_parts_that_came_under_its_number():
    order = MessageOrder()
    order.add(Fragment(0, 0, 2, 9, b"head"))
    with pytest.raises(MalformedError):
        order.add(Fragment(0, 0, 1, 9, b"whole"))
    assert order.add(Fragment(0, 1, 2, 9, b"tail")) == [b"headtail"]


def test_an_empty_message_holds_up_no_other():
    order = MessageOrder()
    assert order.add(Fragment(1, 0, 1, 9, b"next")) == []
    assert order.add(Fragment(0, 0, 1, 9, b"")) == [b"", b"next"]


def test_packets_that_take_no_key_do_not_grow_the_key_pool():
    receiver, keys, numbers = Receiver(1), key_stream(1), count(2)
    for _ in range(MAX_AHEAD + 100):
        receiver.note_received(next(numbers))
    assert receiver.spend_key(next(numbers), next(keys))
    assert not receiver.spend_key(receiver.contiguous + MAX_AHEAD, key=0)
    assert len(receiver._key_pool) <= MAX_AHEAD  # noqa: SLF001
