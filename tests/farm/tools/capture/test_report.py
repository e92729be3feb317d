import json
import math

import pytest

from farm.tools.capture.report import as_line, report
from farm.wire.chat import HearSpeech, SystemChat, Talk, TellByGuid, TellByName
from farm.wire.fellowship import Fellow, FellowshipFullUpdate, FellowshipLock
from farm.wire.login import DatInterrogation
from farm.wire.message import encode
from farm.wire.objects import UpdateHealth
from farm.wire.options import PlayerModule, SetCharacterOptions
from farm.wire.turbine_chat import Blob, RoomLine, RoomMessage, RoomSay
from tests.farm.tools.capture.files import decoded, session_with


def report_of_bytes(direction, data):
    (message,) = decoded(session_with(direction, data)).messages
    return report(message)


def report_of(message):
    return report_of_bytes(message.direction, encode(message))


def text_of(result):
    """The line for people, from the arrow on."""
    return as_line(result).split(maxsplit=3)[3]


def fellowship(**changes):
    vitals = dict.fromkeys(("max_health", "max_stamina", "max_mana", "health", "stamina", "mana"), 1)
    flags = dict.fromkeys(("share_xp", "even_split", "open", "locked"), False)
    members = {0x50000001: Fellow(level=5, name="Orla", **vitals)}
    return FellowshipFullUpdate(members=members, name="Red", leader=0x50000001, **flags, **changes)


def test_fields_nest_as_the_message_does():
    fields = report_of(fellowship())["fields"]
    assert fields["members"]["1342177281"]["name"] == "Orla"
    assert (fields["leader"], fields["open"], fields["locks"]) == (0x50000001, False, None)


def test_bytes_are_hex():
    message = SetCharacterOptions(module=PlayerModule(flags=0x200, word1=0), ui_layout=b"\x01\x02\xfe\xff")
    assert report_of(message)["fields"]["ui_layout"] == "0102feff"


@pytest.mark.parametrize("number", [math.nan, math.inf, -math.inf])
def test_a_number_that_json_lacks_is_null(number):
    assert report_of(UpdateHealth(guid=1, fraction=number))["fields"] == {"guid": 1, "fraction": None}


def test_an_unknown_message_shows_its_type_and_size_but_none_of_its_bytes():
    result = report_of_bytes("c2s", bytes.fromhex("b1f70000 07000000 efbe0000") + b"private")
    assert (result["opcode"], result["action"], result["name"], result["fields"]) == (
        0xF7B1,
        0xBEEF,
        None,
        None,
    )
    assert "error" not in result
    assert b"private".hex() not in json.dumps(result)
    assert text_of(result) == "-> unknown action 0xBEEF (19 bytes)"


@pytest.mark.parametrize(
    ("size", "opcode", "name", "line"),
    [
        (3, None, None, "-> unreadable (3 bytes) (error: 4 bytes wanted at offset 0, 3 left)"),
        (6, 0xF7B1, None, "-> unknown opcode 0xF7B1 (6 bytes) (error: 8 bytes wanted at offset 4, 2 left)"),
        (15, 0xF7B1, "Talk", "-> Talk (15 bytes) (error: 5 bytes wanted at offset 14, 1 left)"),
    ],
)
def test_a_malformed_message_has_an_error_and_whatever_could_be_read(size, opcode, name, line):
    result = report_of_bytes("c2s", encode(Talk(text="hello"))[:size])
    assert (result["opcode"], result["name"], result["fields"]) == (opcode, name, None)
    assert text_of(result) == line


def test_a_line_gives_guids_in_hex_and_leaves_out_what_is_absent():
    line = text_of(report_of(fellowship()))
    assert line.startswith("<- FellowshipFullUpdate members={0x50000001={cached_xp=0 ")
    assert 'name="Orla"}} name="Red" leader=0x50000001 share_xp=false' in line
    assert "locks" not in line


def test_a_line_shortens_what_is_long():
    assert text_of(report_of(DatInterrogation(languages=(0,) * 13))).endswith("languages=[13 items]")
    assert text_of(report_of(Talk(text="x" * 500))) == f'-> Talk text="{"x" * 400}"...'
    assert "departed={13 entries}" in text_of(report_of(fellowship(departed=dict.fromkeys(range(13), 0))))


CARRIERS = {
    "command": lambda text: Talk(text=text),
    "tell": lambda text: TellByName(text=text, name="Orla"),
    "speech": lambda text: HearSpeech(text=text, sender="Orla", guid=1),
    "echo": lambda text: SystemChat(text=f"Unknown command: {text.lstrip('@')}"),
    "room request": lambda text: RoomSay(context=1, room=2, text=text, guid=1, room_kind=2),
    "room line": lambda text: RoomMessage(
        blob=Blob.LINE, line=RoomLine(room=2, sender="Orla", text=text, guid=1, room_kind=2)
    ),
    "table key": lambda text: fellowship(locks={text: FellowshipLock(time=0, counter=0)}),
}


@pytest.mark.parametrize("carry", CARRIERS.values(), ids=CARRIERS)
@pytest.mark.parametrize(
    "command",
    [
        "@passwd ",
        "@PassWD   ",
        "  @ passwd\t",
        "@@passwd\n",
        "/passwd ",
        "@passwd",
        "@sudo passwd ",
        "@set-accountpassword orla ",
        "@accountcreate orla ",
    ],
)
def test_a_report_is_the_same_whatever_the_passwords_are(carry, command):
    short, long = (report_of(carry(command + words)) for words in ("a b", 'turnip "a much longer pässwd"'))
    assert short == long


def test_a_password_command_still_shows_that_it_was_sent():
    result = report_of(Talk(text="@passwd turnip parsnip"))
    assert result["fields"] == {"text": "@passwd [hidden]"}
    assert (result["length"], result["crc32"], result["redacted"]) == (None, None, True)
    assert text_of(result) == '-> Talk text="@passwd [hidden]" (redacted)'


def test_a_password_is_hidden_across_fragments():
    assert "turnip" not in json.dumps(report_of(Talk(text="@" + " " * 430 + "passwd turnip parsnip")))


def test_a_malformed_password_command_gives_away_no_size():
    data = encode(Talk(text="@passwd turnip parsnip"))
    one, other = (report_of_bytes("c2s", data[:size]) for size in (25, 30))
    assert one == other
    assert text_of(one) == "-> Talk (redacted) (error: the message is malformed)"


def test_a_password_that_a_wrong_length_spills_into_another_field_is_hidden():
    data = bytearray(encode(TellByGuid(text="@passwd   turnip", guid=1)))
    data[12] = len("@passwd   ")
    assert report_of_bytes("c2s", bytes(data))["fields"] == {"text": "@passwd [hidden]", "guid": None}


def test_a_password_command_in_an_unknown_message_hides_its_size_and_sum():
    result = report_of_bytes("s2c", b"\xef\xbe\0\0@passwd turnip parsnip")
    assert (result["fields"], result["length"], result["crc32"]) == (None, None, None)


def test_talk_about_passwords_is_left_alone():
    text = "the password entered for this account was not correct"
    assert report_of(SystemChat(text=text))["fields"]["text"] == text
