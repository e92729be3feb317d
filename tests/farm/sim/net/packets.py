"""What the tests of the transport send and look for."""

from farm.wire.login import (
    EnterWorldReady,
    EnterWorldRequest,
)

ASK, READY = EnterWorldRequest(), EnterWorldReady()


def headers_of(client, name):
    """The values of one optional header in the packets that have come since the last look."""
    client.stage.wait()
    values = (getattr(arrival.packet.headers, name) for arrival in client.take_packets())
    return [value for value in values if value is not None]


def requests(client, count):
    return [client.datagram(ASK) for _ in range(count)]


def damaged(datagram):
    return datagram[:-1] + bytes([datagram[-1] ^ 1])
