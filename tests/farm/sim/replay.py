"""Plays a recording's client packets to the practice server, at the recorded times."""

import json
import math
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import dpkt

from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.world import catalogue
from farm.sim.world.entities import Item
from farm.sim.world.sheets import Vitals, max_vitals
from farm.sim.world.state import World
from farm.transport.fragments import Reassembler
from farm.transport.isaac import key_stream
from farm.transport.packet import Flag, Packet, parse_packet
from farm.wire.allegiance import AllegianceUpdate
from farm.wire.buffer import Direction
from farm.wire.fellowship import FellowshipFullUpdate
from farm.wire.message import Header, Message, read_body, read_header
from farm.wire.objects import CreateObject
from farm.wire.option_table import OptionWords
from farm.wire.player import IntProperty, PlayerDescription
from farm.wire.properties import PrivateCurrentVital
from tests.farm.sim.script import Stage

CAPTURES = Path(__file__).parents[2] / "data" / "captures"
INDEX = json.loads((CAPTURES / "index.json").read_text(encoding="utf-8"))
VITAL_KEYS = {2: "health", 4: "stamina", 6: "mana"}
MOST_KEYS = 256


class Frame(NamedTuple):
    time: float
    port: int
    packet: Packet
    key: int
    client: int
    to_server: bool


class Reply(NamedTuple):
    time: float
    queue: int
    header: Header
    message: Message | None


def replies(arrivals):
    """The messages in a server's packets, in the order of their numbers."""
    reassembler, found = Reassembler(), {}
    for arrival in arrivals:
        for fragment in arrival.packet.fragments:
            if fragment.sequence not in found and (data := reassembler.add(fragment)):
                header = read_header(data, Direction.TO_CLIENT)
                found[fragment.sequence] = Reply(
                    arrival.time, fragment.queue, header, read_body(data, header)
                )
    assert sorted(found) == list(range(len(found)))
    return [found[number] for number in sorted(found)]


def kind_of(description):
    return catalogue.KINDS.get(description.name, catalogue.Kind(description))


class Recording:
    def __init__(self, name):
        self.name = name
        self.about = INDEX[name]
        base = self.about["server_ports"][0]
        with (CAPTURES / f"{name}.pcap").open("rb") as file:
            datagrams = [
                (time, dpkt.ethernet.Ethernet(data).data.data) for time, data in dpkt.pcap.Reader(file)
            ]
        self.epoch = float(datagrams[0][0])
        self.frames = []
        self.arrivals = defaultdict(list)
        """ACE's packets, by client port."""
        for time, udp in datagrams:
            to_server = udp.dport in self.about["server_ports"]
            client, server = (udp.sport, udp.dport) if to_server else (udp.dport, udp.sport)
            frame = Frame(float(time) - self.epoch, server - base, *parse_packet(udp.data), client, to_server)
            self.frames.append(frame)
            if not to_server:
                self.arrivals[client].append(frame)
        self.replies = {client: replies(frames) for client, frames in self.arrivals.items()}

    def all(self, kind):
        return [reply for each in self.replies.values() for reply in each if isinstance(reply.message, kind)]

    def time_of(self, step):
        """When the first packet after a step of the index was seen."""
        (frame,) = (each["after_frame"] for each in self.about["steps"] if each["step"] == step)
        return self.frames[frame].time

    def world(self, passwords=MappingProxyType({})):
        """The accounts of the index, with each character as it first appears."""
        world = World()
        for client in self.about["clients"]:
            login = client["account"]
            if login not in world.accounts and (client["characters"] or login in passwords):
                account = world.add_account(login, passwords.get(login, client["password"]))
                for each in client["characters"]:
                    world.add_character(account, each["name"], level=each["level"], guid=each["guid"])
        world.characters_added = 0  # so that a created character begins where ACE's did
        self._describe_characters(world)
        return world

    def _describe_characters(self, world):
        for reply in reversed(self.all(PlayerDescription)):
            if character := world.characters.get(reply.header.recipient):
                sheet, attributes = reply.message, reply.message.attributes
                character.sheet, character.ui_layout = sheet, sheet.ui_layout
                character.max_vitals = max_vitals(sheet)
                character.deaths = sheet.ints.get(IntProperty.DEATHS, 0)
                character.options = OptionWords(sheet.module.word1, sheet.module.word2)
                character.vitals = Vitals(*(getattr(attributes, name).current for name in Vitals._fields))
        for reply in sorted(self.all(CreateObject), key=lambda reply: -reply.time):
            if character := world.characters.get(reply.message.guid):
                character.position = reply.message.physics.position
        for reply in self.all(AllegianceUpdate):
            world.next_object_guid = reply.message.profile.room or world.next_object_guid
        for reply in sorted(self.all(FellowshipFullUpdate), key=lambda reply: -reply.time):
            for guid, fellow in reply.message.members.items():
                world.characters[guid].max_vitals = Vitals(
                    fellow.max_health, fellow.max_stamina, fellow.max_mana
                )

    def outfit(self, character, client, until=math.inf):
        """Give a character what was announced as its own by then, in the order in which it got them."""
        seen = {}
        for time, _, _, message in self.replies[client]:
            if isinstance(message, CreateObject) and time <= until:
                description = message.description
                if {description.container, description.wielder} & {character.guid, *seen}:
                    seen.setdefault(message.guid, description)
        character.sheet = replace(character.sheet, inventory=(), equipped=())
        for guid, description in sorted(seen.items()):
            character.items[guid] = Item(guid, kind_of(description), description)

    def changes_of_vitals(self):
        """Wounds and regeneration, which come from game data, as (time, action) for the operator."""

        def change(client, values, stage):
            character = stage.world.characters[self.guid_of(client)]
            stage.operator.set_vitals(character.name, character.vitals._replace(**values))

        changes = defaultdict(dict)
        for client, each in self.replies.items():
            for time, _, _, message in each:
                if isinstance(message, PrivateCurrentVital):
                    changes[time, client][VITAL_KEYS[message.key]] = message.value
        return [(time, partial(change, client, values)) for (time, client), values in changes.items()]

    def guid_of(self, client):
        return next(reply.header.recipient for reply in self.replies[client] if reply.header.recipient)


