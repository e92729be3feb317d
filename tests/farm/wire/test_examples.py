"""The worked examples and the quirks of docs/internals/protocol."""

import pytest

from farm.wire.allegiance import AllegianceProfile, AllegianceUpdate
from farm.wire.buffer import Direction, MalformedError, UnencodableError
from farm.wire.chat import Talk
from farm.wire.creation import CreateRequest
from farm.wire.fellowship import FellowQuit, FellowshipQuit
from farm.wire.login import AccountBoot, DatInterrogationResponse, EnterWorld, LoginRequest
from farm.wire.message import ClientMessage, decode, encode
from farm.wire.options import ALL_SPELLBOOK_FILTERS, EMPTY_BARS, PlayerModule, SetCharacterOptions, Shortcut
from farm.wire.turbine_chat import Blob, RoomLine, RoomMessage

GOLDEN_VECTOR = bytes.fromhex("""
    b1f70000 05000000 a1010000
    69040000 4aa5c450
    01000000 00000000 01000080 00000000
    01000000 d2040000
    00000000 00000000 00000000 00000000
    00000000 00000000 00000000
    01000000 01000068 0c000000
    ff3f0000 00879400
""")


def test_the_golden_option_flush_is_92_bytes_and_its_flags_follow_from_its_contents():
    module = PlayerModule(
        word1=0x50C4A54A,
        shortcuts=(Shortcut(slot=0, guid=0x80000001),),
        first_bar=(1234,),
        more_bars=EMPTY_BARS,
        components={0x68000001: 12},
        spellbook_filters=ALL_SPELLBOOK_FILTERS,
        word2=0x00948700,
    )
    assert len(GOLDEN_VECTOR) == 92
    assert encode(SetCharacterOptions(module=module), sequence=5) == GOLDEN_VECTOR
    assert vars(decode(GOLDEN_VECTOR, Direction.TO_SERVER).module) == {
        name: value for name, value in vars(module).items() if value is not None
    } | {"flags": 0x469}


def test_a_client_without_data_files_lists_none():
    assert encode(DatInterrogationResponse()) == bytes.fromhex("e6f70000 01000000 00000000")


def test_the_safe_character_has_checksum_331_and_396_bytes_besides_its_two_strings():
    request = CreateRequest(account="ab", name="Cd").with_checksum()
    assert request.checksum == 331
    assert len(encode(request)) == 396 + 4 + 4


def test_the_safe_character_trains_only_the_six_basic_skills():
    skills = CreateRequest(account="a", name="B").skills
    assert len(skills) == 55
    assert [skill for skill, state in enumerate(skills) if state == 2] == [14, 15, 22, 24, 36, 40]


def test_a_login_request_does_not_show_its_password():
    assert "secret" not in repr(LoginRequest(account="bot1", password="secret"))


def test_actions_and_events_have_separate_numbers():
    action, event = FellowshipQuit(disband=True), FellowQuit(guid=1)
    assert action.code == event.code
    assert decode(encode(action), Direction.TO_SERVER) == action
    assert decode(encode(event), Direction.TO_CLIENT) == event


def test_two_messages_cannot_share_a_code():
    with pytest.raises(TypeError, match="has the code of EnterWorld"):

        class Twin(ClientMessage, code=EnterWorld.code):
            pass


def test_an_unknown_message_decodes_to_none():
    assert decode(bytes.fromhex("efbe0000 01"), Direction.TO_CLIENT) is None


def test_surplus_bytes_are_ignored():
    assert decode(encode(Talk(text="hi")) + b"more", Direction.TO_SERVER) == Talk(text="hi")


def test_a_boot_may_have_no_reason():
    assert decode(bytes.fromhex("dcf70000"), Direction.TO_CLIENT) == AccountBoot(reason=None)


def test_a_message_that_lacks_a_field_is_malformed():
    with pytest.raises(MalformedError):
        decode(encode(FellowQuit(guid=1))[:-1], Direction.TO_CLIENT)


def test_text_that_the_server_could_not_write_back_is_not_sent():
    with pytest.raises(UnencodableError, match="猫"):
        encode(Talk(text="a 猫"))


def test_a_room_line_of_300_characters_is_read_whole_although_its_count_says_44():
    line = RoomLine(room=2, sender="Al", text="x" * 300, guid=1, room_kind=2)
    data = encode(RoomMessage(blob=Blob.LINE, line=line))
    assert b"\x80\x2cx\0" in data
    assert decode(data, Direction.TO_CLIENT).line == line


def test_an_allegiance_profile_from_before_officers_has_none():
    update = AllegianceUpdate(rank=0, profile=AllegianceProfile(version=5))
    assert decode(encode(update), Direction.TO_CLIENT).profile.officers == {}
