"""Every message that ACE wrote or accepted, against our layouts."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from farm.wire.buffer import Direction, MalformedError
from farm.wire.login import RestoreRequest
from farm.wire.message import decode, encode, known_messages, read_header
from farm.wire.player import EquippedItem, PackedItem, PlayerDescription
from farm.wire.turbine_chat import RoomSay
from tests import captures
from tests.farm.wire.recorded import (
    BEHIND_THE_UI_LAYOUT,
    RECORDED_NAMES,
    SOURCES,
    in_recorded_terms,
    vector_messages,
)

every_source = pytest.mark.parametrize("source", SOURCES)


def decoded(recorded):
    return decode(recorded.data, recorded.direction)


def encoded_like(message, recorded):
    line = recorded.line
    sequence = line.get("event_seq", line.get("action_seq", 0))
    return encode(message, sequence=sequence, recipient=line.get("recipient", 0))


def has_filler_for_a_layout(recorded):
    layout = recorded.line["fields"].get("gameplay_options_hex")
    return recorded.line["name"] == "PlayerDescription" and bool(layout) and not layout.startswith("02000000")


@every_source
def test_every_message_has_the_recorded_type_and_envelope(source):
    for recorded in SOURCES[source]():
        line, header = recorded.line, read_header(recorded.data, recorded.direction)
        kind = header.message_type
        assert RECORDED_NAMES.get(kind, kind.__name__) == line["name"]
        assert header.opcode == line["opcode"]
        # The recorded client restores on the login queue, where the retail client uses the control queue.
        assert kind.queue == line["queue"] or kind is RestoreRequest
        assert header.code == line.get("event", line.get("action"))
        assert header.sequence == line.get("event_seq", line.get("action_seq"))
        assert header.recipient == line.get("recipient")


@every_source
def test_every_message_decodes_to_the_recorded_values(source):
    for recorded in SOURCES[source]():
        message, expected = decoded(recorded), recorded.line["fields"]
        assert message.partial == has_filler_for_a_layout(recorded)
        if message.partial:
            expected = {name: value for name, value in expected.items() if name not in BEHIND_THE_UI_LAYOUT}
        assert in_recorded_terms(message, expected) == expected, recorded.line["name"]


@pytest.mark.parametrize("change", [{"online": 99}, {"never_heard_of": 0}])
def test_the_comparison_notices_a_wrong_value_and_a_field_that_it_does_not_know(change):
    recorded = next(message for message in captures.messages(1) if message.line["name"] == "ServerName")
    expected = recorded.line["fields"] | change
    assert in_recorded_terms(decoded(recorded), expected) != expected


@every_source
def test_every_message_encodes_to_the_recorded_bytes(source):
    for recorded in SOURCES[source]():
        message = decoded(recorded)
        if not message.partial and not isinstance(message, RoomSay):
            assert encoded_like(message, recorded) == recorded.data, recorded.line["name"]


def test_our_room_request_differs_from_the_recorded_one_only_by_the_extra_8_in_its_sizes():
    requests = [recorded for recorded in captures.messages(11) if isinstance(decoded(recorded), RoomSay)]
    assert requests
    for recorded in requests:
        theirs = decoded(recorded)
        ours = encoded_like(theirs, recorded)
        assert len(ours) == len(recorded.data)
        expected = replace(theirs, size=theirs.size + 8, payload_size=theirs.payload_size + 8)
        assert decode(ours, Direction.TO_SERVER) == expected


@pytest.mark.parametrize("capture", [7, 10])
def test_filler_for_a_ui_layout_gives_a_partial_description_with_both_option_words(capture):
    (recorded,) = filter(has_filler_for_a_layout, captures.messages(capture))
    message, fields = decoded(recorded), recorded.line["fields"]
    assert message.partial
    assert (message.module.word1, message.module.word2) == (fields["options1"], fields["options2"])
    assert (message.ui_layout, message.inventory, message.equipped) == (None, None, None)


def test_a_description_with_filler_can_still_be_written():
    (recorded,) = (message for message in vector_messages("s2c") if "note" in message.line)
    fields = recorded.line["fields"]
    whole = replace(
        decoded(recorded),
        ui_layout=bytes.fromhex(fields["gameplay_options_hex"]),
        inventory=[
            PackedItem(guid=item["guid"], kind=item["container_type"]) for item in fields["inventory"]
        ],
        equipped=[EquippedItem(**item) for item in fields["equipped"]],
    )
    assert encoded_like(whole, recorded) == recorded.data


def test_the_retail_ui_layout_is_walked_to_the_inventory_behind_it():
    descriptions = (m for m in map(decoded, captures.messages(19)) if isinstance(m, PlayerDescription))
    first, second = (message for message in descriptions if message.ui_layout)
    assert len(first.ui_layout) == len(second.ui_layout) == 984
    assert not first.partial
    assert first.inventory
    assert first.equipped


def one_of_each_shape():
    """The shortest message of each type and set of optional parts. The others repeat the same cuts."""
    shapes = {}
    everything = (recorded for messages in SOURCES.values() for recorded in messages())
    for recorded in sorted(everything, key=lambda recorded: -len(recorded.data)):
        if "frame" in recorded.line or recorded.line["name"] != "PlayerDescription":
            parts = [name for name, value in recorded.line["fields"].items() if value]
            shapes[recorded.line["name"], recorded.direction, *parts] = recorded
    return shapes.values()


def test_a_message_cut_at_any_byte_is_malformed_or_read_and_nothing_worse():
    malformed = 0
    for recorded in one_of_each_shape():
        for size in range(len(recorded.data)):
            try:
                decode(recorded.data[:size], recorded.direction)
            except MalformedError:
                malformed += 1
    assert malformed


@pytest.mark.parametrize("kind", known_messages(), ids=lambda kind: kind.__name__)
def test_noise_in_any_layout_is_malformed_or_read_and_nothing_worse(kind):
    rng = random.Random(kind.code)
    envelope = {None: [], 0xF7B0: [0xF7B0, 0, 0], 0xF7B1: [0xF7B1, 0]}[kind.envelope]
    start = b"".join(word.to_bytes(4, "little") for word in [*envelope, kind.code])
    for _ in range(40):
        # Mostly zeros, so that counts are small and the reader gets far.
        body = bytes(rng.choices(range(256), [2000, *[1] * 255], k=rng.randrange(600)))
        with suppress(MalformedError):
            message = decode(start + body, kind.direction)
            assert type(message) is kind
            assert repr(message)
