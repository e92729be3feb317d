"""The connection against the practice server, which has sequencing code of its own, on a bad link."""

from random import Random

import pytest

from farm.sim.link import Faults, Link
from farm.sim.server import Server
from farm.transport.connection import Connection
from farm.transport.counters import LinkCounters
from farm.wire.chat import SystemChat
from farm.wire.message import Queue, encode
from tests.sessions import CREDENTIALS

BAD = Faults(loss=0.3, duplication=0.3, reordering=0.3, delay=0.02)
ADDRESS = ("127.0.0.1", 20000)
LOGIN_MESSAGES = 3


class Wire:
    def __init__(self, seed):
        self.now = 0.0
        self.counters = LinkCounters()
        self.client = Connection(CREDENTIALS, self.counters, self.now)
        self.server = Server(seed=seed)
        self.up, self.down = Link(seed=2 * seed), Link(seed=2 * seed + 1)
        self.delivered = []

    def run_until(self, condition, within):
        end = self.now + within
        while True:
            for outgoing in self.down.take(self.now):
                self.delivered += self.client.receive(outgoing.data, self.now)
            for outgoing in self.client.poll(self.now):
                self.up.put(outgoing, self.now)
            for data, port in self.up.take(self.now):
                self.server.receive(data, ADDRESS, port, self.now)
            for outgoing in self.server.poll(self.now):
                self.down.put(outgoing, self.now)
            assert self.client.failure is None
            deadlines = (part.deadline for part in (self.client, self.server, self.up, self.down))
            self.now = min(end, *(deadline for deadline in deadlines if deadline is not None))
            if condition() or self.now == end:
                return


@pytest.mark.parametrize("seed", range(20))
def test_messages_arrive_exactly_once_and_in_order_both_ways(seed, monkeypatch):
    arrived = []

    def say_it_back(_shard, session, data):
        arrived.append(data)
        session.send(SystemChat(text=data.decode()))

    monkeypatch.setattr("farm.sim.server.dispatch", say_it_back)
    wire, random = Wire(seed), Random(seed)
    # The first two packets have no recovery but a new attempt, which is not the connection's business.
    wire.run_until(lambda: wire.client.answered, within=1)
    wire.up.faults = wire.down.faults = BAD
    wire.run_until(lambda: len(wire.delivered) == LOGIN_MESSAGES, within=15)

    texts = [f"{number:04}".ljust(random.choice([4, 60, 448, 449, 896, 1500]), ".") for number in range(60)]
    for text in texts:
        wire.client.send(text.encode(), Queue.WEENIE)
        wire.run_until(lambda: False, within=random.choice([0, 0, 0.1, 1]))
    wire.run_until(lambda: len(wire.delivered) == LOGIN_MESSAGES + len(texts), within=60)
    wire.run_until(lambda: False, within=5)

    assert arrived == [text.encode() for text in texts]
    assert wire.delivered[LOGIN_MESSAGES:] == [encode(SystemChat(text=text)) for text in texts]
    assert wire.counters.bad_packets == 0
    assert min(wire.counters.nak_resends + wire.counters.timeout_resends, wire.counters.resend_requests) > 0
