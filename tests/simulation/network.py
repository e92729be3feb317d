"""The in-memory network, with the faults that a `Link` does not have."""

import zlib
from random import Random

from farm.transport.packet import Flag
from tests.virtual import MemoryNetwork

UP, DOWN = "up", "down"
_JUST = 3.0


class StormyNetwork(MemoryNetwork):
    """`digest` covers every datagram that was delivered to a client, and when."""

    def __init__(self, clock, faults, seed):
        super().__init__(clock, faults, seed)
        self.corruption = 0.0
        self.outages = []
        """Each is a direction and a port, or None for all ports."""
        self.to_lose = {UP: 0, DOWN: 0}
        self.hung_up = set()
        """The ports that sent a Disconnect just after hearing from the server, whether or not it arrived."""
        self._heard_at = {}
        self.digest = 0
        self._random = Random(f"network {seed}")

    def carry_up(self, data, port, address):
        assert port in self.sockets, "a closed socket was used"
        if data[5] == Flag.DISCONNECT >> 8 and self.clock.time <= self._heard_at.get(port, 0) + _JUST:
            self.hung_up.add(port)
        if data := self._weathered(data, UP, port):
            super().carry_up(data, port, address)

    def deliver(self, data, port, source):
        if data := self._weathered(data, DOWN, port):
            self._heard_at[port] = self.clock.time
            self.digest = zlib.crc32(data, self.digest ^ int(self.clock.time * 1000) & 0xFFFFFFFF)
            super().deliver(data, port, source)

    def _weathered(self, data, direction, port):
        if self.outages and ((direction, None) in self.outages or (direction, port) in self.outages):
            return None
        if self.to_lose[direction]:
            self.to_lose[direction] -= 1
            return None
        if self.corruption and self._random.random() < self.corruption:
            # One byte, since the protocol's checksum is a sum and two changes can cancel out.
            at = self._random.randrange(len(data))
            flipped = data[:at] + bytes([data[at] ^ self._random.randrange(1, 256)]) + data[at + 1 :]
            return self._random.choice([flipped, flipped, data[:at]])
        return data
