"""The stream of keys that hides checksums: ISAAC, seeded in its accumulators and read backwards."""

from array import array
from collections.abc import Iterator
from functools import cache

from farm.transport.checksum import MASK

_SIZE = 256
_GOLDEN_RATIO = 0x9E3779B9
_MIX_SHIFTS = (11, 2, 8, 16, 10, 4, 8, 9)
_STEPS = [(i, i ^ 128, *((13, 0), (0, 6), (2, 0), (0, 16))[i % 4]) for i in range(_SIZE)]
"""Each place in the table, the one across from it, and the shifts to the left and to the right there."""


def _mix(v: list[int]) -> None:
    for i, shift in enumerate(_MIX_SHIFTS):
        following = v[(i + 1) % 8]
        v[i] ^= following >> shift if i % 2 else following << shift & MASK
        v[(i + 3) % 8] = v[(i + 3) % 8] + v[i] & MASK
        v[(i + 1) % 8] = following + v[(i + 2) % 8] & MASK


@cache
def _initial_table() -> tuple[int, ...]:
    """The same for every seed."""
    table = [0] * _SIZE
    v = [_GOLDEN_RATIO] * 8
    for _ in range(4):
        _mix(v)
    for start in [*range(0, _SIZE, 8)] * 2:
        v = [word + addend & MASK for word, addend in zip(v, table[start : start + 8], strict=True)]
        _mix(v)
        table[start : start + 8] = v
    return tuple(table)


def key_stream(seed: int) -> Iterator[int]:
    """The endless keys for one direction of one connection."""
    table = array("I", _initial_table())
    results = array("I", table)
    a = b = c = seed
    while True:
        c = c + 1 & MASK
        b = b + c & MASK
        for i, across, left, right in _STEPS:
            x = table[i]
            a = (a ^ a << left >> right) + table[across] & MASK
            table[i] = y = table[x >> 2 & 0xFF] + a + b & MASK
            results[i] = b = table[y >> 10 & 0xFF] + x & MASK
        yield from reversed(results)
