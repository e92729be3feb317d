"""The ways in which a person reaches a server: the in-memory network, or loopback UDP."""

import socket
import time
from contextlib import suppress
from math import inf

from tests.virtual import HOST, PORT, Neighbour


class VirtualLine:
    """Logs the person in to a rig's server. A `sound` line has none of the faults of the rig's network."""

    def __init__(self, rig, person, *, sound=False):
        self.person = person
        self._rig, self._timer = rig, None
        self._socket = Neighbour(rig.network).open(None, self.wake)
        if sound:
            rig.network.sound_ports.add(self._socket.port)
        person.log_in(rig.now)
        self.wake()

    def take(self, way):
        self.person.take(way, self._rig.now)
        self.wake()

    def close(self):
        """As a client that crashes."""
        self._turn_at(inf)
        self._socket.close()

    def wake(self):
        self._turn_at(self._rig.now)

    def _turn_at(self, due):
        if self._timer:
            self._timer.cancel()
        self._timer = self._rig.timers.at(due, self._turn) if due < inf else None

    def _turn(self):
        while arrived := self._socket.receive():
            self.person.receive(arrived[0], self._rig.now)
        for data, port in self.person.poll(self._rig.now):
            self._socket.send(data, (HOST, PORT + port))
        self._turn_at(self.person.deadline)


class UdpLine:
    """Logs the person in to a server on this machine. It plays only during `run_until`."""

    def __init__(self, port, person):
        self.person = person
        self._port = port
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((HOST, 0))
        person.log_in(time.monotonic())

    def take(self, way):
        self.person.take(way, time.monotonic())

    def close(self):
        self._socket.close()

    def run_until(self, condition, within):
        end = time.monotonic() + within
        while not condition():
            now = time.monotonic()
            assert now < end, f"not within {within} s"
            for data, port in self.person.poll(now):
                self._socket.sendto(data, (HOST, self._port + port))
            self._socket.settimeout(min(0.1, max(0.001, self.person.deadline - now)))
            # Windows reports here that an earlier datagram found no listener.
            with suppress(TimeoutError, ConnectionError):
                self.person.receive(self._socket.recv(65535), time.monotonic())
