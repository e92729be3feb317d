"""A scrape shares the interpreter with the sessions. Left alone, it would stop them until it is done.

Whenever the dispatcher makes a system call, a thread that computes keeps the interpreter for 5 ms.
"""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_ITEMS_AT_A_TIME = 40
_PAUSE = 0.002


def paced(items: Iterable[T]) -> Iterator[T]:
    """The same items, with a pause for the dispatcher after about every millisecond of work on them."""
    for number, item in enumerate(items, 1):
        yield item
        if number % _ITEMS_AT_A_TIME == 0:
            time.sleep(_PAUSE)


class PacedList(list[T]):
    """For a list that prometheus-client goes through."""

    def __iter__(self) -> Iterator[T]:
        return paced(super().__iter__())
