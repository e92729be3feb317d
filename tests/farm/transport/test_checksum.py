import pytest

from farm.transport.checksum import hash32
from tests.captures import vectors


@pytest.mark.parametrize("case", vectors("hash32")["cases"], ids=lambda case: case["length"])
def test_the_hash_is_aces(case):
    assert hash32(bytes.fromhex(case["hex"])) == case["hash"]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", 0),
        (b"A", 0x41010000),
        (b"ABC", 0x41454300),
        (b"ABCD", 0x44474241),
        (b"ABCDE", 0x89484241),
        (b"hello world", 0x4E5AE9D7),
    ],
)
def test_the_first_leftover_byte_is_the_most_significant(data, expected):
    assert hash32(data) == expected
