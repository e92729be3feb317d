from typing import Annotated

import pytest

from farm.wire.buffer import Direction, MalformedError, Reader, UnencodableError, Writer
from farm.wire.codecs import BYTE, DWORD, HashTable, ListOf, Packed
from farm.wire.record import Record
from tests.captures import vectors

PACKED = vectors("packed_dword")
EXAMPLES = [{"value": 0x1234, "hex": "3412"}, {"value": 0x12345, "hex": "01804523"}]


def written(codec, value, direction=Direction.TO_CLIENT):
    writer = Writer(direction)
    codec.write(writer, value)
    return writer.data.hex()


def read(codec, text):
    class Alone(Record):
        value: Annotated[object, codec]

    return Alone.read(Reader(bytes.fromhex(text), Direction.TO_CLIENT)).value


@pytest.mark.parametrize("case", PACKED["plain"] + PACKED["known_type"] + EXAMPLES, ids=lambda c: c["hex"])
def test_a_packed_dword_is_as_ace_writes_it(case):
    codec = Packed(case.get("known_type", 0))
    assert written(codec, case["value"]) == case["hex"]
    assert read(codec, case["hex"]) == case["value"]


@pytest.mark.parametrize(("codec", "value"), [(Packed(), 1 << 31), (Packed(), -1), (BYTE, 256), (DWORD, -1)])
def test_a_number_out_of_range_is_unencodable(codec, value):
    with pytest.raises(UnencodableError):
        written(codec, value)


def test_a_count_beyond_the_bytes_present_is_malformed():
    with pytest.raises(MalformedError, match="4294967295 items announced"):
        read(ListOf(BYTE), "ffffffff 01")


def test_collections_nest():
    codec = ListOf(HashTable(Packed(), ListOf(ListOf(BYTE)), 4))
    value = ({1: ((2, 3), ()), 0x12345: ((4,),)}, {}, {5: ()})
    assert read(codec, written(codec, value)) == value


def test_the_server_sorts_a_table_by_bucket_and_then_by_key():
    assert written(HashTable(BYTE, BYTE, 4), {5: 0, 2: 0, 1: 0, 4: 0}) == "040004000400010005000200"


def test_a_client_writes_a_table_with_no_buckets():
    assert written(HashTable(BYTE, BYTE, 4), {5: 0, 4: 0}, Direction.TO_SERVER) == "0200000005000400"


def test_a_table_that_repeats_a_key_is_malformed():
    with pytest.raises(MalformedError, match="repeats a key"):
        read(HashTable(BYTE, BYTE, 4), "0200 0400 0107 0108")
