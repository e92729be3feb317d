"""Hash32, the sum that every checksum is built from."""

from functools import cache
from struct import Struct

MASK = 0xFFFFFFFF


@cache
def _words(count: int) -> Struct:
    return Struct(f"<{count}I")


def hash32(data: bytes) -> int:
    """The length, every whole word, and the bytes left over with the first as the most significant."""
    count, spare = divmod(len(data), 4)
    total: int = (len(data) << 16) + sum(_words(count).unpack_from(data))
    if spare:
        total += int.from_bytes(data[-spare:], "big") << 8 * (4 - spare)
    return total & MASK
