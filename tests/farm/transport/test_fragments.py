from itertools import permutations

import pytest

from farm.transport.fragments import Fragment, Reassembler, split
from farm.wire.buffer import MalformedError

MESSAGE = bytes(range(250)) * 4


@pytest.mark.parametrize(
    ("length", "sizes"), [(4, [4]), (448, [448]), (449, [448, 1]), (896, [448, 448]), (897, [448, 448, 1])]
)
def test_all_fragments_but_the_last_hold_448_bytes(length, sizes):
    fragments = split(MESSAGE[:length], sequence=7, queue=9)
    assert [len(fragment.data) for fragment in fragments] == sizes
    assert [fragment[:4] for fragment in fragments] == [
        (7, part, len(sizes), 9) for part in range(len(sizes))
    ]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_fragments_are_joined_in_any_order(order):
    reassembler, fragments = Reassembler(), split(MESSAGE, 1, 9)
    assert [reassembler.add(fragments[part]) for part in order] == [None, None, MESSAGE]
    assert (reassembler.held, reassembler.unfinished) == (0, 0)


def test_a_later_message_can_complete_first():
    reassembler, early, late = Reassembler(), split(MESSAGE[:500], 1, 9), split(MESSAGE[500:], 2, 9)
    results = [reassembler.add(fragment) for fragment in (early[0], *late, early[1])]
    assert results == [None, None, MESSAGE[500:], MESSAGE[:500]]


def test_a_repeated_fragment_is_ignored():
    reassembler, (head, tail) = Reassembler(), split(MESSAGE[:500], 1, 9)
    reassembler.add(head)
    assert reassembler.add(head._replace(data=b"other")) is None
    assert (reassembler.held, reassembler.unfinished) == (1, 1)
    assert reassembler.add(tail) == MESSAGE[:500]


@pytest.mark.parametrize(("part", "parts"), [(0, 0), (1, 1), (5, 3)])
def test_a_fragment_beyond_its_count_is_malformed(part, parts):
    with pytest.raises(MalformedError):
        Reassembler().add(Fragment(1, part, parts, 9, b"data"))


def test_a_fragment_that_disagrees_on_the_count_is_malformed_and_spoils_nothing():
    reassembler, (head, tail) = Reassembler(), split(MESSAGE[:500], 1, 9)
    reassembler.add(head)
    with pytest.raises(MalformedError):
        reassembler.add(tail._replace(parts=3))
    assert reassembler.add(tail) == MESSAGE[:500]
