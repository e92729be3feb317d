"""Reads datagrams as they leave either end, before any is lost, and notes what the judge needs."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from farm.transport.fragments import Reassembler
from farm.transport.packet import Flag, parse_packet
from farm.wire.buffer import Direction
from farm.wire.login import EnterWorld
from farm.wire.message import decode, identify, read_body, read_header
from farm.wire.movement import AutonomousPosition, MoveToState, UpdatePosition
from farm.wire.objects import CreateObject, SetState
from farm.wire.position import Position

_IS_DOOR, _ETHEREAL = 0x1000, 0x4


class Report(NamedTuple):
    at: float
    position: Position
    running: bool | None = None
    """For a MoveToState, whether it holds a key that moves the character."""


class Stretch(NamedTuple):
    """From a login or a teleport to the next. `start` is where the server put the character."""

    start: Report
    teleported: bool
    reports: list[Report]


@dataclass
class Track:
    """All that one character has sent."""

    stretches: list[Stretch] = field(default_factory=list)
    datagrams: list[float] = field(default_factory=list)


class DoorRecord(NamedTuple):
    position: Position
    changes: list[tuple[float, bool]]
    """When the server said so, and whether a body can pass."""

    def is_open(self, at):
        return next((passable for since, passable in reversed(self.changes) if since <= at), False)


class _Line:
    """One client's connection."""

    def __init__(self):
        self.guid = None
        self.by_teleport_stamp = {}
        self._reassemblers = defaultdict(Reassembler)

    def messages(self, packet, direction):
        fragments = () if packet.flags & Flag.RETRANSMISSION else packet.fragments
        return filter(None, map(self._reassemblers[direction].add, fragments))


class Wiretap:
    def __init__(self):
        self.tracks = defaultdict(Track)
        """By the character's guid."""
        self.doors = {}
        self._lines = {}

    def from_client(self, datagram, port, now):
        packet = parse_packet(datagram).packet
        if packet.headers.login:
            self._lines[port] = _Line()
        if (line := self._lines.get(port)) is None:
            return
        for data in line.messages(packet, Direction.TO_SERVER):
            header = read_header(data, Direction.TO_SERVER)
            if header.message_type is EnterWorld:
                line.guid, line.by_teleport_stamp = read_body(data, header).guid, {}
            elif header.message_type in {AutonomousPosition, MoveToState}:
                sent = read_body(data, header)
                running = bool(sent.forward or sent.sidestep) if isinstance(sent, MoveToState) else None
                line.by_teleport_stamp[sent.stamps.teleport].reports.append(
                    Report(now, sent.position, running)
                )
        if line.guid:
            self.tracks[line.guid].datagrams.append(now)

    def from_server(self, datagram, port, now):
        if (line := self._lines.get(port)) is None:
            return
        for data in line.messages(parse_packet(datagram).packet, Direction.TO_CLIENT):
            kind, offset = identify(data)
            about = int.from_bytes(data[offset : offset + 4], "little")
            if kind is CreateObject:
                self._created(line, decode(data, Direction.TO_CLIENT), now)
            elif kind is SetState and about in self.doors:
                state = decode(data, Direction.TO_CLIENT).state
                self.doors[about].changes.append((now, bool(state & _ETHEREAL)))
            elif kind is UpdatePosition and about == line.guid:
                update = decode(data, Direction.TO_CLIENT)
                self._placed(line, update.teleport_stamp, Report(now, update.position))

    def _created(self, line, message, now):
        physics = message.physics
        if message.guid == line.guid:
            self._placed(line, physics.stamps.teleport, Report(now, physics.position))
        elif message.description.behaviour & _IS_DOOR:
            door = self.doors.setdefault(message.guid, DoorRecord(physics.position, []))
            door.changes.append((now, bool(physics.state & _ETHEREAL)))

    def _placed(self, line, teleport_stamp, start):
        if teleport_stamp not in line.by_teleport_stamp:
            stretch = Stretch(start, teleported=bool(line.by_teleport_stamp), reports=[])
            line.by_teleport_stamp[teleport_stamp] = stretch
            self.tracks[line.guid].stretches.append(stretch)
