"""Hash32, the sum that every checksum is built from."""

from struct import Struct

MASK = 0xFFFFFFFF


class _Words(dict[int, Struct]):
    """For each length, what reads its whole words."""

    def __missing__(self, length: int) -> Struct:
        words = self[length] = Struct(f"<{length // 4}I")
        return words


_WORDS = _Words()


def hash32(data: bytes) -> int:
    """The length, every whole word, and the bytes left over with the first as the most significant."""
    length = len(data)
    total: int = sum(_WORDS[length].unpack_from(data), length << 16)
    if spare := length & 3:
        total += int.from_bytes(data[-spare:], "big") << 8 * (4 - spare)
    return total & MASK
