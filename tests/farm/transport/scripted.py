"""A `Connection` on a virtual clock, facing a scripted peer."""

from farm.transport.connection import Connection
from farm.transport.counters import LinkCounters
from farm.transport.packet import Flag, parse_packet
from farm.wire.message import Queue
from tests.sessions import CREDENTIALS, Peer


class Client:
    """A connection, and a record of what it has sent and when."""

    def __init__(self):
        self.now = 0.0
        self.peer = Peer()
        self.counters = LinkCounters()
        self.connection = Connection(CREDENTIALS, self.counters, self.now)
        self.log = []
        self.poll()

    @property
    def failure(self):
        return self.connection.failure

    def poll(self):
        self.log += [(self.now, outgoing) for outgoing in self.connection.poll(self.now)]

    def receive(self, *datagrams):
        messages = [each for datagram in datagrams for each in self.connection.receive(datagram, self.now)]
        self.poll()
        return messages

    def send(self, *messages):
        """Each in a tick of its own."""
        for message in messages:
            self.connection.send(message, Queue.WEENIE)
            self.poll()

    def wait(self, seconds):
        end = self.now + seconds
        while (deadline := self.connection.deadline) <= end:
            assert deadline > self.now, "a poll left its deadline behind"
            self.now = deadline
            self.poll()
        self.now = end

    def parsed(self, flag):
        return [each for _, out in self.log if (each := parse_packet(out.data)).packet.flags & flag]

    def packets(self, flag):
        return [each.packet for each in self.parsed(flag)]

    def times(self, flag):
        return [round(at, 2) for at, out in self.log if parse_packet(out.data).packet.flags & flag]

    def resent(self):
        return [packet.sequence for packet in self.packets(Flag.RETRANSMISSION)]

    def naks(self):
        return [packet.headers.nak for packet in self.packets(Flag.NAK)]

    def acks(self):
        return [packet.headers.ack for packet in self.packets(Flag.ACK)]


def one(peer, data):
    (datagram,) = peer.message(data)
    return datagram


def flipped(datagram, offset):
    return datagram[:offset] + bytes([datagram[offset] ^ 0x10]) + datagram[offset + 1 :]
