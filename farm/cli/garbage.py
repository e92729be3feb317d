"""Python's garbage collector, set up for a process that is one farm."""

import gc

_YOUNG_COLLECTIONS_FOR_EACH_FULL_ONE = 1000


def collect_seldom() -> None:
    """A full collection stops every session, for longer the more there are, and finds next to nothing.

    By default one runs whenever a quarter of all objects are new, which in a crowd is every few seconds.
    """
    gc.freeze()
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, _YOUNG_COLLECTIONS_FOR_EACH_FULL_ONE)
