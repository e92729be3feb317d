"""Turns a capture file into whole messages."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from farm.config import limits
from farm.config.limits import Tally
from farm.tools.capture.frames import (
    LINKS,
    DamagedCaptureError,
    Datagram,
    Endpoint,
    Read,
    datagram_in,
    read_frames,
)
from farm.tools.capture.sessions import Budget, Sessions, Verdict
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
    """Learns from a whole capture which ends are servers, and which keys it holds.

    `port` is a server's first port, for where the traffic gives no sign.
    """

    def __init__(self, port: int | None) -> None:
        self._given_ports = () if port is None else (port, port + 1)
        self._servers: set[Endpoint] = set()
        self._game_traffic: set[tuple[Endpoint, Endpoint]] = set()
        self.routes: set[Route] = set()
        self.connect_requests: defaultdict[Route, list[ConnectRequest]] = defaultdict(list)
        self._handshakes = Tally(limits.HANDSHAKES)

    def add(self, datagram: Datagram) -> bool:
        """Learn from a datagram, and tell whether it looks like the game's. Raises `LimitError`."""
        try:
            packet, key = parse_packet(datagram.payload)
        except MalformedError:
            return False
        sound = key == 0
        if not sound and not packet.fragments:
            return False
        self._game_traffic.add((datagram.source, datagram.destination))
        limits.CONVERSATIONS.check(len(self._game_traffic))
        sign = _HANDSHAKE_SIGNS.get(packet.flags) if sound else None
        if (sign := sign or _opcode_sign(packet)) is None:
            return True
        client, server = ends(datagram, sign.direction)
        route = Route(client, server.host)
        self.routes.add(route)
        self._servers |= {server, Endpoint(server.host, server.port + sign.other_port)}
        if sound and (request := packet.headers.connect_request):
            self._handshakes.add()
            self.connect_requests[route].append(request)
        return True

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


class Place(NamedTuple):
    """Where in a capture something was seen. Frames count from 1."""

    frame: int
    time: float
    direction: Direction
    client: Endpoint


@dataclass(frozen=True)
class CapturedMessage:
    """A message, at the frame that completes it."""

    place: Place
    sequence: int
    queue: int
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class BadPacket:
    """A packet that cannot be used. The reason gives no size: the packet may hold a password."""

    place: Place
    reason: str


@dataclass
class Summary:
    """What became of a capture."""

    frames: int = 0
    verified: int = 0
    unverifiable: int = 0
    bad: int = 0
    messages: int = 0
    incomplete: int = 0
    damage: str | None = None
    """Why the file could not be read to its end."""
    undecided_ports: list[int] = field(default_factory=list)
    unknown_link_types: set[int] = field(default_factory=set)

    @property
    def packets(self) -> int:
        return self.verified + self.unverifiable + self.bad


class _Pipe:
    """Copies a pipe to a file as far as it is read, and refuses one that goes on without game traffic."""

    def __init__(self, source: BinaryIO, copy: BinaryIO) -> None:
        self._source, self._copy = source, copy
        self._bytes = Tally(limits.PIPED_BYTES)
        self._other_bytes = self._other_reads = 0

    def read(self, size: int) -> bytes:
        data = self._source.read(size)
        self._bytes.add(len(data))
        self._other_bytes += len(data)
        self._other_reads += 1
        limits.PIPED_OTHER_BYTES.check(self._other_bytes)
        limits.PIPED_OTHER_RECORDS.check(self._other_reads // 2)  # a record's header, then its content
        self._copy.write(data)
        return data

    def note_game_traffic(self) -> None:
        self._other_bytes = self._other_reads = 0


class Decoder:
    """Reads a capture twice: to survey it, and to decode it. `summary` is final after `read`."""

    def __init__(self, file: BinaryIO, port: int | None = None) -> None:
        self._file = file
        self._survey = Survey(port)
        self._sessions: dict[Route, Sessions] = {}
        self._budget = Budget()
        self.summary = Summary()

    def read(self) -> Iterator[CapturedMessage | BadPacket]:
        """Each message once, in the order of completion. Raises `NotACaptureError` or `LimitError`."""
        with ExitStack() as resources:
            file, pipe = self._file, None
            if not file.seekable():
                # The copy can hold passwords. It has no name, and only its owner could open it.
                file = resources.enter_context(tempfile.TemporaryFile())
                pipe = _Pipe(self._file, file)
            for _, _, datagram in self._datagrams((pipe or file).read):
                if self._survey.add(datagram) and pipe:
                    pipe.note_game_traffic()
            file.seek(0)
            yield from self._decode(file)

    def _decode(self, file: BinaryIO) -> Iterator[CapturedMessage | BadPacket]:
        for frame, time, datagram in self._datagrams(file.read):
            if direction := self._survey.direction(datagram.source, datagram.destination):
                client, server = ends(datagram, direction)
                place = Place(frame, time, direction, client)
                yield from self._read_packet(datagram, Route(client, server.host), place)
        self.summary.incomplete = sum(sessions.unfinished for sessions in self._sessions.values())
        self.summary.undecided_ports = self._survey.undecided_ports()

    def _datagrams(self, read: Read) -> Iterator[tuple[int, float, Datagram]]:
        number = 0
        try:
            for number, frame in enumerate(read_frames(read), 1):
                self.summary.frames = number
                if frame.link_type not in LINKS:
                    self.summary.unknown_link_types.add(frame.link_type)
                elif datagram := datagram_in(frame):
                    yield number, frame.time, datagram
        except DamagedCaptureError as error:
            self.summary.damage = f"{error} after frame {number}" if number else f"{error} before any frame"

    def _read_packet(
        self, datagram: Datagram, route: Route, place: Place
    ) -> Iterator[CapturedMessage | BadPacket]:
        try:
            parsed = parse_packet(datagram.payload)
        except MalformedError:
            # From a stranger, it is other traffic that happens to use the port.
            if route in self._sessions or route in self._survey.routes:
                yield self._bad(place, "the capture cut it short" if datagram.cut else "it is malformed")
            return
        if route not in self._sessions:
            self._sessions[route] = Sessions(self._survey.connect_requests[route], self._budget)
            limits.CONVERSATIONS.check(len(self._sessions))
        verdict, stream = self._sessions[route].place(parsed, place.direction, place.time)
        if verdict is Verdict.WRONG:
            yield self._bad(place, "its checksum is wrong")
            return
        try:
            for fragment in parsed.packet.fragments:
                if (data := stream.add(fragment, self._budget)) is not None:
                    self.summary.messages += 1
                    yield CapturedMessage(place, fragment.sequence, fragment.queue, data)
        except MalformedError:
            yield self._bad(place, "a fragment does not fit its message")
            return
        if verdict is Verdict.VERIFIED:
            self.summary.verified += 1
        else:
            self.summary.unverifiable += 1

    def _bad(self, place: Place, reason: str) -> BadPacket:
        self.summary.bad += 1
        return BadPacket(place, reason)
