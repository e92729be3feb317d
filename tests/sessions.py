"""A `Session` with no sockets, and a scripted server in front of it.

    bot = in_world()
    bot.execute(CreateFellowship("Turnips"))
    assert bot.sent() == [FellowshipCreate(name="Turnips", share_xp=True), PingRequest()]
    bot.feed(fellowship(ME))
    assert bot[FellowshipState].current.leader == ME

The server does nothing of its own accord but ack. `sent` and `events` give what is new since they were
last called, and the shortcuts hand over a driver with both empty.
"""

from itertools import count

import pytest

from farm.model.phase import Phase
from farm.runtime.counters import SessionCounters
from farm.runtime.login.lifecycle import Connect, LogOff
from farm.runtime.login.selection import EnterWorld
from farm.runtime.session import OWNERS, Session
from farm.runtime.signals import CommandRefused, Fault, Finished
from farm.transport.fragments import Reassembler, split
from farm.transport.handshake import Credentials
from farm.transport.isaac import key_stream
from farm.transport.packet import FIRST_SEQUENCE, ConnectRequest, Flag, Headers, Packet, parse_packet
from farm.wire import login
from farm.wire.buffer import Direction
from farm.wire.fellowship import Fellow, FellowshipFullUpdate
from farm.wire.message import Message, Queue, decode, encode
from farm.wire.object_parts import Description, Physics
from farm.wire.objects import CreateObject, PlayerCreate, SetState
from farm.wire.option_table import INITIAL_WORDS
from farm.wire.options import PlayerModule
from farm.wire.player import IntProperty, PlayerDescription

CREDENTIALS = Credentials("Bot1", "secret")
ACCOUNT = "bot1"
ME, ALT, ORLA, PELL = range(0x50000001, 0x50000005)
NAMES = {ME: "Edric", ALT: "Lorn", ORLA: "Orla", PELL: "Pell"}
MAX_POLLS_AT_ONE_INSTANT = 100


def roster(*guids, slots=11, deleting=()):
    listed = (login.ListedCharacter(guid=g, name=NAMES[g], greyed_seconds=int(g in deleting)) for g in guids)
    return login.CharacterList(characters=tuple(listed), slots=slots, account=ACCOUNT)


def description(words=INITIAL_WORDS, level=20, **module):
    module = PlayerModule(**{"word1": words.word1, "word2": words.word2, **module})
    return PlayerDescription(ints={IntProperty.LEVEL: level}, module=module, inventory=(), equipped=())


def created(guid=ME):
    what = Description(name=NAMES[guid], class_id=1, item_type=0x10)
    return CreateObject(guid=guid, physics=Physics(state=0), description=what)


def state_set(guid=ME, state=0):
    return SetState(guid=guid, state=state, instance=1, stamp=1)


def fellow(guid, level=20, health=50):
    vitals = dict.fromkeys(("max_health", "max_stamina", "max_mana", "stamina", "mana"), 50)
    return Fellow(name=NAMES.get(guid, "Somebody"), level=level, health=health, **vitals)


def fellowship(leader, *others, **fields):
    members = {guid: fellow(guid) for guid in (leader, *others)}
    flags = {"share_xp": True, "even_split": True, "open": False, "locked": False}
    return FellowshipFullUpdate(
        **{"name": "Turnips", "leader": leader, "members": members, **flags, **fields}
    )


class Peer:
    """The server's end of one connection. Its methods make datagrams; the test decides which arrive."""

    REQUEST = ConnectRequest(
        server_time=3e8, cookie=0xC00C1E, client_id=5, server_seed=0xDEADBEEF, client_seed=0x12345678
    )

    def __init__(self):
        self.latest = FIRST_SEQUENCE - 1
        self._keys = key_stream(self.REQUEST.server_seed)
        self._messages = count()

    def connect_request(self, request=REQUEST):
        return Packet(headers=Headers(connect_request=request)).encode()

    def packet(self, *fragments, **headers):
        self.latest += 1
        packet = Packet(sequence=self.latest, headers=Headers(**headers), fragments=fragments)
        return packet.encode(next(self._keys))

    def fragments(self, data):
        """Takes the next message number."""
        return split(data, next(self._messages), Queue.UI)

    def message(self, data):
        """A datagram for each fragment."""
        return [self.packet(fragment) for fragment in self.fragments(data)]

    def ack(self, sequence):
        return Packet(sequence=self.latest, headers=Headers(ack=sequence)).encode()

    def nak(self, *sequences):
        return Packet(sequence=self.latest, headers=Headers(nak=sequences)).encode()

    def reject(self, *sequences):
        self.latest += 1
        return Packet(sequence=self.latest, headers=Headers(reject=sequences)).encode()


