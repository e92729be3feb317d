"""Turns a capture file into whole messages."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from farm.tools.capture.frames import LINKS, DamagedCaptureError, Datagram, Endpoint, datagram_in, read_frames
from farm.tools.capture.sessions import KeyBudget, Sessions, Verdict
from farm.tools.capture.survey import Route, Survey, ends
from farm.transport.packet import parse_packet
from farm.wire.buffer import Direction, MalformedError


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


class Decoder:
    """Reads a seekable file twice: to survey it, and to decode it. `summary` is final after `read`."""

    def __init__(self, file: BinaryIO, port: int | None = None) -> None:
        self._file = file
        self._survey = Survey(port)
        self._sessions: dict[Route, Sessions] = {}
        self._key_budget = KeyBudget()
        self.summary = Summary()

    def read(self) -> Iterator[CapturedMessage | BadPacket]:
        """Each message once, in the order of completion. Raises `NotACaptureError`."""
        for _, _, datagram in self._datagrams():
            self._survey.add(datagram)
        for frame, time, datagram in self._datagrams():
            if direction := self._survey.direction(datagram.source, datagram.destination):
                client, server = ends(datagram, direction)
                place = Place(frame, time, direction, client)
                yield from self._read_packet(datagram, Route(client, server.host), place)
        self.summary.incomplete = sum(sessions.unfinished for sessions in self._sessions.values())
        self.summary.undecided_ports = self._survey.undecided_ports()

    def _datagrams(self) -> Iterator[tuple[int, float, Datagram]]:
        number = 0
        try:
            for number, frame in enumerate(read_frames(self._file), 1):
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
            self._sessions[route] = Sessions(self._survey.connect_requests[route], self._key_budget)
        verdict, stream = self._sessions[route].place(parsed, place.direction, place.time)
        if verdict is Verdict.WRONG:
            yield self._bad(place, "its checksum is wrong")
            return
        try:
            for fragment in parsed.packet.fragments:
                if (data := stream.add(fragment)) is not None:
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
