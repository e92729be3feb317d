"""ACE's recordings judge the practice server: the same client packets must draw the same replies."""

from dataclasses import replace

import pytest

from farm.sim.packing import pack
from farm.transport.fragments import split
from farm.wire.chat import ChannelLine, HearSpeech, LegacyChannel, SystemChat
from farm.wire.message import GameEvent, Queue
from farm.wire.object_parts import Model
from farm.wire.objects import CreateObject, ObjectMessage, PlayEffect
from farm.wire.player import IntProperty, PackContents, PlayerDescription
from farm.wire.properties import PrivateCurrentVital, PrivateInt, PrivateInt64
from tests.farm.sim.replay import recording, replay, replies

RECORDINGS = ["01", "02", "03", "04", "05", "06", "07", "08", "09", "12", "13", "14", "15", "16", "19", "20"]
NEVER_IN_THE_WORLD = ["02", "04", "05"]
CREATED_IN_06 = "Tam Newcomer"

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
    "15": {"member gains levels": lambda stage: stage.operator.set_level("Nyle Greymantle", 5)},
    "20": {"the server locks it": lambda stage: stage.operator.lock_fellowship("Pell", "CellarQuest")},
}


def is_modelled(message, own_guid):
    """Everything but other objects, chat, experience, and what changes by itself: age and vitals."""
    match message:
        case (
            PlayEffect()
            | PackContents()
            | HearSpeech()
            | PrivateInt()
            | PrivateInt64()
            | PrivateCurrentVital()
        ):
            return False
        case ObjectMessage():
            return message.guid == own_guid
        case ChannelLine():
            return message.channel == LegacyChannel.FELLOWSHIP_NOTICE
        case SystemChat():
            return not message.text.startswith("You are now level")
    return True


def comparable(message):
    """The message without the fields that come from game data or from the passing of time."""
    match message:
        case CreateObject():
            # ACE's physics moves a standing character by some micrometres.
            place = message.physics.position
            place = replace(place, origin=tuple(round(metres, 3) for metres in place.origin))
            return replace(message, model=Model(), physics=replace(message.physics, position=place))
        case PlayerDescription() if message.strings[1] == CREATED_IN_06:
            # The recording's in-memory database has no default for the spellbook filters.
            module = replace(message.module, spellbook_filters=None)
            return (message.ints[IntProperty.LEVEL], message.attributes, message.skills.keys(), module)
        case PlayerDescription():
            ints = {key: value for key, value in message.ints.items() if key != IntProperty.AGE}
            return replace(message, ints=ints, enchantments=None)
    return message


def transcript(received):
    """The modelled messages and their times. Events are numbered as if the others had not been sent."""
    lines, times, own_guid, left_out = [], [], None, 0
    for time, queue, header, message in received:
        if isinstance(message, PlayerDescription):
            own_guid, left_out = header.recipient, 0
        if is_modelled(message, own_guid):
            lines.append(
                (queue, header.recipient, (header.sequence or left_out) - left_out, comparable(message))
            )
            times.append(time)
        else:
            left_out += isinstance(message, GameEvent)
    return lines, times


def played(number):
    settings, passwords, steps = (table.get(number, {}) for table in (SETTINGS, PASSWORDS, STEPS))
    return replay(recording(number), settings=settings, passwords=passwords, steps=steps)


@pytest.mark.parametrize("number", RECORDINGS)
def test_recorded_client_draws_the_messages_that_ace_sent(number):
    recorded = recording(number)
    for client, arrivals in played(number).items():
        ours, our_times = transcript(replies(arrivals))
        theirs, their_times = transcript(recorded.replies[client])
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
