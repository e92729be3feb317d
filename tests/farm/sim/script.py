"""A scripted client on a virtual clock. It does only what a test tells it to, apart from acking."""

from itertools import count
from typing import NamedTuple

from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.world.geography import LANDBLOCK_METRES, START
from farm.transport.fragments import Reassembler, split
from farm.transport.isaac import key_stream
from farm.transport.packet import NO_HEADERS, Flag, Headers, Packet, parse_packet
from farm.wire.buffer import Direction, Writer
from farm.wire.chat import SystemChat, WeenieError
from farm.wire.login import CharacterError, EnterWorld, LoginComplete, LoginRequest, LogOffRequest
from farm.wire.message import Queue, encode, read_body, read_header
from farm.wire.movement import AutonomousPosition, ReportStamps
from farm.wire.option_table import Option
from farm.wire.position import Position

PASSWORD = "turnip"
NAMES = ("Orla", "Pell", "Ivo", "Kell")
MOMENT = 0.1
"""Long enough for any reply, and short of every timer."""


class Arrival(NamedTuple):
    time: float
    port: int
    packet: Packet
    key: int
    size: int


def login_datagram(account, password=PASSWORD, **fields):
    writer = Writer(Direction.TO_SERVER)
    LoginRequest(account=account, password=password, **fields).write(writer)
    return Packet(headers=Headers(login=bytes(writer.data))).encode()


class Stage:
    """A server, its clients and the time. Unless a `group_size` is given, nobody sees anybody else."""

    def __init__(self, server=None, **settings):
        self.server = server or Server(Settings(**{"group_size": 1} | settings))
        self.world = self.server.world
        self.operator = self.server.operator
        self.clients = {}
        self._ports = count(40000)

    @property
    def now(self):
        return self.server.now

    def wait(self, seconds=MOMENT):
        self.wait_until(self.now + seconds)

    def wait_until(self, end):
        while (deadline := self.server.deadline) is not None and deadline <= end:
            for data, destination, port in self.server.poll(deadline):
                if destination in self.clients:
                    self.clients[destination].receive(data, port)
        assert self.server.poll(end) == [], "the deadline hid some work"

    def client(self, account="orla", host="127.0.0.1", port=None):
        client = Client(self, account, (host, port or next(self._ports)))
        self.clients[client.address] = client
        return client

    def account(self, login, *names, **fields):
        account = self.world.add_account(login, PASSWORD, **fields)
        for name in names:
            self.world.add_character(account, name)
        return account

    def at_roster(self, account="orla"):
        """A connected client that has read everything so far."""
        client = self.client(account)
        client.connect()
        client.take()
        return client

    def player(self, name="Orla", *, level=1, on=(), off=(), played=False, arrive=True, at=None, **outfit):
        """A client in the world with a new account and character, that has read everything so far."""
        character = self.world.add_character(self.account(name), name, level=level, played=played, **outfit)
        character.position = at or character.position
        for option in (*on, *off):
            character.options = character.options.setting(option, on=option in on)
        client = self.at_roster(character.account.login)
        client.enter(character)
        if arrive:
            client.ask(LoginComplete())
        return client

    def gathering(self, *metres_east):
        """Orla, Pell, Ivo and Kell, as far as there are places for them. They have read everything so far."""
        clients = [
            self.player(name, at=east(metres)) for name, metres in zip(NAMES, metres_east, strict=False)
        ]
        for client in clients:
            client.take()
        return clients

    def recruit(self, name, *, asks=False, **fields):
        """A player that does not ignore fellowship requests. Unless it `asks`, it accepts them at once."""
        on = () if asks else (Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS,)
        return self.player(name, on=on, off=(Option.IGNORE_FELLOWSHIP_REQUESTS,), **fields)


