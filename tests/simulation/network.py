"""The in-memory network, with the faults that a `Link` does not have."""

import zlib
from random import Random

from farm.transport.packet import Flag
from tests.virtual import MemoryNetwork

UP, DOWN = "up", "down"
_JUST, _OF_LATE = 3.0, 20.0


class StormyNetwork(MemoryNetwork):
    """`digest` covers every datagram that was delivered to a client, and when."""

    def __init__(self, clock, faults, seed):
        super().__init__(clock, faults, seed)
        self.corruption = 0.0
        self.outages = []
        """Each is a direction and a port, or None for all ports."""
        self.to_lose = {UP: 0, DOWN: 0}
        self.unheard = set()
        """The ports whose Disconnect was lost on a link that they had no reason to doubt."""
        self._heard_at, self._recovered_at, self._disconnected = {}, {}, set()
        self.digest = 0
        self._random = Random(f"network {seed}")

    def carry_up(self, data, port, address):
        assert port in self.sockets, "a closed socket was used"
        flags, now, under_way = int.from_bytes(data[4:8], "little"), self.clock.time, len(self.up)
        if flags & (Flag.NAK | Flag.RETRANSMISSION):
            self._recovered_at[port] = now
        if weathered := self._weathered(data, UP, port):
            super().carry_up(weathered, port, address)
        if flags == Flag.DISCONNECT and port not in self._disconnected:
            if weathered == data and len(self.up) > under_way:
                self._disconnected.add(port)
                self.unheard.discard(port)
            elif self._recovered_at.get(port, 0) + _OF_LATE <= now <= self._heard_at.get(port, 0) + _JUST:
                self.unheard.add(port)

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
