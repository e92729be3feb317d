import pytest

from farm.wire.buffer import Direction, MalformedError, Reader, UnencodableError, Writer
from farm.wire.text import STRING16, STRING32, WIDE_STRING, unsupported_character
from tests.captures import vectors

STRINGS = vectors("strings")


def written(codec, text, direction):
    writer = Writer(direction)
    codec.write(writer, text)
    return bytes(writer.data)


def cases(name, keep=lambda _: True):
    kept = list(filter(keep, STRINGS[name]))
    return pytest.mark.parametrize("case", kept, ids=[case.get("case", case["hex"][:16]) for case in kept])


@cases("string16l_written")
def test_text_is_written_to_a_client_as_ace_writes_it(case):
    assert written(STRING16, case["text"], Direction.TO_CLIENT).hex() == case["hex"]


@cases("string16l_written", lambda case: not unsupported_character(case["text"]))
def test_what_ace_writes_is_read_back(case):
    reader = Reader(bytes.fromhex(case["hex"]), Direction.TO_CLIENT)
    assert STRING16.read(reader) == case["text"]
    assert reader.offset == len(reader.data)


@cases("string16l_read", lambda case: "text" in case["server_read"])
def test_a_clients_text_is_read_as_ace_reads_it(case):
    reader = Reader(bytes.fromhex(case["hex"]), Direction.TO_SERVER)
    assert {"text": STRING16.read(reader), "consumed": reader.offset} == case["server_read"]


@cases("string16l_read", lambda case: "error" in case["server_read"])
def test_text_on_which_aces_reader_fails_is_malformed(case):
    with pytest.raises(MalformedError):
        STRING16.read(Reader(bytes.fromhex(case["hex"]), Direction.TO_SERVER))


def test_accents_go_to_the_server_in_the_one_form_that_it_reads_correctly():
    case = STRINGS["string16l_read"][-1]
    following_field = "44332211"
    sent = written(STRING16, case["server_read"]["text"], Direction.TO_SERVER)
    assert sent.hex() + following_field == case["hex"]


def test_every_byte_from_the_server_is_a_character_of_its_own():
    data = b"\x00\x01" + bytes(range(256)) + bytes(2)
    text = STRING16.read(Reader(data, Direction.TO_CLIENT))
    assert text[0x80:0x82] == "€\x81"
    assert written(STRING16, text, Direction.TO_CLIENT) == data


@cases("string32l_read")
def test_a_password_is_read_as_ace_reads_it(case):
    text = STRING32.read(Reader(bytes.fromhex(case["hex"]), Direction.TO_SERVER))
    assert text == case["server_read"]["text"]
    assert (text == case["intended"]) == case["correct"]


@cases("string32l_read", lambda case: case["case"] == "empty" or "one-byte prefix" in case["case"])
def test_a_password_is_written_with_a_one_byte_prefix(case):
    assert written(STRING32, case["intended"], Direction.TO_SERVER).hex() == case["hex"]


@pytest.mark.parametrize("password", ["x" * 256, "hunter猫"])
def test_a_password_that_cannot_be_sent_is_refused_without_being_quoted(password):
    with pytest.raises(UnencodableError) as refusal:
        written(STRING32, password, Direction.TO_SERVER)
    assert password[-2:] not in str(refusal.value)


@pytest.mark.parametrize(("length", "count"), [(0, "00"), (127, "7f"), (128, "8080"), (300, "812c")])
def test_wide_text_has_a_count_of_one_byte_or_two(length, count):
    data = bytes.fromhex(count) + "猫".encode("utf-16-le") * length
    assert written(WIDE_STRING, "猫" * length, Direction.TO_SERVER) == data
    assert WIDE_STRING.read(Reader(data, Direction.TO_SERVER)) == "猫" * length
