"""How ACE fills packets with one queue's messages. See docs/internals/protocol/transport.md, section 6."""

from collections import deque
from collections.abc import Iterable, Iterator

from farm.transport.fragments import FRAGMENT_HEADER_SIZE, MAX_FRAGMENT_DATA, Fragment
from farm.transport.packet import MAX_BODY_SIZE
from farm.wire.message import Queue

_Unsent = deque[Fragment]


def pack(messages: Iterable[list[Fragment]]) -> Iterator[tuple[Fragment, ...]]:
    """The fragments of each packet. A message's last fragment may go ahead of its others."""
    unfinished = deque(deque(fragments) for fragments in messages)
    while unfinished:
        if sum(len(fragment.data) for fragment in unfinished[0]) >= MAX_BODY_SIZE:
            yield (unfinished[0].popleft(),)
        else:
            yield tuple(_fill(unfinished))


def _fill(unfinished: deque[_Unsent]) -> Iterator[Fragment]:
    """Take at most one fragment from each message in turn."""
    room = MAX_BODY_SIZE
    passed = []
    while unfinished:
        message = unfinished.popleft()
        fragment = _take(message, room)
        if message:
            passed.append(message)
        if fragment is not None:
            room -= fragment.size
            yield fragment
        elif message[0].queue == Queue.UI:
            break
    unfinished.extendleft(reversed(passed))


def _take(message: _Unsent, room: int) -> Fragment | None:
    last = message[-1]
    is_tail = last.parts > 1 and last.part == last.parts - 1
    # ACE reckons a full tail as empty, which is how its packets come to be oversize.
    if is_tail and FRAGMENT_HEADER_SIZE + len(last.data) % MAX_FRAGMENT_DATA <= room:
        return message.pop()
    return message.popleft() if message[0].size <= room else None