class Driver:
    """Every input is followed by a poll, as in a tick. A `Fault` fails the test unless `faults` is set."""

    def __init__(self, *, owners=OWNERS, faults=False):
        self.counters = SessionCounters()
        self.session = Session(CREDENTIALS, self.counters, owners=owners)
        self.now = 0.0
        self.acking = True
        """Clear it, and the server falls silent."""
        self.packets = []
        """Every packet that the latest connection has sent."""
        self.log = []
        """Every event so far, with its stamp."""
        self.peer = None
        self._faults = faults
        self._outcomes = []
        self._sent, self._events = [], []

    def __getitem__(self, state):
        return self.snapshot[state]

    @property
    def snapshot(self):
        return self.session.snapshot()

    @property
    def phase(self):
        return self.snapshot.phase

    @property
    def generation(self):
        return self.snapshot.generation

    @property
    def ending(self):
        return self.snapshot.ending

    @property
    def hung_up(self):
        """Whether the latest connection has sent Disconnect."""
        return any(packet.flags & Flag.DISCONNECT for packet in self.packets)

    def owner(self, kind):
        return next(owner for owner in self.session.owners if isinstance(owner, kind))

    def sent(self, kind=Message):
        """The new client messages of that kind. Those of other kinds are dropped too."""
        sent, self._sent = self._sent, []
        return [message for message in sent if isinstance(message, kind)]

    def events(self, kind=object):
        """The new events of that kind. Those of other kinds are dropped too."""
        events, self._events = self._events, []
        return [event for event in events if isinstance(event, kind)]

    def forget(self):
        self._sent, self._events = [], []
        return self

    def execute(self, *commands):
        """In one tick. A refusal fails the test."""
        for command in commands:
            self.session.execute(command, self.generation, self.now)
        start = len(self.log)
        self.poll()
        assert not [each.event for each in self.log[start:] if isinstance(each.event, CommandRefused)]
        return self

    def ask(self, command):
        """Execute it as a user does. Returns a list that gets the outcome as soon as there is one."""
        ticket = len(self._outcomes)
        self._outcomes.append([])
        self.session.execute(command, self.generation, self.now, ticket)
        self.poll()
        return self._outcomes[ticket]

    def refusal(self, command, generation=None):
        """The reason given for a command that must be refused, sending and changing nothing."""
        before, sent, start = self.snapshot, len(self._sent), len(self.log)
        self.session.execute(command, self.generation if generation is None else generation, self.now)
        self.poll()
        events = [each.event for each in self.log[start:]]
        assert [type(event) for event in events] == [CommandRefused]
        assert (events[0].command, self._sent[sent:], self.snapshot) == (command, [], before)
        return events[0].reason

    def feed(self, *messages):
        """Server messages, typed or as bytes, in one tick."""
        encoded = (each if isinstance(each, bytes) else encode(each) for each in messages)
        return self.receive(*(datagram for data in encoded for datagram in self.peer.message(data)))

    def receive(self, *datagrams):
        for datagram in datagrams:
            self.session.receive(datagram, self.now)
        return self.poll()

    def wait(self, seconds):
        """Move the clock, polling only at the deadlines that the session names."""
        end, polls = self.now + seconds, 0
        while (deadline := self.session.deadline) <= end:
            polls = polls + 1 if deadline <= self.now else 0
            assert polls < MAX_POLLS_AT_ONE_INSTANT, "the session spins"
            self.now = max(self.now, deadline)
            self.poll()
        self.now = end
        return self

    def poll(self):
        for outgoing in self.session.poll(self.now):
            self._read(parse_packet(outgoing.data).packet)
        connection = self.session.context.connection
        if self.acking and connection and connection.answered:
            self.session.receive(self.peer.ack(self._received), self.now)
        for stamped in self.session.take_events():
            self.log.append(stamped)
            self._events.append(stamped.event)
            if isinstance(stamped.event, Finished):
                self._outcomes[stamped.event.ticket].append(stamped.event.outcome)
            if isinstance(stamped.event, Fault) and not self._faults:
                raise AssertionError(f"{stamped.event.where} raised") from stamped.event.error
        return self

    def _read(self, packet):
        self.packets.append(packet)
        if packet.flags & Flag.ENCRYPTED and packet.sequence > self._received:
            self._received = packet.sequence
            for fragment in packet.fragments:
                if (data := self._reassembler.add(fragment)) is not None:
                    self._sent.append(decode(data, Direction.TO_SERVER))

    def dial(self):
        """Begin a login attempt, which the server has not answered yet."""
        self.peer, self.packets = Peer(), []
        self._received, self._reassembler = FIRST_SEQUENCE - 1, Reassembler()
        self.execute(Connect())
        self.session.socket_opened(self.now)
        return self.poll()

    def connect(self):
        """Up to the end of the handshake, with no roster yet."""
        return self.dial().receive(self.peer.connect_request(), self.peer.packet(time_sync=3e8))

    def choose(self, guid=ME):
        """From the roster until the server has been told which character plays."""
        return self.execute(EnterWorld(guid)).feed(login.EnterWorldReady())

    def enter(self, guid=ME, **described):
        """From the roster into the world. The keywords are those of `description`."""
        self.choose(guid).feed(description(**described), PlayerCreate(guid=guid), created(guid))
        return self.feed(state_set(guid))

    def log_off(self):
        """From the world back to the roster."""
        return self.execute(LogOff()).feed(login.LoggedOff(), roster(ME, ALT))


def at_roster(listed=None, **driver):
    return Driver(**driver).connect().feed(listed or roster(ME, ALT)).forget()


def in_world(**described):
    return at_roster().enter(**described).forget()


def in_phase(phase, **driver):
    """A session that has just come to that phase."""
    match phase:
        case Phase.OFFLINE:
            bot = Driver(**driver)
        case Phase.CONNECTING:
            bot = Driver(**driver).connect()
        case Phase.SELECTING:
            bot = at_roster(**driver)
        case Phase.ENTERING:
            bot = at_roster(**driver).choose()
        case Phase.PORTAL:
            bot = at_roster(**driver).choose().feed(description(), PlayerCreate(guid=ME), created())
        case Phase.IN_WORLD:
            bot = at_roster(**driver).enter()
        case Phase.LOGGING_OFF:
            bot = at_roster(**driver).enter().execute(LogOff())
        case _:
            pytest.fail(f"no way to {phase}")
    assert bot.phase is phase
    return bot.forget()
