"""ACE's recorded packets, fed to a real session. What it must hold comes from the .jsonl files.

The session's clock stands still: the recorded clients dawdle on purpose, and ACE's acks count their packets.
"""

from collections import deque

import pytest

from farm.model.phase import Phase
from farm.runtime.counters import SessionCounters
from farm.runtime.login.lifecycle import Connect, LogOff
from farm.runtime.login.refusals import for_boot, for_error
from farm.runtime.login.selection import CreateCharacter, EnterWorld, SelectionState
from farm.runtime.session import Session
from farm.runtime.signals import CommandRefused, Fault
from farm.runtime.social.confirmations import Answer, ConfirmationsState
from farm.runtime.social.fellowship import FellowshipState
from farm.runtime.social.options import OptionsState
from farm.runtime.world.character import CharacterState
from farm.transport.handshake import Credentials
from farm.wire.buffer import Direction
from farm.wire.login import AccountBoot
from farm.wire.object_parts import HIDDEN
from farm.wire.option_table import INITIAL_WORDS
from farm.wire.player import IntProperty
from tests import captures

IN_FULL = [name for name in captures.NAMES if name < "30"]
"""The lines of the later recordings leave the options out."""
CLIENTS = [(name, client) for name in IN_FULL for client in captures.index_entry(name)["clients"]]
NOBODY = {"guid": 0, "level": None, "words": INITIAL_WORDS, "fellowship": None, "questions": frozenset()}
FLAGS = ("name", "leader", "share_xp", "open", "locked")


def observed(snapshot):
    characters, current = snapshot[SelectionState].characters, snapshot[FellowshipState].current
    return {
        "phase": snapshot.phase,
        "roster": characters and tuple((each.guid, each.name) for each in characters),
        "guid": snapshot.guid,
        "level": snapshot[CharacterState].level,
        "words": snapshot[OptionsState].words,
        "fellowship": current
        and {flag: getattr(current, flag) for flag in FLAGS}
        | {"members": {guid: (each.name, each.level) for guid, each in current.members.items()}},
        "questions": {
            (each.kind, each.context, each.text) for each in snapshot[ConfirmationsState].questions
        },
    }


class Replay:
    """`facts` is what the recorded lines say, by way of `READERS`. It is compared after every frame."""

    def __init__(self, capture, client):
        port = client["client_port"]
        recorded = [each for each in captures.messages(capture) if each.line["client_port"] == port]
        self.datagrams = [each for each in captures.datagrams(capture) if each.client_port == port]
        self.from_server = sorted(
            (each for each in recorded if each.direction is Direction.TO_CLIENT),
            key=lambda each: each.line["frag_seq"],
        )
        self.from_client = deque(each.line for each in recorded if each.direction is Direction.TO_SERVER)
        self.counters = SessionCounters()
        self.session = Session(Credentials(client["account"], client["password"]), self.counters)
        self.facts = {"phase": Phase.CONNECTING, "roster": None, **NOBODY}
        self.delivered = []
        self.chosen = 0

    def run(self):
        self.execute(Connect())
        self.session.socket_opened(0)
        self.tap(self.session.context.connection)
        for datagram in self.datagrams:
            self.session.context.unix_offset = datagram.time
            start = len(self.delivered)
            if datagram.direction is Direction.TO_CLIENT:
                self.session.receive(datagram.payload, 0)
            for recorded in self.from_server[start : len(self.delivered)]:
                self.note("server", recorded.line)
            while self.from_client and self.from_client[0]["frame"] <= datagram.frame:
                self.note("client", self.from_client.popleft())
            self.session.poll(0)
            assert not [e for e in self.session.take_events() if isinstance(e.event, Fault | CommandRefused)]
            assert observed(self.session.snapshot()) == self.facts, f"after frame {datagram.frame}"
        return self

    def tap(self, connection):
        receive = connection.receive

        def receive_and_keep(datagram, now):
            messages = receive(datagram, now)
            self.delivered += messages
            return messages

        connection.receive = receive_and_keep

    def execute(self, command):
        self.session.execute(command, self.session.context.generation, 0)

    def note(self, sender, line):
        if reader := READERS.get((sender, line["name"])):
            reader(self, line["fields"])

    def move(self, start, end):
        if self.facts["phase"] is start:
            self.facts["phase"] = end

    def is_own(self, fields):
        return fields["guid"] == self.facts["guid"]


READERS = {}


def reads(sender, *names):
    def register(reader):
        READERS.update({(sender, name): reader for name in names})
        return reader

    return register


@reads("client", "CharacterEnterWorldRequest")
def entry_begins(replay, _):
    if replay.facts["phase"] is Phase.SELECTING:
        named = (
            line["fields"]["guid"] for line in replay.from_client if line["name"] == "CharacterEnterWorld"
        )
        replay.chosen = next(named, replay.facts["roster"][0][0])
        replay.execute(EnterWorld(replay.chosen))
        replay.facts["phase"] = Phase.ENTERING


@reads("client", "CharacterCreate")
def creation_begins(replay, fields):
    replay.execute(CreateCharacter(fields["name"]))


