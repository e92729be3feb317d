"""A scrape shares the interpreter with the sessions. Left alone, it would stop them until it is done.

Whenever the dispatcher makes a system call, a thread that computes keeps the interpreter for 5 ms.
"""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_ITEMS_AT_A_TIME = 40
_PAUSE = 0.002
_MOST_PAUSES = 25
"""For one series, so that the scrape of a very large farm still ends before Prometheus gives up."""


def paced(items: Iterable[T], count: int) -> Iterator[T]:
    """These `count` items, with a pause for the dispatcher after about each millisecond of work."""
    at_a_time = max(_ITEMS_AT_A_TIME, count // _MOST_PAUSES)
    for number, item in enumerate(items, 1):
        yield item
        if number % at_a_time == 0:
            time.sleep(_PAUSE)


class PacedList(list[T]):
    """A list that is `paced` when prometheus-client goes through it."""

    def __iter__(self) -> Iterator[T]:
        return paced(super().__iter__(), len(self))
