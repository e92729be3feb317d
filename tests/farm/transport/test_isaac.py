from itertools import islice

import pytest

from farm.transport.isaac import key_stream
from tests.captures import vectors


@pytest.mark.parametrize("case", vectors("isaac")["streams"], ids=lambda case: case["seed_wire_hex"])
def test_the_keys_are_aces_across_several_blocks(case):
    keys = list(islice(key_stream(case["seed"]), 1030))
    assert keys[0:10] == case["words_0_9"]
    assert keys[250:261] == case["words_250_260"]
    assert keys[510:516] == case["words_510_515"]
    assert keys[1020:1030] == case["words_1020_1029"]


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        (0x00000000, [0x182600F3, 0x300B4A8D, 0x301B6622, 0xE76DD339, 0x7A68710F, 0x4BB5AF29]),
        (0x12345678, [0xFDD4AFEB, 0x398311D2, 0xC71829A4, 0xDF7CA7E9, 0xA608787A, 0x11FB2CD3]),
        (0xDEADBEEF, [0x5DA22D96, 0xDB3BA3B6, 0x9FD967F9, 0x3643EA82, 0x4D3CFB7B, 0x8D2CC4C5]),
    ],
)
def test_the_keys_are_those_of_the_protocol_page(seed, expected):
    keys = list(islice(key_stream(seed), 513))
    assert [keys[index] for index in (0, 1, 2, 255, 256, 512)] == expected


def test_two_streams_share_no_state():
    one, other = key_stream(7), key_stream(7)
    assert list(islice(one, 600)) == list(islice(other, 600))