@cache
def recording(number):
    (name,) = (name for name in INDEX if name.startswith(number))
    return Recording(name)


def replay(recorded, world, events, dice=None, **settings):
    """The practice server's packets, by client port.

    `events` are (time, action) for all else that happened, from a second before the recording.
    `dice` take the place of the server's chance.
    """
    stage = Stage(Server(Settings(name="Testshard", **settings), world=world, now=-1, epoch=recorded.epoch))
    if dice:
        stage.server._shard.random = dice  # noqa: SLF001
    clients = {port: stage.client(port=port) for port in recorded.arrivals}
    for client in clients.values():
        client.acking = False

    def play(frame, _):
        client = clients[frame.client]
        client.transmit(_translated(frame, recorded, client.handshake), port=frame.port)
        if frame.packet.flags & Flag.DISCONNECT:
            stage.clients.pop(client.address, None)  # the recorded client closed its socket

    packets = [(frame.time, partial(play, frame)) for frame in recorded.frames if frame.to_server]
    for time, act in sorted([*events, *packets], key=lambda event: event[0]):
        stage.wait_until(time)
        act(stage)
    stage.wait_until(recorded.frames[-1].time + 0.05)
    return {port: client.arrivals for port, client in clients.items()}


def _translated(frame, recorded, ours):
    """The recorded packet, with the practice server's session id, cookie and keys in place of ACE's."""
    packet = frame.packet
    if packet.id and ours:
        packet = replace(packet, id=ours.client_id)
    if packet.flags & Flag.CONNECT_RESPONSE:
        packet = replace(packet, headers=replace(packet.headers, cookie=ours.cookie))
    if not packet.flags & Flag.ENCRYPTED:
        return packet.encode()
    theirs = recorded.arrivals[frame.client][0].packet.headers.connect_request
    return packet.encode(_keys(theirs.client_seed, ours.client_seed)[frame.key])


@cache
def _keys(theirs, ours):
    return dict(islice(zip(key_stream(theirs), key_stream(ours), strict=True), MOST_KEYS))