class Client:
    def __init__(self, stage, account, address):
        self.stage = stage
        self.account = account
        self.address = address
        self.acking = True
        self.handshake = None
        self.character = None
        self.arrivals = []
        self.headers = []
        """The header of each message, in order."""
        self.sequences = count(2)
        self.message_numbers = count(1)
        self.keys = None
        self._reassembler = Reassembler()
        self._complete = {}
        self._unread = []

    @property
    def guid(self):
        return self.character.guid

    def receive(self, data, port):
        packet, key = parse_packet(data)
        self.arrivals.append(Arrival(self.stage.now, port, packet, key, len(data)))
        if packet.headers.connect_request:
            self.handshake = packet.headers.connect_request
            self.keys = key_stream(self.handshake.client_seed)
        if packet.headers.ack is not None and self.acking and self.handshake:
            self.send_clear(Headers(ack=1))
        if packet.flags & Flag.RETRANSMISSION:
            return
        for fragment in packet.fragments:
            if message := self._reassembler.add(fragment):
                self._complete[fragment.sequence] = message
        while message := self._complete.pop(len(self.headers), None):
            self.headers.append(read_header(message, Direction.TO_CLIENT))
            self._unread.append(message)

    def take_bytes(self):
        """The messages that have come since the last call."""
        unread, self._unread = self._unread, []
        return unread

    def take(self):
        return [read_body(data, read_header(data, Direction.TO_CLIENT)) for data in self.take_bytes()]

    def take_packets(self):
        arrivals, self.arrivals = self.arrivals, []
        return arrivals

    def transmit(self, *datagrams, port=0):
        for datagram in datagrams:
            self.stage.server.receive(datagram, self.address, port, self.stage.now)

    def send_clear(self, headers=NO_HEADERS, **fields):
        self.transmit(Packet(id=self.handshake.client_id, headers=headers, **fields).encode())

    def numbered(self, *fragments, **fields):
        """The next encrypted packet, unsent."""
        packet = Packet(
            sequence=next(self.sequences), id=self.handshake.client_id, fragments=fragments, **fields
        )
        return packet.encode(next(self.keys))

    def fragments(self, message):
        data = message if isinstance(message, bytes) else encode(message)
        return split(data, next(self.message_numbers), Queue.WEENIE)

    def datagram(self, message):
        """The packet for a short message, unsent."""
        return self.numbered(*self.fragments(message))

    def send(self, *messages):
        for message in messages:
            self.transmit(*map(self.numbered, self.fragments(message)))

    def ask(self, *messages):
        """Send, wait a moment, and return what has come."""
        self.send(*messages)
        self.stage.wait()
        return self.take()

    def request_login(self, password=PASSWORD, **fields):
        self.transmit(login_datagram(self.account, password, **fields))
        return self.ask()

    def send_cookie(self, port=1):
        self.transmit(Packet(sequence=1, headers=Headers(cookie=self.handshake.cookie)).encode(), port=port)

    def connect(self):
        assert self.request_login() == []
        self.send_cookie()
        self.stage.wait()

    def enter(self, character):
        self.character = character
        return self.ask(EnterWorld(guid=character.guid, account=self.account))

    def log_off(self):
        self.send(LogOffRequest(guid=self.guid))
        self.stage.wait(self.stage.server.settings.logoff_seconds + MOMENT)
        return self.take()

    def walk_to(self, place, **fields):
        return self.ask(AutonomousPosition(position=place, stamps=ReportStamps(), **fields))

    def disconnect(self):
        self.send_clear(flags=Flag.DISCONNECT)


def east(metres, height=0.0):
    """A place so far east of the start."""
    landblocks, x = divmod(START.origin[0] + metres, LANDBLOCK_METRES)
    return Position(cell=START.cell + (int(landblocks) << 24), origin=(x, 7.0, height))


def codes(messages):
    return [message.error for message in messages if isinstance(message, WeenieError)]


def kinds(messages):
    return [type(message) for message in messages]


def only(kind, messages):
    (message,) = (message for message in messages if isinstance(message, kind))
    return message


def error(code):
    return CharacterError(error=code)


def texts(messages):
    return [message.text for message in messages if isinstance(message, SystemChat)]
