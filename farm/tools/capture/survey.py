"""Takes a first look at a whole capture: which ends are servers, and which keys it holds."""

from collections import defaultdict
from typing import NamedTuple

from farm.tools.capture.frames import Datagram, Endpoint
from farm.transport.packet import ConnectRequest, Flag, Packet, parse_packet
from farm.wire.buffer import Direction, MalformedError
from farm.wire.message import GAME_ACTION, GAME_EVENT


class Route(NamedTuple):
    """A client and its server's host. The server's port is left out, since it uses two."""

    client: Endpoint
    server_host: str


class _Sign(NamedTuple):
    """Something that travels only one way, and where the server's other port then lies."""

    direction: Direction
    other_port: int


_HANDSHAKE_SIGNS = {
    Flag.LOGIN_REQUEST: _Sign(Direction.TO_SERVER, +1),
    Flag.CONNECT_REQUEST: _Sign(Direction.TO_CLIENT, +1),
    Flag.CONNECT_RESPONSE: _Sign(Direction.TO_SERVER, -1),
}
_OPCODE_SIGNS = {
    GAME_ACTION.to_bytes(4, "little"): _Sign(Direction.TO_SERVER, +1),
    GAME_EVENT.to_bytes(4, "little"): _Sign(Direction.TO_CLIENT, -1),
}


def ends(datagram: Datagram, direction: Direction) -> tuple[Endpoint, Endpoint]:
    """The client and the server."""
    if direction is Direction.TO_SERVER:
        return datagram.source, datagram.destination
    return datagram.destination, datagram.source


class Survey:
    """Learns from every datagram. `port` is a server's first port, for where the traffic gives no sign."""

    def __init__(self, port: int | None) -> None:
        self._given_ports = () if port is None else (port, port + 1)
        self._servers: set[Endpoint] = set()
        self._game_traffic: set[tuple[Endpoint, Endpoint]] = set()
        self.routes: set[Route] = set()
        self.connect_requests: defaultdict[Route, list[ConnectRequest]] = defaultdict(list)

    def add(self, datagram: Datagram) -> None:
        try:
            packet, key = parse_packet(datagram.payload)
        except MalformedError:
            return
        sound = key == 0
        if not sound and not packet.fragments:
            return
        self._game_traffic.add((datagram.source, datagram.destination))
        sign = _HANDSHAKE_SIGNS.get(packet.flags) if sound else None
        if (sign := sign or _opcode_sign(packet)) is None:
            return
        client, server = ends(datagram, sign.direction)
        route = Route(client, server.host)
        self.routes.add(route)
        self._servers |= {server, Endpoint(server.host, server.port + sign.other_port)}
        if sound and (request := packet.headers.connect_request):
            self.connect_requests[route].append(request)

    def direction(self, source: Endpoint, destination: Endpoint) -> Direction | None:
        """Tell which way traffic goes, or None if it is not known to be a server's."""
        to_server, to_client = self._is_server(destination), self._is_server(source)
        if to_server and to_client:
            to_server = Route(source, destination.host) in self.routes
            to_client = Route(destination, source.host) in self.routes
        if to_server == to_client:
            return None
        return Direction.TO_SERVER if to_server else Direction.TO_CLIENT

    def undecided_ports(self) -> list[int]:
        """The ports of traffic that looks like the game's, but whose server cannot be told."""
        undecided = (pair for pair in self._game_traffic if self.direction(*pair) is None)
        return sorted({end.port for pair in undecided for end in pair})

    def _is_server(self, end: Endpoint) -> bool:
        return end in self._servers or end.port in self._given_ports


def _opcode_sign(packet: Packet) -> _Sign | None:
    opcodes = (fragment.data[:4] for fragment in packet.fragments if fragment.part == 0)
    return next((_OPCODE_SIGNS[opcode] for opcode in opcodes if opcode in _OPCODE_SIGNS), None)
