"""Cutting messages into fragments, and putting them together again."""

from typing import NamedTuple

from farm.wire.buffer import MalformedError

FRAGMENT_HEADER_SIZE = 16
MAX_FRAGMENT_DATA = 448
FRAGMENT_ID = 0x80000000
"""What ACE writes in a field that it does not read."""


class Fragment(NamedTuple):
    """Part `part` of the `parts` that make up message number `sequence`."""

    sequence: int
    part: int
    parts: int
    queue: int
    data: bytes
    id: int = FRAGMENT_ID

    @property
    def size(self) -> int:
        return FRAGMENT_HEADER_SIZE + len(self.data)


def split(message: bytes, sequence: int, queue: int) -> list[Fragment]:
    """The message's fragments, in order."""
    starts = range(0, len(message), MAX_FRAGMENT_DATA)
    return [
        Fragment(sequence, part, len(starts), queue, message[start : start + MAX_FRAGMENT_DATA])
        for part, start in enumerate(starts)
    ]


class Reassembler:
    """Joins fragments that arrive in any order. The caller filters out messages that it already has."""

    def __init__(self) -> None:
        self._unfinished: dict[int, dict[int, Fragment]] = {}
        self.held = 0
        """Fragments that wait for the rest of their message."""

    @property
    def unfinished(self) -> int:
        return len(self._unfinished)

    def add(self, fragment: Fragment) -> bytes | None:
        """The whole message, if this fragment completes it. Raises `MalformedError`."""
        if fragment.part >= fragment.parts:
            raise MalformedError(f"fragment {fragment.part} of a message of {fragment.parts}")
        if fragment.parts == 1 and fragment.sequence not in self._unfinished:
            return fragment.data
        found = self._unfinished.setdefault(fragment.sequence, {})
        if found and next(iter(found.values())).parts != fragment.parts:
            raise MalformedError("the fragments of a message disagree on their number")
        if fragment.part not in found:
            found[fragment.part] = fragment
            self.held += 1
        if len(found) < fragment.parts:
            return None
        del self._unfinished[fragment.sequence]
        self.held -= len(found)
        return b"".join(found[part].data for part in range(fragment.parts))