@reads("client", "CharacterLogOff")
def logoff_begins(replay, _):
    replay.execute(LogOff())
    replay.facts["phase"] = Phase.LOGGING_OFF


@reads("client", "ConfirmationResponse")
def answered(replay, fields):
    question = replay.session.snapshot()[ConfirmationsState].question(fields["type"])
    if question and question.context == fields["context"]:
        replay.execute(Answer(question, accept=bool(fields["accepted"])))
    closed(replay, fields)


@reads("server", "CharacterConfirmationDone")
def closed(replay, fields):
    replay.facts["questions"] = {
        q for q in replay.facts["questions"] if q[:2] != (fields["type"], fields["context"])
    }


@reads("server", "CharacterConfirmationRequest")
def asked(replay, fields):
    replay.facts["questions"] |= {(fields["type"], fields["context"], fields["text"])}


@reads("server", "CharacterList")
def listed(replay, fields):
    replay.facts["roster"] = tuple((each["guid"], each["name"]) for each in fields["characters"])
    replay.move(Phase.CONNECTING, Phase.SELECTING)


@reads("server", "CharacterCreateOrRestoreResponse")
def made(replay, fields):
    if fields["code"] == 1 and (entry := (fields["guid"], fields["name"])) not in replay.facts["roster"]:
        replay.facts["roster"] += (entry,)


@reads("server", "CharacterEnterWorldServerReady")
def ready(replay, _):
    replay.facts["guid"] = replay.chosen


@reads("server", "CharacterError")
def refused(replay, fields):
    if replay.facts["phase"] is Phase.CONNECTING or fields["error_name"] == "Logon":
        ended(replay, fields)
    else:
        replay.facts.update(phase=Phase.SELECTING, guid=0)


@reads("server", "AccountBoot", "AccountBanned")
def ended(replay, _):
    replay.facts.update(NOBODY, phase=Phase.OFFLINE, roster=None)


@reads("server", "CharacterLogOff")
def logged_off(replay, _):
    replay.facts.update(NOBODY, phase=Phase.SELECTING, roster=None)


@reads("server", "PlayerDescription")
def described(replay, fields):
    replay.facts.update(level=fields["level"], words=(fields["options1"], fields["options2"]))


@reads("server", "PrivateUpdatePropertyInt")
def property_changed(replay, fields):
    if fields["property"] == IntProperty.LEVEL:
        replay.facts["level"] = fields["value"]


@reads("server", "ObjectCreate")
def appeared(replay, fields):
    if replay.is_own(fields):
        replay.move(Phase.ENTERING, Phase.PORTAL)


@reads("server", "PlayerTeleport")
def teleported(replay, _):
    replay.move(Phase.IN_WORLD, Phase.PORTAL)


@reads("server", "SetState")
def arrived(replay, fields):
    if replay.is_own(fields) and not fields["state"] & HIDDEN:
        replay.move(Phase.PORTAL, Phase.IN_WORLD)


@reads("server", "FellowshipFullUpdate")
def fellowship_listed(replay, fields):
    members = {each["guid"]: (each["name"], each["level"]) for each in fields["members"]}
    replay.facts["fellowship"] = {flag: fields[flag] for flag in FLAGS} | {"members": members}


@reads("server", "FellowshipUpdateFellow")
def fellow_changed(replay, fields):
    # For a return to a locked fellowship, the full update right behind it is what counts.
    known = replay.facts["fellowship"]
    if known and (fields["guid"] in known["members"] or not known["locked"]):
        known["members"][fields["guid"]] = (fields["name"], fields["level"])


@reads("server", "FellowshipQuit", "FellowshipDismiss", "FellowshipDisband")
def fellow_left(replay, fields):
    if not fields or replay.is_own(fields):
        replay.facts["fellowship"] = None
    elif replay.facts["fellowship"]:
        replay.facts["fellowship"]["members"].pop(fields["guid"], None)


def test_every_kind_of_line_that_is_read_here_occurs():
    senders = {Direction.TO_CLIENT: "server", Direction.TO_SERVER: "client"}
    lines = {
        (senders[each.direction], each.line["name"])
        for name in captures.NAMES
        for each in captures.messages(name)
    }
    assert lines >= set(READERS)


@pytest.mark.parametrize(("capture", "client"), CLIENTS, ids=[f"{n}-{c['client_port']}" for n, c in CLIENTS])
def test_a_session_follows_the_recording(capture, client):
    replay = Replay(capture, client).run()
    assert replay.delivered == [each.data for each in replay.from_server] != []
    assert (replay.counters.link.bad_packets, replay.counters.malformed_messages) == (0, 0)

    ending, last = replay.session.snapshot().ending, replay.from_server[-1].line
    if replay.facts["phase"] is not Phase.OFFLINE:
        assert ending is None
    elif last["name"] == "CharacterError":
        assert ending.refusal == for_error(last["fields"]["error"])
    elif last["name"] == "AccountBoot":
        assert ending.refusal == for_boot(AccountBoot(reason=last["fields"]["reason"]))
        assert ending.refusal.cause != "booted", "ACE's own words were not recognised"
    else:
        assert ending.refusal.text.endswith(last["fields"]["reason"].removeprefix(" - "))
