"""ACE's recordings judge the practice server: the same client packets must draw the same replies."""

from dataclasses import replace

import pytest

from farm.sim.net.outbound import pack
from farm.transport.fragments import split
from farm.wire.chat import SystemChat
from farm.wire.message import GameEvent, Queue
from farm.wire.movement import UpdateMotion
from farm.wire.objects import ObjectMessage, RemovePossession
from farm.wire.player import IntProperty, PlayerDescription
from farm.wire.position import Position
from farm.wire.properties import (
    PrivateCurrentVital,
    PrivateInt,
    PrivateInt64,
)
from tests.farm.sim.comparing import comparable, is_modelled
from tests.farm.sim.replay import INDEX, recording, replay, replies

RECORDINGS = [name[:2] for name in INDEX if name < "30"]
"""The rest are in test_magic_captures.py and test_movement_captures.py."""
LIFESTONES = [Position(cell=0x7D640019, origin=(x, 12.0, 94.01)) for x in (81.0, 85.0)]
NEVER_IN_THE_WORLD = ["02", "04", "05"]
COMBAT_MODE, VITAE_POOL = 40, 129
LOSSES = ("You've lost your", "Your corpse is located", "You have retained")


def attune(stage):
    for character, lifestone in zip(stage.world.characters.values(), LIFESTONES, strict=True):
        character.lifestone = lifestone


def attune_and_disable_recalls(stage):
    attune(stage)
    stage.world.characters[0x50000002].recalls = False


# How ACE was set up, and what its operator did, where the packets cannot tell.
SETTINGS = {"04": {"max_sessions": 2}, "05": {"database_seconds": 0}}
PASSWORDS = {"02": {"farm02": "turnip2"}, "06": {"farm13": "turnip13"}}
STEPS = {
    "02": {"banned": lambda stage: stage.operator.ban("farm03", 7200, "Too many turnips")},
    "04": {
        "world closed: login": lambda stage: stage.operator.close_world(),
        "per-address limit": lambda stage: stage.operator.configure(
            replace(stage.server.settings, max_sessions_per_address=1)
        ),
    },
    "15": {"member gains levels": lambda stage: stage.operator.grant_xp("Nyle Greymantle", 60_000)},
    "17": {"1: lifestone recall with recalls disabled": attune_and_disable_recalls},
    "20": {"the server locks it": lambda stage: stage.operator.lock_fellowship("Pell", "CellarQuest")},
    "21": {"create and recruit": attune, "1 takes fatal damage": lambda stage: stage.operator.kill("Edric")},
}


def is_quirk_of_21(time, message, own_guid):
    """ACE's operator kills by a wound. ACE grants the victim 0 XP, and its combat mode races the teleport.

    Later the two players meet again just as ACE forgets them, and it loses track of who knows whom.
    """
    is_combat_mode = isinstance(message, PrivateInt) and message.key == COMBAT_MODE
    about_the_other = isinstance(message, ObjectMessage) and message.guid != own_guid
    is_wound = isinstance(message, SystemChat) and message.text.startswith("You suffer")
    return isinstance(message, PrivateInt64) or is_wound or is_combat_mode or (about_the_other and time > 33)


def is_compared(number, time, message, own_guid):
    """In 01, regeneration races an arrival. In 21, a death costs items that the replay's victim lacks."""
    match number, message:
        case ("01" | "21", PrivateCurrentVital()) | ("21", RemovePossession()):
            return False
        case "21", PrivateInt() if message.key in {IntProperty.BURDEN, VITAE_POOL}:
            return False
        case "21", SystemChat() if message.text.startswith(LOSSES):
            return False
    return is_modelled(message) and not (number == "21" and is_quirk_of_21(time, message, own_guid))


def transcript(number, received):
    """The modelled messages and their times. Events are numbered as if the others had not been sent."""
    lines, times, own_guid, left_out = [], [], None, 0
    for time, queue, header, message in received:
        if isinstance(message, PlayerDescription):
            own_guid, left_out = header.recipient, 0
        if isinstance(message, UpdateMotion) and message.walk:  # these recordings' skills have other formulas
            message = replace(message, walk=replace(message.walk, run_rate=1.0))  # noqa: PLW2901
        if is_compared(number, time, message, own_guid):
            lines.append(
                (queue, header.recipient, (header.sequence or left_out) - left_out, comparable(message))
            )
            times.append(time)
        else:
            left_out += isinstance(message, GameEvent)
    return lines, times


def played(number):
    settings, passwords, steps = (table.get(number, {}) for table in (SETTINGS, PASSWORDS, STEPS))
    recorded = recording(number)
    events = [(recorded.time_of(step), act) for step, act in steps.items()] + recorded.changes_of_vitals()
    return replay(recorded, recorded.world(passwords), events, **settings)


@pytest.mark.parametrize("number", RECORDINGS)
def test_recorded_client_draws_the_messages_that_ace_sent(number):
    recorded = recording(number)
    for client, arrivals in played(number).items():
        ours, our_times = transcript(number, replies(arrivals))
        theirs, their_times = transcript(number, recorded.replies[client])
        assert theirs
        assert ours == theirs
        if not recorded.about["lost_packets"]:
            assert our_times == pytest.approx(their_times, abs=0.7)


@pytest.mark.parametrize("number", NEVER_IN_THE_WORLD)
def test_recorded_client_draws_the_packets_that_ace_sent(number):
    def outline(arrival):
        packet, request = arrival.packet, arrival.packet.headers.connect_request
        header = (packet.sequence, packet.flags, packet.id, packet.iteration, packet.headers.ack)
        return (arrival.port, *header, request and request.client_id, packet.fragments)

    for client, arrivals in played(number).items():
        assert list(map(outline, arrivals)) == list(map(outline, recording(number).arrivals[client]))


@pytest.mark.parametrize("number", ["12", "13", "14"])
def test_recorded_losses_and_silences_draw_the_acks_naks_and_time_syncs_that_ace_sent(number):
    def outline(arrivals):
        headers = [arrival.packet.headers for arrival in arrivals]
        return {
            # In 13 the client's echoes fall within milliseconds of the acks, which may or may not cover them.
            "acks": [number == "13" or each.ack for each in headers if each.ack is not None],
            "naks": [each.nak for each in headers if each.nak],
            "rejects": [each.reject for each in headers if each.reject],
            "echoes": [each.echo_response[0] for each in headers if each.echo_response],
            "time syncs": sum(each.time_sync is not None for each in headers),
        }

    for client, arrivals in played(number).items():
        assert outline(arrivals) == outline(recording(number).arrivals[client])


@pytest.mark.parametrize("queue", [Queue.UI, Queue.SMARTBOX])
@pytest.mark.parametrize("number", ["01", "06", "16", "19"])
def test_the_recorded_entry_into_the_world_is_packed_as_ace_packed_it(number, queue):
    arrivals = next(iter(recording(number).arrivals.values()))
    began = next(each.time for each in arrivals if any(part.parts > 1 for part in each.packet.fragments))
    burst = [each.packet.fragments for each in arrivals if began <= each.time < began + 0.02]
    flush = [fragments for fragments in burst if fragments and fragments[0].queue == queue]
    data = {}
    for fragment in sorted(fragment for each in flush for fragment in each):
        data[fragment.sequence] = data.get(fragment.sequence, b"") + fragment.data

    assert len(flush) > 1
    assert list(pack(split(message, sequence, queue) for sequence, message in data.items())) == flush
