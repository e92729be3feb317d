"""Targets with a live connection, whose other end holds the keys and sends whatever it likes.

An input is a script. Its first step picks where the connection starts. Of the others, a single byte picks an
act, a step that begins with `PACKET` is sent with its checksum put right, and any other is a message.
"""

from farm.model.commands.allegiance import Swear
from farm.model.commands.chat import Say
from farm.model.commands.travel import Recall
from farm.model.phase import Phase
from farm.play.owners import PLAYING_OWNERS
from farm.runtime.login.lifecycle import LogOff
from farm.runtime.login.selection import EnterWorld
from farm.runtime.social.fellowship import ReadFellows
from farm.runtime.social.invitations import Recruit
from farm.runtime.social.options import SetOptions
from farm.transport.checksum import MASK, hash32
from farm.transport.packet import HEADER_SIZE, Flag, Headers, Packet, parse_packet
from farm.wire.buffer import Direction, MalformedError
from farm.wire.chat import Talk
from farm.wire.fellowship import FellowshipCreate, FellowshipRecruit
from farm.wire.login import PingResponse
from farm.wire.message import encode
from farm.wire.option_table import Option
from tests import captures, sessions
from tests.farm.sim.script import Stage, login_datagram
from tests.fuzz.formats import sample_messages
from tests.fuzz.mutations import SEPARATOR
from tests.fuzz.targets import Target

PACKET = b"PKT:"
MAX_STEPS = 60

_CHECKSUM_PLACEHOLDER = bytes.fromhex("dd70ddba")
_PHASES = (Phase.IN_WORLD, Phase.CONNECTING, Phase.SELECTING, Phase.ENTERING, Phase.PORTAL, Phase.LOGGING_OFF)
_CLIENT_ACTS = (
    Swear("Orla"),
    Recall("marketplace"),
    Recruit(sessions.ORLA, "Orla"),
    SetOptions({Option.ALLOW_GIVE: False}),
    ReadFellows(),
    Say("hi"),
    LogOff(),
    EnterWorld(sessions.ME),
    0.5,
    12.0,
)
_SERVER_WAITS = (0.1, 1.5, 16.0)
_MESSAGES_PER_SEED = 6
_HEADERS = (
    Headers(ack=3, time_sync=3e8),
    Headers(nak=(2, 3, 900)),
    Headers(reject=(2, 3)),
    Headers(echo_request=1.0, flow=(1, 1)),
    Headers(echo_response=(1.0, 2.0)),
    Headers(cookie=1),
    Headers(connect_request=sessions.Peer.REQUEST),
)


def script(start, *steps):
    return SEPARATOR.join((bytes([start]), *steps))


def steps_of(data):
    start, *steps = data.split(SEPARATOR)
    return sum(start), [step for step in steps if step][:MAX_STEPS]


def in_groups(messages):
    return [messages[at : at + _MESSAGES_PER_SEED] for at in range(0, len(messages), _MESSAGES_PER_SEED)]


def sealed(datagram, next_key):
    """The same packet with the checksum that its receiver expects, if it can be parsed at all."""
    try:
        packet, found = parse_packet(datagram)
    except MalformedError:
        return datagram
    key = next_key() if packet.flags & Flag.ENCRYPTED else 0
    before, checksum, after = datagram[:8], int.from_bytes(datagram[8:12], "little"), datagram[12:]
    header = hash32((before + _CHECKSUM_PLACEHOLDER + after)[:HEADER_SIZE])
    body = (checksum - header & MASK) ^ found
    return before + (header + (body ^ key) & MASK).to_bytes(4, "little") + after


def _packet_seeds():
    fragments = sessions.Peer().fragments(encode(Talk(text="x" * 500)))
    for start in range(3):
        for sequence in (0, 3, 5, 9):
            packets = [Packet(sequence=sequence, headers=each).encode() for each in _HEADERS]
            packets += [
                Packet(sequence=sequence + n, headers=each, fragments=tuple(fragments)).encode(1)
                for n, each in enumerate(_HEADERS)
            ]
            yield script(start, *(PACKET + each for each in packets), b"\x08")


def _session(data):
    """The driver fails if an owner raises or the session spins."""
    start, steps = steps_of(data)
    bot = sessions.in_phase(_PHASES[start % len(_PHASES)], owners=PLAYING_OWNERS)
    for step in steps:
        if step.startswith(PACKET):
            bot.receive(sealed(step.removeprefix(PACKET), lambda: parse_packet(bot.peer.packet()).key))
        elif len(step) > 1:
            bot.feed(step)
        elif isinstance(act := _CLIENT_ACTS[step[0] % len(_CLIENT_ACTS)], float):
            bot.wait(act)
        else:
            bot.ask(act)
    bot.feed(PingResponse()).wait(2.5)
    return bot.snapshot.phase is not Phase.OFFLINE and not bot.counters.malformed_messages


def _session_seeds():
    acts = [bytes([number]) for number in range(len(_CLIENT_ACTS))]
    company = [
        encode(sessions.fellowship(sessions.ME, sessions.PELL)),
        encode(sessions.created(sessions.ORLA)),
    ]
    for number, group in enumerate(in_groups(sample_messages(Direction.TO_CLIENT))):
        act = acts[number % len(acts)]
        yield script(0, *company, act, *group, act)
        yield script(number % len(_PHASES), *group)
    for name in captures.NAMES:
        port = captures.messages(name)[-1].line["client_port"]
        stay = [
            each.data
            for each in captures.messages(name)
            if each.direction is Direction.TO_CLIENT and each.line["client_port"] == port
        ]
        yield script(_PHASES.index(Phase.ENTERING), *stay[4:30], *acts[:6])
    yield from _packet_seeds()


def _server(data):
    start, steps = steps_of(data)
    stage = Stage(group_size=9)
    if start % 3 == 2:
        stage.account("orla", "Orla")
        client = stage.at_roster()
    else:
        client = stage.player("Orla", level=20, arrive=start % 3 == 0)
    witness = stage.recruit("Pell")
    for step in steps:
        if step.startswith(PACKET):
            datagram = sealed(step.removeprefix(PACKET), lambda: next(client.keys))
            for port in (0, 1):
                client.transmit(datagram, port=port)
            stage.server.receive(datagram, ("127.0.0.1", 1), 0, stage.now)
        elif len(step) > 1:
            client.ask(step)
        else:
            stage.wait(_SERVER_WAITS[step[0] % len(_SERVER_WAITS)])
    stage.wait(1)
    # What one client sends must not make the server send another one something unreadable.
    witness.take()
    return witness.character.online


def _server_seeds():
    company = [
        encode(FellowshipCreate(name="Red", share_xp=True)),
        encode(FellowshipRecruit(guid=sessions.ALT)),
    ]
    for group in in_groups(sample_messages(Direction.TO_SERVER)):
        yield script(0, *company, *group, b"\x02")
        yield script(2, *group)
    yield from _packet_seeds()
    yield script(0, PACKET + login_datagram("orla"), PACKET + login_datagram("new"), b"\x01")


SESSION = Target(_session, _session_seeds)
SERVER = Target(_server, _server_seeds)
